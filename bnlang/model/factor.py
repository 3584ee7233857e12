"""Factors: what a distribution becomes for inference. Variables here are numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bnlang.model.arrays import Floats, Ints


class Factor(NamedTuple):
    """Non-negative values, with an axis for each variable of the scope."""

    scope: tuple[int, ...]
    values: Floats


class LogFactor(NamedTuple):
    """A factor as logarithms, since its entries may lie further apart than floats can."""

    scope: tuple[int, ...]
    logs: Floats


class Link(NamedTuple):
    """A factor that is 1 where the last variable of the scope equals `outcome[the others]`, and else 0."""

    scope: tuple[int, ...]
    outcome: Ints

    def as_factor(self, states: int) -> Factor:
        return Factor(self.scope, np.equal.outer(self.outcome, np.arange(states)).astype(np.float64))


def higher_level(first: Floats, second: Floats, add: np.ufunc = np.add, times: np.ufunc = np.multiply) -> Floats:
    """The distribution of the higher of two levels. It only adds and multiplies, so tiny chances keep their digits."""
    result: Floats = times(first, add.accumulate(second, axis=-1))
    result[..., 1:] = add(result[..., 1:], times(second[..., 1:], add.accumulate(first, axis=-1)[..., :-1]))
    return result


class Highest(NamedTuple):
    """The child takes the highest of some levels: the leak's, and one that each parent draws from its effect.

    An effect has a row for each state of its parent and a column for each level, from absent to strongest.
    """

    child: int
    level_of_state: Ints
    leak: Floats
    effects: dict[int, Floats]

    def if_absent(self) -> list[Factor]:
        """Level 0 means that every cause failed, so it ties no parents together."""
        failures = [Factor((parent,), effect[:, 0]) for parent, effect in self.effects.items()]
        return [Factor((), np.array(self.leak[0])), *failures]

    def chain(self, parents: Sequence[int], space: "FactorSpace", start: int | None = None) -> list[Factor]:
        """A factor for each parent, joined by helpers that hold the highest level so far.

        The chain begins at the leak, or else at the level of the variable `start`.
        """
        certain = np.eye(len(self.leak))[:, None, :]
        so_far: tuple[int, ...] = () if start is None else (start,)
        factors = []
        for parent in parents:
            values = higher_level(certain if so_far else self.leak, self.effects[parent])
            is_last = parent == parents[-1]
            after = self.child if is_last else space.helper(len(self.leak))
            factors.append(Factor((*so_far, parent, after), values[..., self.level_of_state] if is_last else values))
            so_far = (after,)
        return factors


AnyFactor = Factor | Link | Highest


@dataclass
class FactorSpace:
    """The number of states of each variable. The `determined` helpers are functions of their node's parents."""

    sizes: list[int]
    determined: set[int] = field(default_factory=set)

    def helper(self, size: int, is_determined: bool = False) -> int:
        """A new hidden variable, private to the distribution that asks for it."""
        if is_determined:
            self.determined.add(len(self.sizes))
        self.sizes.append(size)
        return len(self.sizes) - 1
