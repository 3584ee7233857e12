"""Rows as frames and files."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import BinaryIO

import numpy as np
import polars as pl

from bnlang.base.errors import fault
from bnlang.base.files import PathLike, plain_suffix, replacing
from bnlang.data.names import distinct_names
from bnlang.data.rows import States
from bnlang.data.sources import PARQUET_SUFFIXES
from bnlang.data.spellings import FORMULA
from bnlang.data.table import block_length, holds_plain_values
from bnlang.model.arrays import Floats
from bnlang.model.variable import Variable

_SEPARATOR_OF = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}
_CELLS_WRITTEN_AT_ONCE = 2**21
_SIGNED_NUMBER = r"^\s*[-+][0-9.,]+(?:[eE][-+]?[0-9]+)?%?\s*$"


def frame_of(
    variables: Iterable[Variable], states: Mapping[str, States], measurements: Mapping[str, Floats]
) -> pl.DataFrame:
    """A column for each variable: an Enum of its states, or its measurements. -1 and NaN become null."""
    columns, sharing = {}, dict[tuple[str, ...], list[int]]()
    for position, variable in enumerate(variables):
        if variable.name in measurements:
            columns[variable.name] = pl.Series(measurements[variable.name], nan_to_null=True)
            continue
        codes = states[variable.name].astype(np.min_scalar_type(len(variable.domain)))
        columns[variable.name] = pl.Series(codes)
        if codes.max(initial=0) >= len(variable.domain):
            columns[variable.name].scatter(np.flatnonzero(states[variable.name] < 0), None)
        sharing.setdefault(variable.states, []).append(position)
    # One call for all the columns runs without the GIL.
    return pl.DataFrame(columns).with_columns(pl.nth(at).cat.to(_enum(own)) for own, at in sharing.items())


@lru_cache(maxsize=256)
def _enum(states: tuple[str, ...]) -> pl.Enum:
    return pl.Enum(states)


def write_rows(frames: Iterable[pl.DataFrame], path: PathLike | None) -> None:
    """Stream frames with the same columns to a file, in the format that its name gives, or to standard output."""
    if path is None:
        for lines in _delimited(frames, ","):
            sys.stdout.write(lines.decode())
        return
    suffix = plain_suffix(path)
    if suffix not in (*_SEPARATOR_OF, *PARQUET_SUFFIXES, ".xlsx"):
        raise fault(f"cannot write rows to a {suffix} file", hint="use .csv, .tsv, .csv.gz, .parquet or .xlsx")
    if suffix not in _SEPARATOR_OF and str(path).lower().endswith(".gz"):
        raise fault(f"a {suffix} file is compressed already", hint="leave out the .gz")
    with replacing(path) as file:
        if suffix in PARQUET_SUFFIXES:
            _write_parquet(iter(frames), file)
        elif suffix == ".xlsx":
            from bnlang.data.sheets import write_workbook

            write_workbook(frames, file)
        else:
            file.writelines(_delimited(frames, _SEPARATOR_OF[suffix]))


def _delimited(frames: Iterable[pl.DataFrame], separator: str) -> Iterator[bytes]:
    for number, frame in enumerate(frames):
        if not number:
            yield _header(frame.columns, separator)
        for part in _guarded_frame(frame).iter_slices(block_length(frame.width, _CELLS_WRITTEN_AT_ONCE)):
            part.write_csv(lines := io.BytesIO(), separator=separator, include_header=False)
            yield lines.getvalue()


def _header(columns: list[str], separator: str) -> bytes:
    line, names = io.StringIO(), _guarded(pl.Series(columns, dtype=pl.String)).to_list()
    csv.writer(line, delimiter=separator).writerow(distinct_names(names))
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def _guarded_frame(frame: pl.DataFrame) -> pl.DataFrame:
    """Most frames hold no formula, which one look at all their text shows, however many columns they have."""
    columns = frame.get_columns()
    suspects = [cells for cells in columns if not _is_never_guarded(cells)]
    are_texts = all(cells.dtype == pl.String for cells in suspects)
    if not suspects or (are_texts and _formulas(pl.concat(suspects)).is_empty()):
        return frame
    return pl.DataFrame({str(at): _as_text_cells(cells) for at, cells in enumerate(columns)})


def _is_never_guarded(cells: pl.Series) -> bool:
    """Whether the column's type alone rules out a formula."""
    dtype = cells.dtype
    if isinstance(dtype, pl.Enum):
        return not _has_formula(tuple(dtype.categories.to_list()))
    return holds_plain_values(cells) and not isinstance(dtype, pl.String | pl.Categorical)


@lru_cache(maxsize=256)
def _has_formula(states: tuple[str, ...]) -> bool:
    return any(re.match(FORMULA, state) for state in states)


def _as_text_cells(cells: pl.Series) -> pl.Series:
    if not holds_plain_values(cells):
        return _guarded(pl.Series([None if v is None else str(v) for v in cells.to_list()], dtype=pl.String))
    return cells if _is_never_guarded(cells) else _guarded(cells.cast(pl.String))


def _guarded(cells: pl.Series) -> pl.Series:
    """An apostrophe goes before whatever a spreadsheet would run."""
    formulas = _formulas(cells)
    return cells if formulas.is_empty() else cells.clone().scatter(formulas, "'" + cells.gather(formulas))


def _formulas(cells: pl.Series) -> pl.Series:
    """The positions of the cells that a spreadsheet would run."""
    suspects = cells.str.contains(FORMULA).arg_true()
    return suspects if suspects.is_empty() else suspects.filter(~cells.gather(suspects).str.contains(_SIGNED_NUMBER))


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """Polars writes Parquet only by pulling from a source, on threads of its own; so the frames wait in files."""
    import tempfile

    first = next(frames, pl.DataFrame())
    # Enums wait as text: read back as they are, their nulls can hold indices that the Parquet writer refuses.
    enums = {name: dtype for name, dtype in first.schema.items() if isinstance(dtype, pl.Enum)}
    with tempfile.TemporaryDirectory(prefix="bnlang-") as folder:
        parts: list[str] = []
        for frame in chain([first], frames):
            parts.append(f"{folder}/{len(parts)}.arrow")
            frame.cast(dict.fromkeys(enums, pl.String)).write_ipc(parts[-1], compression="lz4")
        try:
            whole = pl.concat([pl.scan_ipc(part, glob=False) for part in parts], how="vertical_relaxed")
            whole.cast(dict(enums.items())).sink_parquet(file, row_group_size=block_length(first.width))
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error)) from None
