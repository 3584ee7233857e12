"""A variable that its parents determine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnlang.model.arrays import Floats, Ints, frozen
from bnlang.model.distributions.base import Distribution
from bnlang.model.factor import AnyFactor, FactorSpace, Link


@dataclass(frozen=True, eq=False)
class Function(Distribution):
    """`outcome` has an axis for each parent, and holds the index of the child's state."""

    outcome: Ints
    states: int

    def __post_init__(self) -> None:
        frozen(self.outcome)

    @property
    def size(self) -> int:
        return self.states

    @property
    def is_learned(self) -> bool:
        return True

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        return np.equal.outer(self.outcome[tuple(parents)], np.arange(self.states)).astype(np.float64)

    def draw(self, parents: Sequence[Ints], count: int, rng: "np.random.Generator") -> Ints:
        return np.broadcast_to(self.outcome[tuple(parents)], count)

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        return [Link((*parents, child), self.outcome)]
