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

    def draw(self, parents: Sequence[Ints], uniforms: Floats) -> Ints:
        # A binary search of every row at once, by whole-array steps.
        width = stride = self._thresholds.shape[-1]
        thresholds, at = self._thresholds.ravel(), np.zeros((), np.intp)
        for states, size in zip(reversed(parents), reversed(self.values.shape[:-1]), strict=True):
            at = at + states * stride
            stride *= size
        state = np.zeros((), np.uint8 if width <= 256 else np.intp)
        for step in (width >> halvings for halvings in range(1, width.bit_length())):
            passed = uniforms >= thresholds[step - 1 :].take(at + state if state.ndim else at)
            state = state + passed * state.dtype.type(step)
        return np.broadcast_to(state.astype(np.intp), uniforms.shape)

    @cached_property
    def _thresholds(self) -> Floats:
        """Running sums that end at exactly 1, in rows padded to a power of two."""
        running = np.cumsum(self.values, axis=-1)
        thresholds = np.ones((*self.values.shape[:-1], 1 << (self.size - 1).bit_length()))
        thresholds[..., : self.size] = running / running[..., -1:]
        return thresholds

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        return [Factor((*parents, child), self.values)]
