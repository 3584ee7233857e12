"""Least squares, from the moments of the cases in one class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bnlang.inference.gaussian.moments import Moments
from bnlang.model.arrays import Floats, Mask

_COLLINEAR = 1e-11


@dataclass(frozen=True)
class Sample:
    """Of cases with real parents x and members y: their weight, their means, and their centred sums of products.

    `yy` is a square, or just its diagonal.
    """

    weight: float
    x: Floats
    y: Floats
    xx: Floats
    xy: Floats
    yy: Floats

    @staticmethod
    def none(parents: int, members: int, is_diagonal: bool) -> "Sample":
        return Sample.of(Moments.none(1, parents, members, is_diagonal), 0)

    @staticmethod
    def of(moments: Moments, combination: int) -> "Sample":
        weight, *arrays = [part[combination] for part in vars(moments).values()]
        return Sample(float(weight), *arrays)

    def __add__(self, other: "Sample") -> "Sample":
        if not (self.weight and other.weight):
            return self if self.weight else other
        return Sample.of(self._as_moments() + other._as_moments(), 0)

    def scaled(self, factor: float) -> "Sample":
        """With each case counted `factor` times."""
        return Sample(self.weight * factor, self.x, self.y, self.xx * factor, self.xy * factor, self.yy * factor)

    def _as_moments(self) -> Moments:
        return Moments(*(np.asarray(part)[None] for part in vars(self).values()))

    def on(self, parents: list[int]) -> "Sample":
        """With only these parents."""
        if parents == list(range(self.x.size)):
            return self
        return replace(self, x=self.x[parents], xx=self.xx[np.ix_(parents, parents)], xy=self.xy[parents])

    def _squared(self, gap: Floats) -> Floats:
        return gap * gap if self.yy.ndim == 1 else np.outer(gap, gap)

    def regression(self) -> tuple[Floats, Floats]:
        """The intercepts and slopes of least squares. Collinear parents share a slope, and a constant one has none."""
        if not self.x.size:
            return self.y, self.xy.T
        scales = np.sqrt(np.abs(np.diag(self.xx)))
        scales[is_flat(scales**2 / self.weight, self.x)] = np.inf
        inverse = np.linalg.pinv(self.xx / scales / scales[:, None], _COLLINEAR, hermitian=True)
        slopes = (inverse @ (self.xy / scales[:, None]) / scales[:, None]).T
        return self.y - slopes @ self.x, slopes

    def residuals(self, intercepts: Floats, slopes: Floats) -> "Sample":
        """The moments of y less this line, with no parents."""
        yy = self.yy
        if self.x.size:
            left = self.xy - self.xx @ slopes.T / 2
            half = np.einsum("mp,pm->m", slopes, left) if yy.ndim == 1 else slopes @ left
            yy = yy - (half + half.T)
        return Sample(self.weight, self.x[:0], self.y - intercepts - slopes @ self.x, self.xx[:0, :0], self.xy[:0], yy)

    def scatter_about(self, intercepts: Floats, slopes: Floats) -> Floats:
        """The sums of products of the members' distances from this line."""
        left = self.residuals(intercepts, slopes)
        return left.yy + left.weight * self._squared(left.y)


def overall_sample(classes: Sequence[Sample]) -> Sample:
    """The members' means and scatter over all classes: with no parents, and only the diagonal."""
    none = Sample.none(0, len(classes[0].y), True)
    return sum((replace(none, weight=each.weight, y=each.y, yy=diagonal_of(each.yy)) for each in classes), none)


def diagonal_of(scatter: Floats) -> Floats:
    return scatter if scatter.ndim == 1 else np.diag(scatter)


def shaped(scatter: Floats, is_diagonal: bool) -> Floats:
    """As a diagonal, or as a square."""
    return scatter if (scatter.ndim == 1) == is_diagonal else np.diag(scatter)


def is_flat(variances: Floats, means: Floats) -> Mask:
    """Whether each variance is no more than the rounding of values about its mean."""
    return np.sqrt(np.maximum(variances, 0)) <= 1e-14 * np.abs(means) + 1e-140
