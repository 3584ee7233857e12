"""A learned `normal(...)` as text, with all that is needed to go on learning from it."""

from dataclasses import dataclass

import numpy as np

from bnlang.language.digits import rounded, spell_within
from bnlang.language.normal_text import spell_each, spell_mean, spell_square
from bnlang.language.table_text import spell_call
from bnlang.learning.kinds.normal_rows import NormalFit, NormalRow
from bnlang.learning.kinds.regression import Sample, diagonal_of
from bnlang.model.arrays import Floats
from bnlang.model.distributions.normal import least_eigenvalues


@dataclass(frozen=True)
class Spelling:
    """The members of the fit belong to this many `sites`, and each method gives a text for each site."""

    fit: NormalFit
    sites: int
    precision: float
    keeps_worth: bool

    def of_row(self, row: NormalRow, number: int, shows_smoothing: list[bool]) -> list[str]:
        bell, cases = row.bell, self.fit.cases[number]
        means = self._means(row, number) if row.learns_mean else [bell.mean.text] * self.sites
        spreads = self._spreads(number) if row.learns_spread else [bell.spread.text] * self.sites
        flags = ["shared: true"] * bell.is_shared
        is_group = len(cases.y) > self.sites
        if is_group and bell.is_diagonal and spreads[0].startswith("cov"):
            flags.append("diagonal: true")
        if not self.keeps_worth:
            return [spell_call("normal", [*own, *flags]) for own in zip(means, spreads, strict=True)]
        has_parents = bell.regressors and row.learns_mean and cases.weight
        parents = [_parents(cases, self.precision)] if has_parents else []
        of_mean, of_spread, of_whole = self._worths(row, number)
        return [
            spell_call("normal", [mean + of_mean, spread + of_spread, *flags, *[smoothing] * shows, *parents])
            + of_whole
            for mean, spread, smoothing, shows in zip(
                means, spreads, self._smoothings(number), shows_smoothing, strict=True
            )
        ]

    def _worths(self, row: NormalRow, number: int) -> tuple[str, str, str]:
        """What follows the mean, the spread and the whole call."""
        weights = self.fit.cases[number].weight, self.fit.weights[number]
        of_mean, of_spread = (f" worth {spell_within(weight, weight * self.precision)}" for weight in weights)
        if row.learns_mean and row.learns_spread and of_mean == of_spread:
            return "", "", of_mean
        return of_mean * row.learns_mean, of_spread * row.learns_spread, ""

    def _means(self, row: NormalRow, number: int) -> list[str]:
        fit = self.fit
        (intercepts, slopes), cases, covariance = fit.lines[number], fit.cases[number], fit.covariances[number]
        tolerances = self.precision * np.sqrt(diagonal_of(covariance) * _independence(covariance))
        reach = np.abs(cases.x) + np.sqrt(np.abs(cases.xx.diagonal()) / (cases.weight or 1))
        # A member with no spread must read back as the very same value, or further rows would seem to give it one.
        exact = 1e-15 * (np.abs(intercepts) + np.abs(slopes) @ reach)
        tolerances = np.where(fit.smoothing.is_flat, exact, tolerances)
        slopes = _rounded(slopes, tolerances[:, None] / np.where(reach > 0, reach, 1))
        lines = zip(self._by_site(_rounded(intercepts, tolerances)), self._by_site(slopes), strict=True)
        return [spell_mean(*line, row.bell.regressors) for line in lines]

    def _spreads(self, number: int) -> list[str]:
        covariance = self.fit.covariances[number]
        if covariance.ndim == 2:
            return [_spread(covariance, self.precision)]
        return self._deviations("sd", covariance)

    def _smoothings(self, number: int) -> list[str]:
        smoothing = self.fit.smoothing
        return self._deviations("smoothing", np.where(smoothing.is_flat, 0, smoothing.variances[number]))

    def _deviations(self, argument: str, variances: Floats) -> list[str]:
        return [spell_each(argument, own) for own in self._by_site(_rounded_roots(variances, self.precision))]

    def _by_site(self, values: Floats) -> Floats:
        return values.reshape(self.sites, len(values) // self.sites, *values.shape[1:])


def _rounded(values: Floats, tolerances: Floats) -> Floats:
    """The two have one shape."""
    return np.array(list(map(rounded, values.ravel().tolist(), tolerances.ravel().tolist()))).reshape(values.shape)


def _rounded_roots(variances: Floats, precision: float) -> Floats:
    deviations = np.sqrt(np.abs(variances))
    return _rounded(deviations, precision * deviations)


def _spread(square: Floats, precision: float) -> str:
    if square.size == 1:
        return spell_each("sd", _rounded_roots(square[0], precision))
    deviations = np.sqrt(np.abs(square.diagonal()))
    tolerances = precision * _independence(square) * np.outer(deviations, deviations)
    return spell_square(_rounded((square + square.T) / 2, tolerances))


def _independence(covariance: Floats) -> float:
    """Nearly collinear variables need more digits, in this proportion."""
    return 1.0 if covariance.size == len(covariance) else max(float(least_eigenvalues(covariance)), 1e-7)


def _parents(cases: Sample, precision: float) -> str:
    covariance = cases.xx / cases.weight
    tolerances = precision * np.sqrt(np.abs(np.diag(covariance)) * _independence(covariance))
    arguments = [spell_each("mean", _rounded(cases.x, tolerances)), _spread(covariance, precision)]
    return f"parents: {spell_call('normal', arguments)}"
