"""The rows of one side of a cross-validation fold. They are dealt afresh on each pass, so none is kept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bnlang.data.reading import Data
from bnlang.data.rows import MISSING, Rows
from bnlang.model.variable import Variable


class Deal(NamedTuple):
    target: str
    folds: int
    seed: int


class Side(Data):
    """The rows that a fold holds out, or all the others. Rows with a blank target are never held out.

    The states of a `?` domain still come from all rows, so that every fold's model can read every row.
    """

    def __init__(self, data: Data, deal: Deal, fold: int, is_held_out: bool) -> None:
        super().__init__(data.parts, data.variables.values())
        self._deal, self._fold, self._is_held_out = deal, fold, is_held_out

    def with_variables(self, variables: Iterable[Variable]) -> Side:
        return Side(super().with_variables(variables), self._deal, self._fold, self._is_held_out)

    def by_file(self) -> list[Data]:
        """The deal runs on from file to file, so none can be read alone."""
        return []

    def chunks(self, length: int | None = None, original: bool = False) -> Iterator[Rows]:
        """Each chunk is shuffled, sorted by class and dealt round, so the folds are even in size and in classes.

        Both sides must cut the rows at the same places, so `length` is not heeded.
        """
        target, folds, seed = self._deal
        generator, dealt = np.random.default_rng(seed), 0
        for rows in super().chunks(None, original):
            labels = rows.states[target]
            shuffled = generator.permutation(np.flatnonzero(labels != MISSING))
            deck = shuffled[np.argsort(labels[shuffled], kind="stable")]
            held_out = np.zeros(rows.count, bool)
            held_out[deck[(self._fold - dealt) % folds :: folds]] = True
            dealt += len(deck)
            if (chosen := held_out == self._is_held_out).any():
                yield rows.take(chosen)
