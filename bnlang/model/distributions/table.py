"""A full table of probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnlang.model.arrays import Floats, Ints, frozen
from bnlang.model.distributions.base import Distribution
from bnlang.model.factor import AnyFactor, Factor, FactorSpace


@dataclass(frozen=True, eq=False)
class Table(Distribution):
    """`values` has an axis for each parent and then the child's; each row sums to 1, or is NaN for `?`.

    `worth` has one number for each row: the cases behind its prior, infinite for a fixed row and 0 for `?`.
    None means that all rows are fixed. A `computed` table came from a formula, not from written numbers.
    `written` holds an imported file's own numbers, where its rows had to be rescaled.
    """

    values: Floats
    worth: Floats | None = None
    computed: bool = False
    written: Floats | None = None

    def __post_init__(self) -> None:
        frozen(self.values)
        if self.worth is not None:
            frozen(self.worth)

    @property
    def size(self) -> int:
        return int(self.values.shape[-1])

    @cached_property
    def is_learned(self) -> bool:
        return self.worth is None or not np.isnan(self.values).any()

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        return self.values[tuple(parents)]

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        return [Factor((*parents, child), self.values)]
