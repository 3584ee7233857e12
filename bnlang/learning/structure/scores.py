"""How well a set of parents explains a variable of either kind."""

from functools import cached_property

import numpy as np

from bnlang.learning.structure.cells import Cells, Parents
from bnlang.learning.structure.discrete_scores import DiscreteScores
from bnlang.learning.structure.real_scores import RealScores
from bnlang.model.arrays import Floats


class Scores:
    """For cells with no blanks. `penalty` is the price of a free number, and `worth` asks for BDeu where it applies."""

    def __init__(self, cells: Cells, penalty: float, worth: float = 0) -> None:
        self.cells, self._penalty, self._worth = cells, penalty, worth
        self._constants = [at for at, column in enumerate(cells.columns) if column.min() == column.max()]

    def extended(self, child: int, parents: Parents) -> tuple[float, Floats]:
        """The family's score, and its score with each variable added: minus infinity for those that cannot be."""
        own, scores = (self._discrete if self.cells.sizes[child] else self._real).extended(child, parents)
        scores.put(range(len(scores)) if child in self._constants else [child, *parents, *self._constants], -np.inf)
        return own, scores

    @cached_property
    def _discrete(self) -> DiscreteScores:
        return DiscreteScores(self.cells, self._penalty, self._worth)

    @cached_property
    def _real(self) -> RealScores:
        return RealScores(self.cells, self._penalty)
