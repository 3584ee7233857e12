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
from bnlang.model.factor import AnyFactor, Factor, FactorSpace, Highest, higher_level


class Cause(NamedTuple):
    """On when the parent at this position is in one of these states."""

    parent: int
    states: tuple[int, ...]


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
                effects[parent][list(states)] = higher_level(effects[parent][list(states)], levels)
        return effects

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        levels: Floats = self.levels[-1]
        for parent, effect in self.effects.items():
            levels = higher_level(levels, effect[parents[parent]])
        return levels[..., self.level_of_state]

    def log_probabilities(self, parents: Sequence[Ints]) -> Floats:
        # The chance that a thousand strong causes all fail is too small for a float.
        levels = logs_of(self.levels[-1])
        for parent, effect in self.effects.items():
            levels = higher_level(levels, logs_of(effect)[parents[parent]], np.logaddexp, np.add)
        return levels[..., self.level_of_state]

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        if not self.effects:
            return [Factor((child,), self.probabilities(()))]
        effects = {parents[position]: effect for position, effect in self.effects.items()}
        return [Highest(child, self.level_of_state, self.levels[-1], effects)]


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
    def is_learned(self) -> bool:
        return not math.isnan(sum(self.weights.tolist()))

    @cached_property
    def levels(self) -> Floats:
        return frozen(np.column_stack([1 - self.weights, self.weights]))

    @property
    def level_of_state(self) -> Ints:
        return _TRUE_IS_STRONGEST

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        # One addition for each parent, which is ten times as quick as the general rule and keeps the same digits.
        leak, *effects = self._log_failures
        log_off = sum((logs[parents[parent]] for parent, logs in zip(self.effects, effects, strict=True)), leak)
        return np.stack([0.0 - np.expm1(log_off), np.exp(log_off)], axis=-1)

    @cached_property
    def _log_failures(self) -> list[Floats]:
        with np.errstate(divide="ignore"):
            levels = (self.levels[-1], *self.effects.values())
            return [np.where(p[..., 1] < 0.5, np.log1p(-np.minimum(p[..., 1], 1)), np.log(p[..., 0])) for p in levels]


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
