"""Jointly normal variables, given discrete parents and linear in real ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnlang.model.arrays import Floats, Ints, frozen

if TYPE_CHECKING:
    from numpy.random import Generator

SINGULAR = 1e-13
"""A correlation matrix with an eigenvalue this small is singular but for rounding."""


def least_eigenvalues(covariances: Floats) -> Floats:
    """The least eigenvalue of each square's correlations: 1 for independent variables and 0 for collinear ones."""
    scales = np.sqrt(np.abs(np.diagonal(covariances, axis1=-2, axis2=-1)))
    scales = np.where(scales > 0, scales, 1)
    return np.asarray(np.linalg.eigvalsh(covariances / scales[..., None] / scales[..., None, :])[..., 0])


@dataclass(frozen=True, eq=False)
class Normal:
    """The distribution of a group of real variables, often a group of one. `?` is held as NaN.

    A node lists its discrete parents first, and these have `parent_sizes`; its real parents follow. The first axis
    of each array counts the combinations of discrete parents, the last parent fastest:

        intercepts    (combination, member)
        slopes        (combination, member, real parent)
        covariances   (combination, member, member), or (combination, member) of variances when it is diagonal

    A lone variable's covariance is always diagonal. Every covariance is positive definite.
    """

    parent_sizes: tuple[int, ...]
    intercepts: Floats
    slopes: Floats
    covariances: Floats
    has_prior: bool = False

    def __post_init__(self) -> None:
        for array in (self.intercepts, self.slopes, self.covariances):
            frozen(array)

    @property
    def members(self) -> int:
        return int(self.intercepts.shape[1])

    @property
    def is_diagonal(self) -> bool:
        return self.covariances.ndim == 2

    @cached_property
    def is_learned(self) -> bool:
        arrays = (self.intercepts, self.slopes, self.covariances)
        return not any(math.isnan(np.maximum.reduce(array, None)) for array in arrays if array.size)

    @cached_property
    def roots(self) -> Floats:
        """The lower Cholesky factor of each covariance; for diagonal ones, the standard deviations."""
        roots = np.sqrt(self.covariances) if self.is_diagonal else np.linalg.cholesky(self.covariances)
        return frozen(np.asarray(roots, np.float64))

    def combination(self, states: Sequence[Ints]) -> Ints:
        """The index on the first axis, for arrays of the discrete parents' states."""
        index = np.zeros((), np.intp)
        for size, state in zip(self.parent_sizes, states, strict=True):
            index = index * size + state
        return index

    def draw(self, parents: Sequence[NDArray[Any]], count: int, generator: Generator) -> Floats:
        """`count` rows, with a column for each member. Each parent has `count` states or measurements."""
        discrete = len(self.parent_sizes)
        chosen = np.broadcast_to(self.combination(parents[:discrete]), (count,))
        drawn = generator.standard_normal((count, self.members))
        if self.is_diagonal:
            drawn *= self.roots[chosen]
        else:
            for combination in np.unique(chosen):
                rows = chosen == combination
                drawn[rows] = drawn[rows] @ self.roots[combination].T
        drawn += self.intercepts[chosen]
        for position, measurements in enumerate(parents[discrete:]):
            drawn += self.slopes[chosen, :, position] * np.reshape(measurements, (-1, 1))
        return drawn
