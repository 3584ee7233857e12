"""Each operation on arrays of floats. Truth is 1 or 0, and NaN is "no value", which only matters if it is used."""

from collections.abc import Callable

import numpy as np

from bnlang.model.arrays import Floats, Ints, Mask

_NOISE = 1e-12
_NEARLY_OVERFLOWED = 1e280
_EPSILON = float(np.finfo(np.float64).eps)


def same(a: Floats, b: Floats) -> Mask:
    """Equal but for rounding. Whole numbers carry none."""
    scale = np.maximum(np.abs(a), np.abs(b))
    exact = (a == np.rint(a)) & (b == np.rint(b)) & (scale < 2**53)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray((a == b) | ((np.abs(a - b) < _NOISE * scale) & ~exact))


def nearest(values: Floats, keys: Floats) -> Ints:
    """The position of each value among the keys, or -1."""
    order = np.argsort(keys)
    ordered = keys[order]
    at = np.searchsorted(ordered[:-1] / 2 + ordered[1:] / 2, values)
    return np.where(same(values, ordered[at]), order[at], -1)


def _add(a: Floats, b: Floats) -> Floats:
    """A sum that is a short decimal but for its operands' rounding becomes that decimal: 0.1 + 0.2 - 0.3 is 0."""
    total = a + b
    is_whole = total == np.rint(total)
    if is_whole.all():
        return total
    scale = np.maximum(np.abs(a), np.abs(b))
    shift = 10.0 ** (11 - np.floor(np.log10(scale)))
    short = np.rint(total * shift) / shift
    return np.where((np.abs(short - total) <= 4 * _EPSILON * scale) & ~is_whole, short, total)


def _comparison(test: Callable[[Floats, Floats], Mask]) -> Callable[[Floats, Floats], Floats]:
    # Two numbers that have both overflowed have no difference either, and so no order.
    return lambda a, b: np.where(np.isnan(a - b), np.nan, test(a, b))


def _divide(a: Floats, b: Floats) -> Floats:
    """Dividing by a number that has overflowed gives 0, unless the other is nearly as large."""
    return np.where((b == 0) | (np.isinf(b) & (np.abs(a) > _NEARLY_OVERFLOWED)), np.nan, a / b)


def _recode(values: Floats, otherwise: Floats, *keys_and_codes: Floats) -> Floats:
    at = nearest(values, np.ravel(keys_and_codes[::2]))
    return np.where(np.isnan(values), np.nan, np.where(at < 0, otherwise, np.ravel(keys_and_codes[1::2])[at]))


OPERATIONS: dict[str, Callable[..., Floats]] = {
    "sum": _add,
    "product": np.multiply,
    "all": lambda a, b: np.where((a == 0) | (b == 0), 0.0, a * b),
    "any": lambda a, b: np.where((a == 1) | (b == 1), 1.0, a + b),
    "min": np.minimum,
    "max": np.maximum,
    "negate": np.negative,
    "/": _divide,
    "^": lambda a, b: np.where((a == 0) & (b < 0), np.nan, a**b),
    "==": _comparison(same),
    "!=": _comparison(lambda a, b: ~same(a, b)),
    "<": _comparison(lambda a, b: (a < b) & ~same(a, b)),
    "<=": _comparison(lambda a, b: (a < b) | same(a, b)),
    "not": lambda a: 1 - a,
    "if": lambda condition, a, b: np.where(np.isnan(condition), np.nan, np.where(condition == 1, a, b)),
    "abs": np.abs,
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "logistic": lambda a: np.exp(np.minimum(a, 0)) / (1 + np.exp(-np.abs(a))),
    "recode": _recode,
}
