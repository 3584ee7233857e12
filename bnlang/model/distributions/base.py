"""What the distribution of every discrete variable provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.limits import MOST_TABLE_ENTRIES
from bnlang.model.arrays import Floats, Ints, draw_columns, logs_of
from bnlang.model.factor import AnyFactor, FactorSpace


class Distribution(ABC):
    """P(child | parents). It knows its parents by position only, so many nodes can share one."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The child's number of states."""

    @property
    @abstractmethod
    def is_learned(self) -> bool:
        """False while any number is still `?`, which is held as NaN."""

    @abstractmethod
    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        """The child's probabilities, on a last axis, for arrays of parent states. Both broadcast."""

    def log_probabilities(self, parents: Sequence[Ints]) -> Floats:
        return logs_of(self.probabilities(parents))

    def draw(self, parents: Sequence[Ints], count: int, rng: "np.random.Generator") -> Ints:
        """`count` states of the child, for as many states of each parent, or one."""
        return draw_columns(self.probabilities(parents), rng.random(count))

    @abstractmethod
    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        """Factors whose product, summed over the helpers that they add to `space`, is the distribution."""

    def dense(self, parent_sizes: Sequence[int]) -> Floats:
        """The full table, with an axis for each parent and then the child's."""
        shape = (*parent_sizes, self.size)
        if math.prod(shape) > MOST_TABLE_ENTRIES or len(shape) > 32:
            raise fault(
                f"a full table over {len(parent_sizes):,} parents is past the limit of {MOST_TABLE_ENTRIES:,} entries"
            )
        return np.broadcast_to(self.probabilities(np.indices(parent_sizes, sparse=True)), shape)


class Part(NamedTuple):
    """A distribution inside another, and the distinct positions that supply its parents."""

    inputs: tuple[int, ...]
    distribution: Distribution
