"""The rows of a normal that are learned, each with its prior as made-up cases."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.source import Span
from bnlang.language.marks import Bell, NormalMark
from bnlang.learning.kinds.base import condition
from bnlang.learning.kinds.regression import Sample, shaped
from bnlang.model.arrays import Floats, Ints, Mask
from bnlang.model.distributions.normal import Normal


class Line(NamedTuple):
    """A mean: for each member, an intercept and a slope on each regressor."""

    intercepts: Floats
    slopes: Floats


class NormalRow(NamedTuple):
    """`line` and `covariance` are as written, with NaN for `?`. `prior` has the cases behind the line, all on it.

    A row with a fixed mean is counted as distances from that mean, so its line is 0. `spans` has the place of
    its text at each site.
    """

    mark: NormalMark
    spans: list[Span]
    when: str
    regressors: list[str]
    line: Line
    covariance: Floats
    prior: Sample

    @property
    def bell(self) -> Bell:
        return self.mark.bell

    @property
    def learns_mean(self) -> bool:
        return self.bell.mean.worth < math.inf

    @property
    def learns_spread(self) -> bool:
        return self.bell.spread.worth < math.inf

    def is_like(self, other: "NormalRow") -> bool:
        """Whether another pass of a loop gave the same prior."""
        arrays = zip((*self.line, self.covariance), (*other.line, other.covariance), strict=True)
        words = [(row.bell.mean, row.bell.spread, row.bell.regressors, len(row.mark.over)) for row in (self, other)]
        return words[0] == words[1] and all(np.array_equal(own, theirs, equal_nan=True) for own, theirs in arrays)


class Smoothing(NamedTuple):
    """The variances of the one made-up case that joins each row. A flat member takes its variance as it stands.

    Hidden classes all get the same case, since one that followed its own class would let it shrink onto a point.
    """

    variances: Floats
    is_flat: Mask
    is_common: bool = False


class NormalFit(NamedTuple):
    """For each row: its line and covariance, the cases behind the line, and the weight behind the covariance."""

    lines: list[Line]
    covariances: list[Floats]
    cases: list[Sample]
    weights: list[float]
    smoothing: Smoothing


def rows_of(
    mark: NormalMark, spans: list[Span], normal: Normal, parents: Sequence[str]
) -> list[tuple[NormalRow, Ints]]:
    """The rows that one `normal(...)` stands for, with the combinations of each."""
    if min(mark.bell.mean.worth, mark.bell.spread.worth) == math.inf:
        return []
    parts = np.split(mark.combinations, math.prod(len(parent.domain) for parent in mark.over))
    regressors = [parents[len(normal.parent_sizes) + column] for column in mark.columns]
    return [
        (_row(mark, spans, normal, combinations, condition(mark.over, at) or mark.when, regressors), combinations)
        for at, combinations in enumerate(parts)
    ]


def _row(
    mark: NormalMark, spans: list[Span], normal: Normal, combinations: Ints, when: str, regressors: list[str]
) -> NormalRow:
    bell, first = mark.bell, combinations[0]
    covariances = normal.covariances
    if bell.spread.worth == math.inf and (covariances[combinations] != covariances[first]).any():
        hint = "list that parent after |, so that each of its states has a mean of its own"
        raise fault("one mean cannot be learned under a spread that changes with a parent", bell.span, hint)
    line = Line(np.zeros(normal.members), np.zeros((normal.members, 0)))
    if bell.mean.worth < math.inf:
        line = Line(normal.intercepts[first], normal.slopes[first][:, mark.columns])
    prior = _cases_behind(line, bell)
    return NormalRow(mark, spans, when, regressors, line, shaped(covariances[first], bell.is_diagonal), prior)


def _cases_behind(line: Line, bell: Bell) -> Sample:
    """Cases that all lie on the line, with their real parents where `parents:` says."""
    members, regressors = line.slopes.shape
    none = Sample.none(regressors, members, bell.is_diagonal)
    if not 0 < bell.mean.worth < math.inf:
        return none
    x, covariance = bell.parents or (none.x, none.xx)
    xx = covariance * bell.mean.worth
    xy = xx @ line.slopes.T
    yy = np.einsum("mp,pm->m", line.slopes, xy) if bell.is_diagonal else line.slopes @ xy
    return Sample(bell.mean.worth, x, line.intercepts + line.slopes @ x, xx, xy, yy)
