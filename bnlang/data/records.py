"""Rows of delimited text, one by one, each with its place in the file. Exact, but too slow for the bulk of a file."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bnlang.base.errors import fault
from bnlang.base.source import Source, Span


class Record(NamedTuple):
    """One row. Its `text` starts on `line`, and runs over several if a quoted cell does."""

    cells: list[str]
    text: str
    line: int
    separator: str
    path: str

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))

    def refuse_ragged(self, width: int) -> None:
        if (found := len(self.cells)) != width:
            message = f"this row has {found} cell{'s' * (found != 1)}, but the header has {width}"
            if found < width:
                raise fault(message, self.span(found), "a blank cell still needs its separator")
            raise fault(message, self.span(width), f"put quotes around a cell that holds {self.separator!r}")

    def span(self, column: int | None) -> Span:
        """A cell, or the whole row. A cell past the last is the row's end."""
        end = len(self.text.rstrip("\n"))
        if column is None:
            return self._at(0, end)
        mark = re.escape(self.separator)
        cells = re.finditer(rf' *((?:"(?:[^"]|"")*")?[^{mark}]*)(?:{mark}|$)', self.text[:end])
        cell = next(islice(cells, column, None), None)
        return self._at(*cell.span(1)) if cell else self._at(end, end)

    def _at(self, start: int, end: int) -> Span:
        above = self.line - 1  # Empty lines stand in for those above, which are long gone.
        return Span(Source(self.path, "\n" * above + self.text), above + start, above + end)


def read_records(
    lines: Iterable[str], separator: str, path: str, line: int = 1, strict: bool = True
) -> Iterator[Record]:
    taken: list[str] = []
    space_after_quote = re.compile(rf'" +(?={re.escape(separator)}|$)')

    def noted() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield space_after_quote.sub('"', text) if '" ' in text else text

    try:
        for cells in csv.reader(noted(), delimiter=separator, skipinitialspace=True, strict=strict):
            yield Record(cells, "".join(taken), line, separator, path)
            line += len(taken)
            taken.clear()
    except csv.Error:
        place = Record([], taken[0], line, separator, path).span(None)
        if '"' not in taken[0]:
            raise fault(f"a cell is longer than the limit of {csv.field_size_limit():,} characters", place) from None
        hint = 'a quoted cell ends with a quote just before the separator, and a quote inside it is written ""'
        raise fault("a quote in this row is not closed properly", place, hint) from None
