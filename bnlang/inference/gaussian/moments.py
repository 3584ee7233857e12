"""Weighted moments of a normal's real parents and members, held about their means so that an offset costs no digits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnlang.model.arrays import Floats

_WORTH_PICKING = 16


@dataclass(frozen=True, eq=False)
class Moments:
    """Of real parents x and members y: the weight, the means, and the centred sums of products.

    Each has a first axis for the combination of discrete parents. For a diagonal normal, `yy` is just the diagonal.
    """

    weight: Floats
    x: Floats
    y: Floats
    xx: Floats
    xy: Floats
    yy: Floats

    @classmethod
    def none(cls, combinations: int, inputs: int, members: int, is_diagonal: bool) -> Moments:
        shapes = (), (inputs,), (members,), (inputs, inputs), (inputs, members), (members,) * (2 - is_diagonal)
        return cls(*(np.zeros((combinations, *shape)) for shape in shapes))

    @classmethod
    def of_members(cls, members: Sequence[tuple[Moments, int]]) -> Moments:
        """Those of a diagonal normal, from the column that holds each of its members."""
        first, start = members[0]
        if all(own is first and column == start + at for at, (own, column) in enumerate(members)):
            span = slice(start, start + len(members))
            return cls(first.weight, first.x, first.y[:, span], first.xx, first.xy[..., span], first.yy[:, span])
        columns = [(own.y[:, at], own.xy[..., at], own.yy[:, at]) for own, at in members]
        y, xy, yy = (np.stack(part, axis=-1) for part in zip(*columns, strict=True))
        return cls(first.weight, first.x, y, first.xx, xy, yy)

    def __add__(self, other: Moments) -> Moments:
        total = Moments(*(np.array(part) for part in vars(self).values()))
        total.absorb(slice(None), other)
        return total

    def absorb(self, at: slice, other: Moments) -> None:
        """Add more cases to some of the combinations, in place."""
        before, after = self.weight[at], self.weight[at] + other.weight
        share = np.divide(other.weight, after, out=np.zeros(len(after)), where=after > 0)[:, None]
        dx, dy, between = other.x - self.x[at], other.y - self.y[at], before[:, None] * share
        self.xx[at] += other.xx + (between * dx)[:, :, None] * dx[:, None]
        self.xy[at] += other.xy + (between * dx)[:, :, None] * dy[:, None]
        self.yy[at] += other.yy + (between * dy * dy if self.yy.ndim == 2 else (between * dy)[:, :, None] * dy[:, None])
        self.x[at] += share * dx
        self.y[at] += share * dy
        self.weight[at] = after

    def add_cases(self, combination: int, values: Floats, weights: Floats, doubt: Floats | float = 0.0) -> None:
        """`values` has a line for each parent and member. `doubt` sums the weighted covariances of filled-in blanks.

        With no parents and a diagonal `yy`, `doubt` is just the diagonal too.
        """
        weight, inputs = weights.sum(), self.x.shape[1]
        if not weight > 0:
            return
        # About one of the cases, a constant column has exactly no scatter.
        pivot = values[:, weights.argmax()]
        if weights.all() or len(values) < _WORTH_PICKING:
            gaps = values - pivot[:, None]
        else:  # Where the class is known, most rows belong to another.
            cases = np.flatnonzero(weights)
            gaps, weights = values.take(cases, axis=1), weights[cases]
            gaps -= pivot[:, None]
        shift = gaps @ weights / weight
        if self.yy.ndim == 2 and not inputs:
            gaps *= gaps
            xx, xy, yy = self.xx[0], self.xy[0], np.maximum(gaps @ weights - weight * shift**2, 0) + doubt
        else:
            gaps -= shift[:, None]
            scatter = (gaps * weights) @ gaps.T + doubt
            xx, xy, yy = scatter[:inputs, :inputs], scatter[:inputs, inputs:], scatter[inputs:, inputs:]
            yy = np.diag(yy) if self.yy.ndim == 2 else (yy + yy.T) / 2
        mean = pivot + shift
        parts = weight, mean[:inputs], mean[inputs:], xx, xy, yy
        self.absorb(slice(combination, combination + 1), Moments(*(part[None] for part in parts)))
