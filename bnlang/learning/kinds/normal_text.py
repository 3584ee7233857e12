"""A learned `normal(...)` as text, with all that is needed to go on learning from it."""

import numpy as np

from bnlang.language.digits import rounded, spell_within
from bnlang.language.normal_text import spell_each, spell_mean, spell_square
from bnlang.language.table_text import spell_call
from bnlang.learning.kinds.normal_rows import NormalFit, NormalRow, Smoothing
from bnlang.learning.kinds.regression import Sample, diagonal_of
from bnlang.model.arrays import Floats
from bnlang.model.distributions.normal import least_eigenvalues


def spell_row(row: NormalRow, fit: NormalFit, number: int, precision: float, keeps_worth: bool, smooths: bool) -> str:
    bell, cases, covariance = row.bell, fit.cases[number], fit.covariances[number]
    mean, spread, options = bell.mean.text, bell.spread.text, ["shared: true"] * bell.is_shared
    if row.learns_mean:
        mean = _mean(row, fit, number, precision)
    if row.learns_spread:
        spread = _spread(covariance, precision)
    elif bell.is_diagonal and len(covariance) > 1 and spread.startswith("cov"):
        options.append("diagonal: true")
    if not keeps_worth:
        return spell_call("normal", [mean, spread, *options])
    if smooths:
        options.append(_smoothing(fit.smoothing, number, precision))
    if bell.regressors and row.learns_mean and cases.weight:
        options.append(_parents(cases, precision))
    of_mean, of_spread = (f" worth {spell_within(n, n * precision)}" for n in (cases.weight, fit.weights[number]))
    if row.learns_mean and row.learns_spread and of_mean == of_spread:
        return spell_call("normal", [mean, spread, *options]) + of_mean
    return spell_call("normal", [mean + of_mean * row.learns_mean, spread + of_spread * row.learns_spread, *options])


def _rounded(values: Floats, tolerances: Floats) -> Floats:
    """The two have one shape."""
    return np.array(list(map(rounded, values.ravel().tolist(), tolerances.ravel().tolist()))).reshape(values.shape)


def _mean(row: NormalRow, fit: NormalFit, number: int, precision: float) -> str:
    (intercepts, slopes), cases, covariance = fit.lines[number], fit.cases[number], fit.covariances[number]
    tolerances = precision * np.sqrt(diagonal_of(covariance) * _independence(covariance))
    reach = np.abs(cases.x) + np.sqrt(np.abs(cases.xx.diagonal()) / (cases.weight or 1))
    # A member with no spread must read back as the very same value, or further rows would seem to give it one.
    if fit.smoothing.is_flat.any():
        exact = 1e-15 * (np.abs(intercepts) + np.abs(slopes) @ reach)
        tolerances = np.where(fit.smoothing.is_flat, exact, tolerances)
    if slopes.size:
        slopes = _rounded(slopes, tolerances[:, None] / np.where(reach > 0, reach, 1))
    return spell_mean(_rounded(intercepts, tolerances), slopes, row.bell.regressors)


def _spread(covariance: Floats, precision: float) -> str:
    deviations = np.sqrt(np.abs(diagonal_of(covariance)))
    if covariance.size == len(covariance):
        return spell_each("sd", _rounded(deviations, precision * deviations))
    tolerances = precision * _independence(covariance) * np.outer(deviations, deviations)
    return spell_square(_rounded((covariance + covariance.T) / 2, tolerances))


def _independence(covariance: Floats) -> float:
    """Nearly collinear variables need more digits, in this proportion."""
    return 1.0 if covariance.size == len(covariance) else max(float(least_eigenvalues(covariance)), 1e-7)


def _smoothing(smoothing: Smoothing, number: int, precision: float) -> str:
    deviations = np.where(smoothing.is_flat, 0, np.sqrt(smoothing.variances[number]))
    return spell_each("smoothing", _rounded(deviations, precision * deviations))


def _parents(cases: Sample, precision: float) -> str:
    covariance = cases.xx / cases.weight
    tolerances = precision * np.sqrt(np.abs(np.diag(covariance)) * _independence(covariance))
    arguments = [spell_each("mean", _rounded(cases.x, tolerances)), _spread(covariance, precision)]
    return f"parents: {spell_call('normal', arguments)}"
