"""Covariances from the scatter of cases about their means.

A covariance that began as `?` counts one more case, with independent members. For a class of n, their variances lie
1/n of the way from the class's own to those pooled over all classes, on a log scale. So a small class or collinear
columns still give a density, a narrow class stays narrow beside a wide one, and units do not matter.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import Error, fault, listing
from bnlang.learning.kinds.normal_rows import NormalRow, Smoothing
from bnlang.learning.kinds.regression import Sample, diagonal_of, is_flat, overall_sample, shaped
from bnlang.model.arrays import Floats, Mask
from bnlang.model.distributions.normal import SINGULAR, least_eigenvalues

# Least squares leaves about this share of a variance that its line explains in full.
_EXACT_FIT = 1e-13
_LOST_DIGITS = 1e-8
_LARGEST_VARIANCE = 1e300
_REMEDY = "remove the column, or learn with the default estimate, which smooths"


class Pool:
    """The rows that have one covariance, and the cases behind its prior: their `weight` and `scatter`."""

    def __init__(self, numbers: list[int], rows: Sequence[NormalRow], uses_prior: bool) -> None:
        self.numbers = numbers
        self.first = rows[numbers[0]]
        self.is_diagonal = all(rows[number].bell.is_diagonal for number in numbers)
        smoothed_by = self.first.bell.smoothing
        self.is_smoothed = uses_prior and smoothed_by is not None
        self.weight = sum(rows[number].bell.spread.worth for number in numbers) if uses_prior else 0.0
        written = shaped(self.first.covariance, self.is_diagonal)
        self.scatter = written * self.weight if self.weight else np.zeros_like(written)
        if self.weight and smoothed_by is not None:
            seen = self.scatter + written - shaped(smoothed_by, self.is_diagonal)
            self.scatter = _without((smoothed_by == 0) | (diagonal_of(seen) < _LOST_DIGITS * smoothed_by), seen)

    def spread(self, scatters: Sequence[Floats], weights: Sequence[float]) -> "Spread":
        """From the scatter and weight of every row."""
        scatter = sum((shaped(scatters[number], self.is_diagonal) for number in self.numbers), self.scatter)
        return Spread(self, scatter, sum(weights[number] for number in self.numbers))

    def log_smoothing(self, covariance: Floats, smoothing: Smoothing) -> Floats:
        """The made-up case's share of the objective: minus the divergence between it and the covariance."""
        if not self.is_smoothed:
            return np.zeros(1)
        extra = smoothing.variances[self.numbers[0]]
        return log_densities(covariance, extra, 1) - log_densities(extra, extra, 1)

    def require_density(self, covariance: Floats, of_rows: Sequence[Sample], names: Sequence[str]) -> None:
        variances, cases = diagonal_of(covariance), of_rows[self.numbers[0]]
        where = f" when {self.first.when}" if self.first.when and len(self.numbers) == 1 else ""
        if (huge := ~(np.abs(variances) < _LARGEST_VARIANCE)).any():
            raise self._fault(f"the values of {_chosen(names, huge)} are too large to compute with{where}", huge, None)
        if (flat := variances <= 0 if self.is_smoothed else has_no_spread(variances, cases)).any():
            raise self._fault(f"the variance of {_chosen(names, flat)} would be 0{where}", flat, _REMEDY)
        if not self.is_diagonal and least_eigenvalues(covariance) <= 10 * SINGULAR:
            direction = np.abs(np.linalg.eigh(covariance / np.sqrt(np.outer(variances, variances)))[1][:, 0])
            tied = direction > 1e-3 * direction.max()
            message = f"{_chosen(names, tied)} are collinear{where}, or have too few rows for a covariance"
            raise self._fault(message, tied, _REMEDY)

    def _fault(self, message: str, members: Mask, hint: str | None) -> Error:
        """At the text of the first of these members. They all belong to one site, or each to its own."""
        spans = self.first.spans
        return fault(message, spans[int(members.argmax()) if len(spans) > 1 else 0], hint)


class Spread(NamedTuple):
    """All the cases behind one covariance, made up or seen."""

    pool: Pool
    scatter: Floats
    weight: float

    def covariance(self, smoothing: Smoothing) -> Floats:
        extra = shaped(smoothing.variances[self.pool.numbers[0]], self.pool.is_diagonal)
        if not self.pool.is_smoothed:
            return self.scatter / self.weight if self.weight else extra
        smoothed = (self.scatter + extra) / (self.weight + 1)
        if not smoothing.is_flat.any():
            return smoothed
        return _without(smoothing.is_flat, smoothed) + _without(~smoothing.is_flat, extra)

    def objective(self, smoothing: Smoothing) -> Floats:
        covariance = self.covariance(smoothing)
        return log_densities(covariance, self.scatter, self.weight) + self.pool.log_smoothing(covariance, smoothing)


def has_no_spread(variances: Floats, cases: Sample) -> Mask:
    """Whether each member's variance about its line is only rounding."""
    explained = diagonal_of(cases.yy) / cases.weight if cases.weight and cases.x.size else 0
    return is_flat(variances, cases.y) | (variances <= _EXACT_FIT * explained)


def smoothing_for(spreads: Sequence[Spread], cases: Sequence[Sample], old: Smoothing | None) -> Smoothing:
    """Within EM, the smoothing moves on from the `old` one only where that does not lower the objective."""
    variances = np.ones((len(cases), len(cases[0].y)))
    if not spreads:
        return Smoothing(variances, variances[0] == 0)
    variances[:], flat = _pooled(spreads, cases)
    is_common = bool(old and old.is_common)
    for pool, scatter, weight in spreads:
        if weight > 1 and not is_common:
            own, pooled = diagonal_of(scatter) / weight, variances[pool.numbers[0]]
            own = np.where(flat | has_no_spread(own, cases[pool.numbers[0]]), pooled, own)
            variances[pool.numbers] = own * (pooled / own) ** (1 / weight)
    if old is None or not any(spread.pool.is_smoothed for spread in spreads):
        return Smoothing(variances, flat, is_common)
    # Blanks are filled in with a stand-in's variance, which must not pass for the column's own.
    new = Smoothing(np.where(old.is_flat, old.variances, variances), flat | old.is_flat, is_common)
    gains = np.sum([spread.objective(new) - spread.objective(old) for spread in spreads], axis=0)
    stays = gains < 0 if all(spread.pool.is_diagonal for spread in spreads) else gains.sum() < 0
    return Smoothing(
        np.where(stays, old.variances, new.variances), np.where(stays, old.is_flat, new.is_flat), is_common
    )


def _pooled(spreads: Sequence[Spread], cases: Sequence[Sample]) -> tuple[Floats, Mask]:
    """The variances within all classes, and which are 0. Those get a stand-in that favours no class."""
    weight = sum(spread.weight for spread in spreads)
    pooled = np.sum([diagonal_of(spread.scatter) for spread in spreads], axis=0) / (weight or 1)
    flat = np.any([has_no_spread(pooled, each) for each in cases], axis=0)
    if not flat.any():
        return pooled, flat
    overall = overall_sample(cases)
    variances = overall.yy / (overall.weight or 1)
    return np.where(flat, np.where(is_flat(variances, overall.y), 1, variances / (overall.weight + 1)), pooled), flat


def log_density(covariance: Floats, scatter: Floats, weight: float) -> float:
    """The log-density of cases with this weight and this scatter about their mean."""
    return float(log_densities(covariance, scatter, weight).sum())


def log_densities(covariance: Floats, scatter: Floats, weight: float) -> Floats:
    """The same as a term for each member. Only under a diagonal covariance is that the member's own density."""
    if covariance.ndim == 1:
        logs, distances = np.log(covariance), diagonal_of(scatter) / covariance
    else:
        scales = np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
        logs = np.linalg.slogdet(covariance / scales)[1] / len(covariance) + np.log(np.diag(scales))
        distances = np.diag(np.linalg.solve(covariance / scales, shaped(scatter, False) / scales))
    return np.asarray(-(weight * (math.log(math.tau) + logs) + distances) / 2)


def _without(members: Mask, scatter: Floats) -> Floats:
    return np.where(members if scatter.ndim == 1 else members | members[:, None], 0, scatter)


def _chosen(names: Sequence[str], members: Mask) -> str:
    return listing([names[member] for member in np.flatnonzero(members).tolist()])
