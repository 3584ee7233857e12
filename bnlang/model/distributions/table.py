"""A full table of probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnlang.model.arrays import Floats, Ints, draw_columns, frozen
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

    def draw(self, parents: Sequence[Ints], count: int, rng: "np.random.Generator") -> Ints:
        """A few random bits pick a slice of the row. Only a slice that two states share needs a second number."""
        slices = self._slices
        if self.values.size // self.size * slices > min(64 * count, 1 << 24) or self.size > slices // 16:
            return super().draw(parents, count, rng)
        cells = (rng.bit_generator.random_raw(count // 4 + 1).view(np.uint16)[:count] & (slices - 1)).astype(np.int32)
        stride = slices
        for states, size in zip(reversed(parents), reversed(self.values.shape[:-1]), strict=True):
            cells += np.multiply(states, stride, dtype=np.int32)
            stride *= size
        drawn: NDArray[Any] = self._guide.take(cells)  # Left narrow, which keeps a chunk of rows in the cache.
        shared = np.flatnonzero(drawn < 0)
        rows, within = np.divmod(cells[shared], slices)
        uniforms = np.minimum((within + rng.random(len(shared))) / slices, np.nextafter(1, 0))
        drawn[shared] = draw_columns(self.values.reshape(-1, self.size)[rows], uniforms)
        return drawn

    @property
    def _slices(self) -> int:
        return min(1 << (128 * self.size - 1).bit_length(), 1 << 16)

    @cached_property
    def _guide(self) -> NDArray[np.int16]:
        """For each row, cut into equal slices: the state that fills each slice, or -1."""
        running = np.cumsum(self.values.reshape(-1, self.size), axis=1)
        edges = running / running[:, -1:] * self._slices
        lengths = np.asarray(np.diff(np.ceil(edges), prepend=0), np.intp)
        guide = np.repeat(np.tile(np.arange(self.size, dtype=np.int16), len(edges)), lengths.ravel())
        rows, states = np.nonzero(edges % 1)
        guide[rows * self._slices + edges[rows, states].astype(np.intp)] = -1
        return guide

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        return [Factor((*parents, child), self.values)]
