"""What every set of real variables that is solved together provides."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from bnlang.inference.gaussian.moments import Moments
from bnlang.inference.gaussian.reals import Family
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats, Ints, Mask

HALF_LOG_TAU = math.log(math.tau) / 2

Cells = Mapping[int, Ints]
"""The state of each discrete parent in each cell: a combination of the parents that are not observed."""


class Conditional(ABC):
    """A piece given some rows. The log-density of a row in a cell is `norms - squares / 2`, both [cell, row]."""

    norms: Floats
    squares: Floats

    @abstractmethod
    def residuals(self, rows: Ints) -> Floats:
        """[term, cell, row]: the independent standard normals whose squares add up to `squares`."""

    @abstractmethod
    def strangest(self, row: int) -> int:
        """The variable whose measurement is furthest from what the model expects."""

    @abstractmethod
    def wanted(self) -> tuple[Floats, Floats]:
        """[variable, cell, row]: the means and standard deviations of the piece's wanted variables."""

    @abstractmethod
    def tally(self, weights: Floats, into: list[Moments]) -> None:
        """Add the rows, with weights for [cell, row], to the piece's `tallies`."""


class Piece(ABC):
    """`reals` lists the lines of the measurements that it is given, which have NaN for a blank.

    A row takes about `floats` numbers of memory in each cell, and a call about `steps` operations on arrays.
    """

    discrete: Scope
    reals: list[int]
    wanted: list[int]
    floats: int
    steps: int

    @abstractmethod
    def given(self, cells: Cells, count: int, values: Floats) -> Conditional: ...

    @abstractmethod
    def tallies(self) -> list[tuple[Scope, Moments]]:
        """Empty moments that cover the wanted variables, each with the members that it holds."""

    def apart(self, values: Floats) -> Mask | None:
        """Rows that are best solved apart from the rest."""
        return None


def combinations(family: Family, cells: Cells, count: int) -> Ints:
    """The line of the family's numbers for each cell."""
    chosen = family.normal.combination([cells[parent] for parent in family.discrete])
    return chosen if chosen.ndim else np.zeros(count, np.intp)
