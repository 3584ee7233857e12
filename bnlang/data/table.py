"""What every source of rows offers: named columns, a block at a time, with cells as the user typed them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import polars as pl

from bnlang.data.rows import Place, States


class Column(NamedTuple):
    """The cells `values[codes]`, or just `values` where there are no codes."""

    values: pl.Series
    codes: States | None = None

    def cells(self) -> pl.Series:
        return self.values if self.codes is None else self.values.gather(self.codes)


class Block(NamedTuple):
    """`size` rows. `place_of(row, column)` finds a row or a cell, and keeps none of the cells alive."""

    size: int
    columns: Mapping[int, Column]
    place_of: Callable[[int, int | None], Place]


class Table(Protocol):
    """A file, sheet or frame. Columns go by position, since `headings` may be blank or repeat."""

    name: str
    path: str | None
    """In full, for a file that is read afresh on each pass."""
    headings: list[str]
    expects_decimal_commas: bool

    def place_of_heading(self, column: int | None) -> Place: ...

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        """All the rows, with at least the wanted columns, in blocks of 1 to `length` rows."""


def blocks_of(
    frame: pl.DataFrame, positions: Sequence[int], length: int, place_of: Callable[[int, int | None], Place]
) -> Iterator[Block]:
    """A frame cut into blocks. `positions` says which of the table's columns the frame's are."""
    for start in range(0, frame.height, length):
        part = frame.slice(start, length)
        columns = dict(zip(positions, map(Column, part.get_columns()), strict=True))
        yield Block(part.height, columns, shifted(place_of, start))


def shifted(place_of: Callable[[int, int | None], Place], start: int) -> Callable[[int, int | None], Place]:
    return lambda row, column: place_of(start + row, column)


def block_length(width: int, cells: int = 2**23) -> int:
    """Rows enough to outweigh the cost of each call, and few enough that a wide table stays small in memory."""
    return max(64, min(2**16, cells // max(width, 1)))
