"""Spreadsheets, which are read whole and written a row at a time."""

import io
import math
import traceback
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from bnlang.base.errors import Notice, fault, listing
from bnlang.base.limits import MOST_SHEET_CELLS, MOST_WORKBOOK_BYTES
from bnlang.data.headers import ROWS_SEARCHED, Header, find_header
from bnlang.data.ods_merges import Merge, merges_down
from bnlang.data.rows import Place
from bnlang.data.spellings import text_of
from bnlang.data.table import Block, blocks_of

_MOST_ROWS, _MOST_COLUMNS, _MOST_CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1


class Sheet:
    """A `Table` in a workbook: the sheet whose header names the most variables, or else the first."""

    is_text = True
    expects_decimal_commas = False
    path: str | None = None

    def __init__(self, name: str, keys: Collection[str]) -> None:
        headed = [(header, sheet) for sheet in _sheets(name) if (header := _header_of(sheet, keys))]
        if not headed:
            raise fault(f"{name} is empty", hint="its first row should name the columns")
        header, sheet = max(headed, key=lambda pair: pair[0].matches)
        if rivals := [other.name for rival, other in headed if rival.matches == header.matches and other is not sheet]:
            warnings.warn(f"{name}: read the sheet {sheet.name}, and not {listing(rivals)}", Notice, stacklevel=2)
        self.name, self.headings, self._header_row = f"{name}, sheet {sheet.name}", header.headings, header.row
        texts = _texts(sheet)
        merges = sheet.merged_cell_ranges if _tells_merges(name) else merges_down(name, sheet.name)
        _unmerge(texts, merges or (), header.row)
        rows = {number: row for number, row in enumerate(texts) if number > header.row and any(map(str.strip, row))}
        self._row_numbers = list(rows)
        schema = {str(at): pl.String for at in range(len(self.headings))}
        self._frame = pl.DataFrame(list(rows.values()), schema, orient="row").select(pl.all().replace("", None))

    def place_of_heading(self, column: int | None) -> Place:
        return _place(self.name, [self._header_row], 0, column)

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        return blocks_of(self._frame, range(self._frame.width), length, partial(_place, self.name, self._row_numbers))


def _sheets(name: str) -> list[CalamineSheet]:
    try:
        if zipfile.is_zipfile(name):
            with zipfile.ZipFile(name) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_WORKBOOK_BYTES:
                    raise fault(
                        f"{name} holds more than the limit of {MOST_WORKBOOK_BYTES // 10**6} MB", hint="use CSV"
                    )
        with CalamineWorkbook.from_path(name) as book:
            titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            return [
                _checked(book.get_sheet_by_name(title, load_merged_cells=_tells_merges(name)), name) for title in titles
            ]
    except (OSError, CalamineError, zipfile.BadZipFile) as error:
        raise fault(f"cannot read {name} as a spreadsheet: {error}") from None


def _checked(sheet: CalamineSheet, name: str) -> CalamineSheet:
    """Empty cells take no room in the file, but they do once read."""
    if math.prod(last + 1 for last in sheet.end or ()) > MOST_SHEET_CELLS:
        message = f"{name}, sheet {sheet.name}, reaches past the limit of {MOST_SHEET_CELLS:,} cells"
        raise fault(message, hint="clear any stray cells far from the data, or use CSV")
    return sheet


def _header_of(sheet: CalamineSheet, keys: Collection[str]) -> Header | None:
    return find_header(_texts(sheet, ROWS_SEARCHED + (sheet.start or (0, 0))[0]), keys)


def _texts(sheet: CalamineSheet, most: int | None = None) -> list[list[str]]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, nrows=most, preserve_errors=True)
    for row in rows:
        row[:] = [cell.value if isinstance(cell, CellError) else text_of(cell) for cell in row]
    return rows


def _tells_merges(name: str) -> bool:
    return not name.lower().endswith(".ods")


def _unmerge(rows: list[list[str]], merges: Iterable[Merge], header_row: int) -> None:
    """A cell merged down several rows is the value of each, though the file has it only in the first."""
    for (top, column), (bottom, _) in merges:
        if top > header_row and column < len(rows[header_row]):
            for row in rows[top + 1 : bottom + 1]:
                if any(row):
                    row[column] = rows[top][column]


def _place(name: str, row_numbers: Sequence[int], row: int, column: int | None) -> Place:
    from xlsxwriter.utility import xl_rowcol_to_cell

    number = row_numbers[row]
    return f"{name}, row {number + 1}" if column is None else f"{name}, cell {xl_rowcol_to_cell(number, column)}"


def write_workbook(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Each cell is written with its type, so text is never taken for a formula or a link."""
    from tempfile import TemporaryDirectory

    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # An archive left open by a full disk writes its end when it is dropped, so it is kept in memory and dropped now.
    packed = io.BytesIO()
    try:
        with TemporaryDirectory() as scratch, Workbook(packed, {"constant_memory": True, "tmpdir": scratch}) as book:
            _fill(book.add_worksheet(), frames)
    except FileCreateError as error:
        traceback.clear_frames(error.args[0].__traceback__)
        raise error.args[0] from None
    file.write(packed.getbuffer())


def _fill(sheet: Any, frames: Iterable[pl.DataFrame]) -> None:
    for number, row in enumerate(_sheet_rows(frames)):
        for column, value in enumerate(row):
            if isinstance(value, bool):
                sheet.write_boolean(number, column, value)
            elif isinstance(value, int | float) and _fits_a_cell(value):
                sheet.write_number(number, column, value)
            elif value is not None and sheet.write_string(number, column, str(value)):
                raise fault(f"a spreadsheet's cell holds at most {_MOST_CELL_CHARACTERS:,} characters")


def _fits_a_cell(number: float) -> bool:
    return abs(number) < 10**15 if isinstance(number, int) else math.isfinite(number)


def _sheet_rows(frames: Iterable[pl.DataFrame]) -> Iterator[Sequence[object]]:
    height = 1
    for number, frame in enumerate(frames):
        if (height := height + frame.height) > _MOST_ROWS or frame.width > _MOST_COLUMNS:
            message = f"a spreadsheet holds at most {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns"
            raise fault(message, hint="write a .csv or .parquet file instead")
        if not number:
            yield frame.columns
        yield from frame.iter_rows()
