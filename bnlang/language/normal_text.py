"""A normal's arguments as `.bn` text."""

from collections.abc import Sequence

import numpy as np

from bnlang.language.digits import spell_number, spell_rows
from bnlang.language.table_text import INDENT, in_columns, spell_list
from bnlang.model.arrays import Floats


def spell_linear(intercept: float, slopes: Floats, regressors: Sequence[str]) -> str:
    """As in `0.5 + 2 * Length - 3 * Width`."""
    terms = zip(slopes.tolist(), regressors, strict=True)
    signed = [f"{'-' if slope < 0 else '+'} {spell_number(abs(slope))} * {name}" for slope, name in terms]
    return " ".join([spell_number(intercept), *signed])


def spell_mean(intercepts: Floats, slopes: Floats, regressors: Sequence[str]) -> str:
    means = [spell_linear(*member, regressors) for member in zip(intercepts.tolist(), slopes, strict=True)]
    return f"mean: {_one_or_list(means)}"


def spell_each(name: str, values: Floats) -> str:
    """An argument with a number for each member."""
    return f"{name}: {_one_or_list([spell_number(value) for value in values.tolist()])}"


def spell_square(covariance: Floats) -> str:
    return "".join(["cov: [\n", *(f"{INDENT}[{row}],\n" for row in in_columns(spell_rows(covariance))), "]"])


def spell_spread(covariance: Floats) -> str:
    """In whichever form holds it exactly."""
    if covariance.ndim == 2:
        return spell_square(covariance)
    as_sd = spell_each("sd", np.sqrt(covariance))
    as_variance = spell_each("cov", covariance) + ", diagonal: true" * (len(covariance) > 1)
    is_exact = np.array_equal(np.sqrt(covariance) ** 2, covariance)
    return as_sd if is_exact and len(as_sd) <= len(as_variance) else as_variance


def _one_or_list(texts: Sequence[str]) -> str:
    return texts[0] if len(texts) == 1 else spell_list(texts)
