"""CSV and its kin, gzipped or not, read a stretch of lines at a time.

Polars parses each stretch. It pads short rows and knows no line numbers, so a stretch that it refuses, or that may be
ragged, first goes through the `csv` module, which either tidies it or says where it is wrong.
"""

import csv
import io
import os
import zlib
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from typing import TextIO

import numpy as np
import polars as pl

from bnlang.base.errors import Error, fault
from bnlang.base.limits import MOST_LINE_CHARACTERS
from bnlang.data.headers import ROWS_SEARCHED, Header, find_header
from bnlang.data.records import Record, read_records
from bnlang.data.rows import Place
from bnlang.data.table import Block, blocks_of

# Of equally good readings the first wins. So in a file of one column, 1,5 is a decimal.
_SEPARATORS = ";,\t|"
_HEAD_CHARACTERS = 2**17
_MOST_STRETCH_CHARACTERS = 2**26
# Text is copied several times on its way to Polars, which costs little in amounts that stay in the processor's caches.
_READ_CHARACTERS = 2**17
_PIECE_CHARACTERS = 2**22
_LEAST_PIECE_LINES = 4000


class Delimited:
    """A `Table` in a text file. `path` is where its bytes are, and `name` what the user calls it."""

    is_text = True

    def __init__(self, path: str, name: str, keys: Collection[str]) -> None:
        self._path, self.name = os.path.abspath(path), name
        self.path: str | None = self._path
        with self._opened() as file:
            head = "".join(self._whole_lines(file, _HEAD_CHARACTERS))
            head += "".join(self._line(file) for _ in range(5 - head.count("\n")))
        lines = io.StringIO(head).readlines()
        readings = [reading for mark in _SEPARATORS if (reading := self._reading(lines, mark, keys))]
        if not readings:
            raise fault(f"{name} is empty", hint="its first row should name the columns")
        header, self._header, self._separator = max(readings, key=lambda reading: reading[0].merit)
        self.headings = header.headings
        self.expects_decimal_commas = self._separator == ";" and len(self.headings) > 1
        self._body_start = sum(map(len, lines[: self._header.line - 1])) + len(self._header.text)
        self._line_length = len(head) / len(lines)
        # Under a header of our own, Polars cannot take the first cell for the signature of a compressed file.
        self._own_header = (self._separator.join(map(str, range(len(self.headings)))) + "\n").encode()

    def place_of_heading(self, column: int | None) -> Place:
        return self._header.span(column)

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        size = min(int(0.9 * length * self._line_length) + 1, _MOST_STRETCH_CHARACTERS)
        with self._opened() as file, ThreadPoolExecutor(1) as ahead:
            start = self._body_start
            file.read(start)
            coming = ahead.submit(self._next_stretch, file, start, size)
            while stretch := coming.result():
                frame, end = stretch
                coming = ahead.submit(self._next_stretch, file, end, size)
                yield from blocks_of(frame, range(frame.width), length, partial(self._place, start))
                start = end

    def _reading(self, lines: list[str], separator: str, keys: Collection[str]) -> tuple[Header, Record, str] | None:
        records: list[Record] = []
        with suppress(Error):  # With the wrong separator, a whole row is one cell, and may be too long.
            records.extend(islice(read_records(lines, separator, self.name, strict=False), ROWS_SEARCHED))
        header = find_header([record.cells for record in records], keys)
        return header and (header, records[header.row], separator)

    def _next_stretch(self, file: TextIO, start: int, size: int) -> tuple[pl.DataFrame, int] | None:
        """The rows in about `size` characters from `start`, and where they end."""
        most = max(_PIECE_CHARACTERS, int(_LEAST_PIECE_LINES * self._line_length))
        frames, end = [], start
        while end < start + size and (piece := self._next_piece(file, end, min(most, start + size - end))):
            frames.append(piece[0])
            end = piece[1]
        return (pl.concat(frames), end) if frames else None

    def _next_piece(self, file: TextIO, start: int, size: int) -> tuple[pl.DataFrame, int] | None:
        encoded, end = [self._own_header], start
        for text in self._whole_lines(file, size):
            encoded.append(text.encode())
            end += len(text)
        if end == start:
            return None
        with suppress(pl.exceptions.PolarsError):
            if self._is_regular(frame := self._parsed(content := b"".join(encoded)), content):
                return frame, end
        text = b"".join(encoded[1:]).decode()
        try:
            return self._tidied(text, file, start, 1)
        except Error:  # Lines are counted only now, for the message.
            with self._opened() as again:
                line = _skip(again, start)
                return self._tidied(again.read(len(text)), again, start, line)

    def _parsed(self, content: bytes) -> pl.DataFrame:
        quote = '"' if b'"' in content else None  # Minding quotes slows Polars down.
        return pl.read_csv(content, separator=self._separator, quote_char=quote, infer_schema=False)

    def _is_regular(self, frame: pl.DataFrame, content: bytes) -> bool:
        """Whether Polars read what the `csv` module would have, with no short or empty row."""
        has_quotes = b'"' in content
        if has_quotes and f'{self._separator} "'.encode() in content:
            return False
        if _has_an_empty_row(frame):
            return False
        if not frame.to_series(-1).has_nulls():  # A row that was padded ends in a blank.
            return True
        separators = np.count_nonzero(np.frombuffer(content, np.uint8) == ord(self._separator))
        if has_quotes:
            separators -= int(pl.concat(frame.get_columns()).str.count_matches(self._separator, literal=True).sum())
        return bool(separators == (1 + frame.height) * (frame.width - 1))

    def _tidied(self, text: str, rest: TextIO, start: int, line: int) -> tuple[pl.DataFrame, int]:
        """The rows of `text`, reading on into `rest` if it ends inside a quoted cell."""
        tidy, end = io.StringIO(), start
        writer = csv.writer(tidy, delimiter=self._separator, lineterminator="\n")
        lines = chain(io.StringIO(text), iter(partial(self._line, rest), ""))
        for record in read_records(lines, self._separator, self.name, line):
            if not record.is_empty:
                record.refuse_ragged(len(self.headings))
                writer.writerow(record.cells)
            if (end := end + len(record.text)) >= start + len(text):
                break
        return self._parsed(self._own_header + tidy.getvalue().encode()), end

    def _place(self, start: int, row: int, column: int | None) -> Place:
        with self._opened() as file:
            records = read_records(file, self._separator, self.name, _skip(file, start))
            record = next(islice((record for record in records if not record.is_empty), row, None), None)
        return record.span(column) if record else self.name

    def _whole_lines(self, file: TextIO, size: int) -> Iterator[str]:
        """`size` characters and the rest of the line that they end in, a little at a time."""
        for done in range(0, size, _READ_CHARACTERS):
            yield file.read(min(_READ_CHARACTERS, size - done))
        yield self._line(file)

    def _line(self, file: TextIO) -> str:
        if len(line := file.readline(MOST_LINE_CHARACTERS)) == MOST_LINE_CHARACTERS:
            raise fault(f"{self.name} has a line longer than the limit of {MOST_LINE_CHARACTERS:,} characters")
        return line

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        import gzip

        opener = gzip.open if self.name.lower().endswith(".gz") else open
        try:
            with opener(self._path, "rt", encoding="utf-8-sig") as file:
                yield file
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 20].decode(errors="replace")
            raise fault(f"{self.name} is not UTF-8 text, near {near!r}", hint="save it as CSV in UTF-8") from None
        except (OSError, EOFError, zlib.error) as error:
            raise fault(f"cannot read {self.name}: {getattr(error, 'strerror', None) or error}") from None


def _has_an_empty_row(frame: pl.DataFrame) -> bool:
    suspects = None
    for at in reversed(range(frame.width)):
        cells = frame.to_series(at) if suspects is None else frame.to_series(at).gather(suspects)
        blanks = (cells.str.strip_chars().fill_null("") == "").arg_true()
        if blanks.is_empty():
            return False
        suspects = blanks if suspects is None else suspects.gather(blanks)
    return True


def _skip(file: TextIO, characters: int) -> int:
    """Read past some characters, and give the number of the line reached."""
    line = 1
    while text := file.read(min(characters, 2**20)):
        line += text.count("\n")
        characters -= len(text)
    return line
