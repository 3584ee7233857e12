"""Factors: what a distribution becomes for inference. Variables here are numbers."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bnlang.model.arrays import Floats, Ints


class Factor(NamedTuple):
    """Non-negative values, with an axis for each variable of the scope."""

    scope: tuple[int, ...]
    values: Floats


class Link(NamedTuple):
    """A factor that is 1 where the last variable of the scope equals `outcome[the others]`, and else 0."""

    scope: tuple[int, ...]
    outcome: Ints

    def as_factor(self, states: int) -> Factor:
        return Factor(self.scope, np.equal.outer(self.outcome, np.arange(states)).astype(np.float64))


@dataclass
class FactorSpace:
    """The number of states of each variable, and the states known for certain."""

    sizes: list[int]
    observed: dict[int, int] = field(default_factory=dict)

    def helper(self, size: int) -> int:
        """A new hidden variable, private to the distribution that asks for it."""
        self.sizes.append(size)
        return len(self.sizes) - 1
