"""The rows that a structure is chosen from, held in memory, with variables known by number."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.base.errors import Notice
from bnlang.base.progress import task
from bnlang.data.reading import Data
from bnlang.data.rows import MISSING
from bnlang.model.arrays import Floats, Ints, Mask

MOST_ROWS = 200_000
MOST_CELLS = 50_000_000
_STATES_IN_A_CELL = 32  # Counting takes a bit for each state.

Parents = tuple[int, ...]
Graph = list[Parents]
"""The parents of each variable, in rising order."""


def naive(count: int, target: int) -> Graph:
    """The target is the one parent of every other variable."""
    return [() if variable == target else (target,) for variable in range(count)]


class Cells(NamedTuple):
    """A column for each variable. A real one has size 0, and is scaled to mean 0 and variance 1."""

    sizes: list[int]
    columns: list[NDArray[Any]]

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    def blanks(self, variable: int) -> Mask:
        column = self.columns[variable]
        is_blank: Mask = column == MISSING if self.sizes[variable] else np.isnan(column)
        return is_blank

    def split(self, variables: Sequence[int]) -> tuple[Parents, Parents]:
        """The discrete variables, and the real ones."""
        return tuple(v for v in variables if self.sizes[v]), tuple(v for v in variables if not self.sizes[v])

    def combinations(self, discrete: Sequence[int]) -> int:
        return math.prod(self.sizes[variable] for variable in discrete)

    def combined(self, discrete: Sequence[int], rows: Ints | None = None) -> Ints:
        """Which combination of these variables' states each row has."""
        index = np.zeros(self.rows if rows is None else len(rows), np.intp)
        for variable in discrete:
            index *= self.sizes[variable]
            index += self.columns[variable] if rows is None else self.columns[variable][rows]
        return index


def gather(data: Data, generator: np.random.Generator) -> Cells:
    """All the rows or, if they are very many, an even random sample of them."""
    sizes = [len(data.variables[name].domain) for name in data.present]
    most = max(1000, min(MOST_ROWS, MOST_CELLS // sum(1 + size // _STATES_IN_A_CELL for size in sizes)))
    pieces: list[list[NDArray[Any]]] = []  # The last column is a lottery ticket for each row: the lowest stay.
    total = 0
    with task("Reading rows"):
        for rows in data.chunks():
            cells = rows.states | rows.measurements
            pieces.append([*(cells[name] for name in data.present), generator.random(rows.count)])
            total += rows.count
            if sum(len(piece[0]) for piece in pieces) > 2 * most:
                pieces = [_winners(pieces, most)]
    if total > most:
        text = f"the structure is chosen from {most:,} random rows; its numbers are learned from all {total:,}"
        warnings.warn(text, Notice, stacklevel=3)
    columns = _winners(pieces, most)[:-1]
    return Cells(sizes, [column if size else _scaled(column) for size, column in zip(sizes, columns, strict=True)])


def _winners(pieces: list[list[NDArray[Any]]], most: int) -> list[NDArray[Any]]:
    columns = [np.concatenate(parts) for parts in zip(*pieces, strict=True)]
    if len(columns[-1]) <= most:
        return columns
    kept = np.sort(np.argpartition(columns[-1], most)[:most])
    return [column[kept] for column in columns]


def _scaled(column: Floats) -> Floats:
    known = column[~np.isnan(column)]
    if not known.size or not (reach := np.abs(known).max()):
        return column
    scaled: Floats = (column / reach - (known / reach).mean()) / ((known / reach).std() or 1)
    return scaled
