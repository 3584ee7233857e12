"""Noisy-MAX, and noisy-OR as its two-state case: each cause draws a level, and the child takes the highest."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnlang.model.arrays import Floats, Ints, frozen, logs_of
from bnlang.model.distributions.base import Distribution
from bnlang.model.factor import Factor, FactorSpace, Link

_ALWAYS_DENSE = 32


class Cause(NamedTuple):
    """On when the parent at this position is in one of these states."""

    parent: int
    states: tuple[int, ...]


def _highest(first: Floats, second: Floats, add: np.ufunc = np.add, times: np.ufunc = np.multiply) -> Floats:
    """The distribution of the higher of two levels. It only adds and multiplies, so tiny chances keep their digits."""
    result: Floats = times(first, add.accumulate(second, axis=-1))
    result[..., 1:] = add(result[..., 1:], times(second[..., 1:], add.accumulate(first, axis=-1)[..., :-1]))
    return result


@dataclass(frozen=True, eq=False)
class Noisy(Distribution):
    parent_sizes: tuple[int, ...]
    causes: tuple[Cause, ...]

    @property
    @abstractmethod
    def levels(self) -> Floats:
        """A row for each cause and then the leak's: the chance of each level, from absent to strongest."""

    @property
    @abstractmethod
    def level_of_state(self) -> Ints: ...

    @property
    def size(self) -> int:
        return len(self.level_of_state)

    @cached_property
    def is_learned(self) -> bool:
        return not np.isnan(self.levels).any()

    @cached_property
    def effects(self) -> dict[int, Floats]:
        """For each parent with a cause: the chance of each level (columns) in each of its states (rows)."""
        effects: dict[int, Floats] = {}
        for (parent, states), levels in zip(self.causes, self.levels, strict=False):
            if parent not in effects:
                effects[parent] = np.zeros((self.parent_sizes[parent], self.size))
                effects[parent][:, 0] = 1
                for state in states:
                    effects[parent][state] = levels
            else:
                effects[parent][list(states)] = _highest(effects[parent][list(states)], levels)
        return effects

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        levels: Floats = self.levels[-1]
        for parent, effect in self.effects.items():
            levels = _highest(levels, effect[parents[parent]])
        return levels[..., self.level_of_state]

    def log_probabilities(self, parents: Sequence[Ints]) -> Floats:
        # The chance that a thousand strong causes all fail is too small for a float.
        levels = logs_of(self.levels[-1])
        for parent, effect in self.effects.items():
            levels = _highest(levels, logs_of(effect)[parents[parent]], np.logaddexp, np.add)
        return levels[..., self.level_of_state]

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[Factor | Link]:
        # One order of parents for all children keeps their chains side by side, which keeps the plan narrow.
        effects = sorted(((parents[position], effect) for position, effect in self.effects.items()), key=lambda e: e[0])
        leak = self.levels[-1]
        if child in space.observed and self.level_of_state[space.observed[child]] == 0:
            # An absent effect means that every cause failed, so it ties no parents together.
            return [Factor((), np.array(leak[0])), *(Factor((parent,), effect[:, 0]) for parent, effect in effects)]
        if math.prod(self.parent_sizes) * self.size <= _ALWAYS_DENSE or not effects:
            return [Factor((*parents, child), self.dense(self.parent_sizes))]
        factors: list[Factor | Link] = []
        so_far: tuple[int, ...] = ()
        certain = np.eye(self.size)[:, None, :]
        for parent, effect in effects:
            values = _highest(certain if so_far else leak, effect)
            is_last = parent == effects[-1][0]
            after = child if is_last else space.helper(self.size)
            factors.append(Factor((*so_far, parent, after), values[..., self.level_of_state] if is_last else values))
            so_far = (after,)
        return factors


@dataclass(frozen=True, eq=False)
class NoisyOr(Noisy):
    """For a bool child. `weights` has one number for each cause and then the leak; `worth` is as in `Table`."""

    weights: Floats
    worth: Floats | None = None

    def __post_init__(self) -> None:
        frozen(self.weights)
        if self.worth is not None:
            frozen(self.worth)

    @cached_property
    def levels(self) -> Floats:
        return frozen(np.column_stack([1 - self.weights, self.weights]))

    @property
    def level_of_state(self) -> Ints:
        return _TRUE_IS_STRONGEST


_TRUE_IS_STRONGEST = frozen(np.array([1, 0]))


@dataclass(frozen=True, eq=False)
class NoisyMax(Noisy):
    """`chances` has a row for each cause and then the leak's, over the child's states in declared order.

    `ranking` lists those states from absent to strongest.
    """

    chances: Floats
    ranking: tuple[int, ...]

    def __post_init__(self) -> None:
        frozen(self.chances)

    @cached_property
    def levels(self) -> Floats:
        return frozen(self.chances[:, self.ranking])

    @cached_property
    def level_of_state(self) -> Ints:
        return frozen(np.argsort(self.ranking))
