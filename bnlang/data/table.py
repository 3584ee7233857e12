"""What every source of rows offers: named columns, a block at a time, with cells as the user typed them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from bnlang.data.rows import Place, States

PlaceOf = Callable[[int, int | None], Place]
"""Finds a row, or its cell in a column. It keeps none of the cells alive."""

_CELLS_IN_A_BUNDLE = 2**16


class Cells(NamedTuple):
    """The cells `values[codes]`, or just `values` where there are no codes."""

    values: pl.Series
    codes: States | None = None

    def series(self) -> pl.Series:
        return self.values if self.codes is None else self.values.gather(self.codes)


class Bundle(NamedTuple):
    """The columns of these variables, end to end."""

    names: list[str]
    cells: Cells


class Block(ABC):
    """`size` rows of a table. It holds at least the columns that were wanted, which `held` lists."""

    def __init__(self, size: int, held: Sequence[int], place_of: PlaceOf) -> None:
        self.size, self.held, self.place_of = size, held, place_of

    def bundles(self, positions: Mapping[str, int]) -> Iterator[Bundle]:
        """These variables' columns. Short ones of one type are joined, so that a wide table makes few calls."""
        alike = defaultdict(list)
        for name, position in positions.items():
            alike[self._type_of(position)].append(name)
        step = max(1, _CELLS_IN_A_BUNDLE // self.size)
        for names in alike.values():
            for first in range(0, len(names), step):
                own = names[first : first + step]
                yield Bundle(own, self._joined([positions[name] for name in own]))

    def column(self, position: int) -> pl.Series:
        return self._joined([position]).series()

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        """All the columns that are held, under these names."""
        return pl.DataFrame(dict(zip(names, map(self.column, self.held), strict=True)))

    def word(self, row: int, position: int) -> str:
        """A cell that holds text or a truth value, as text. Any other is empty."""
        cell = self.cell(row, position)
        return str(cell).strip() if isinstance(cell, str | bool | np.bool_) else ""

    @abstractmethod
    def cell(self, row: int, position: int) -> object: ...

    @abstractmethod
    def _type_of(self, position: int) -> Hashable:
        """Equal for columns that can be joined."""

    @abstractmethod
    def _joined(self, positions: Sequence[int]) -> Cells: ...


class Table(Protocol):
    """A file, sheet or frame. Columns go by position, since `headings` may be blank or repeat."""

    name: str
    path: str | None
    """In full, for a file that is read afresh on each pass."""
    headings: list[str]
    is_text: bool
    """Whether its cells come as text, from a file of the kind that people edit."""
    expects_decimal_commas: bool

    def place_of_heading(self, column: int | None) -> Place: ...

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        """All the rows, in blocks of 1 to `length`."""


class _FrameBlock(Block):
    def __init__(self, frame: pl.DataFrame, held: Sequence[int], place_of: PlaceOf) -> None:
        super().__init__(frame.height, held, place_of)
        self._frame = frame
        self._columns = dict(zip(held, frame.get_columns(), strict=True))

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        renamed = self._frame.clone()
        renamed.columns = names
        return renamed

    def word(self, row: int, position: int) -> str:
        """Other types are left unread, since Python cannot hold every date that Polars can."""
        has_words = isinstance(self._type_of(position), pl.String | pl.Categorical | pl.Enum | pl.Boolean)
        return super().word(row, position) if has_words else ""

    def cell(self, row: int, position: int) -> object:
        return self._columns[position][row]

    def _type_of(self, position: int) -> Hashable:
        return self._columns[position].dtype

    def _joined(self, positions: Sequence[int]) -> Cells:
        return Cells(pl.concat([self._columns[position] for position in positions]))


def blocks_of(frame: pl.DataFrame, held: Sequence[int], length: int, place_of: PlaceOf) -> Iterator[Block]:
    """A frame cut into blocks. `held` says which of the table's columns the frame's are."""
    for start in range(0, frame.height, length):
        yield _FrameBlock(frame.slice(start, length), held, shifted(place_of, start))


def shifted(place_of: PlaceOf, start: int) -> PlaceOf:
    return lambda row, column: place_of(start + row, column)


def block_length(width: int, cells: int = 2**23) -> int:
    """Rows enough to outweigh the cost of each call, and few enough that a wide table stays small in memory."""
    return max(64, min(2**16, cells // max(width, 1)))


def holds_plain_values(cells: pl.Series) -> bool:
    dtype = cells.dtype
    return not dtype.is_nested() and not isinstance(dtype, pl.Object | pl.Binary | pl.Duration)
