"""Tables of non-negative numbers that neither underflow nor overflow.

Each table carries a bound on how far its nonzero entries lie from 1. While two bounds show a product to be safe, it
is plain arithmetic. If not, the tables are measured and centred, and one that is too wide even then is held as logs.
"""

import math
from collections.abc import Sequence

import numpy as np

from bnlang.model.arrays import Floats, Ints, logs_of

SAFE_REACH = 1000
LN2 = math.log(2)

_PRODUCTS_AT_ONCE = 1 << 16


class Scaled:
    """`values * 2**shift`, with nonzero values within `2**±reach`. An infinite reach means that they are logs."""

    __slots__ = ("reach", "shift", "values")

    def __init__(self, values: Floats, shift: int, reach: float) -> None:
        self.values = values
        self.shift = shift
        self.reach = reach

    @classmethod
    def of(cls, values: Floats) -> "Scaled":
        low, high = _exponent_range(values)
        return cls(values, 0, max(-low, high))

    @classmethod
    def of_logs(cls, logs: Floats) -> "Scaled":
        return cls(logs, 0, math.inf).centred()

    def holding(self, rearranged: Floats) -> "Scaled":
        return Scaled(rearranged, self.shift, self.reach)

    def transposed(self) -> "Scaled":
        return Scaled(self.values.swapaxes(1, 2), self.shift, self.reach)

    def unshifted_logs(self) -> Floats:
        return self.values if self.reach == math.inf else logs_of(self.values)

    def logs(self) -> Floats:
        return self.unshifted_logs() + self.shift * LN2

    def proportions(self) -> Floats:
        weights = np.exp(self.values - self.values.max()) if self.reach == math.inf else self.values
        proportions: Floats = weights / np.add.reduce(weights, None)
        return proportions

    def log_total(self) -> float:
        if self.reach == math.inf:
            return float(np.logaddexp.reduce(self.values, None)) + self.shift * LN2
        return math.log(np.add.reduce(self.values, None)) + self.shift * LN2

    def centred(self) -> "Scaled":
        if self.reach < math.inf:
            low, high = _exponent_range(self.values)
            centre = (low + high) // 2
            return Scaled(np.ldexp(self.values, -centre), self.shift + centre, high - centre + 1)
        finite = self.values[self.values > -math.inf]
        low, high = (math.floor(finite.min() / LN2), math.ceil(finite.max() / LN2)) if finite.size else (0, 0)
        if high - low > SAFE_REACH:
            return Scaled(self.values - high * LN2, self.shift + high, math.inf)
        centre = (low + high) // 2
        return Scaled(np.exp(self.values - centre * LN2), self.shift + centre, high - centre + 1)


def _exponent_range(values: Floats) -> tuple[int, int]:
    entries = values.ravel().tolist() if values.size <= 64 else None
    largest = max(entries) if entries else float(values.max())
    if largest == 0:
        return 0, 0
    smallest = min(filter(None, entries)) if entries else float(values.min()) or float(values[values > 0].min())
    return math.frexp(smallest)[1] - 1, math.frexp(largest)[1]


def multiplied(tables: Sequence[Floats]) -> Scaled:
    """The entrywise product of tables of one shape."""
    if len(tables) == 1:
        return Scaled.of(tables[0])
    stack = Scaled.of(np.array(tables))
    if stack.reach * len(tables) <= SAFE_REACH:
        return Scaled(np.asarray(stack.values.prod(axis=0)), 0, stack.reach * len(tables))
    # NumPy sums in pairs only along a contiguous axis, and thousands of logs need that accuracy.
    return Scaled.of_logs(np.asarray(np.moveaxis(stack.logs(), 0, -1).copy().sum(axis=-1)))


def matrix_product(left: Scaled, right: Scaled, maximise: bool = False) -> Scaled:
    """[batch, rows, summed] times [batch, summed, columns], with max in place of sum if asked."""
    growth = left.values.shape[2].bit_length()
    # Centring early keeps most results narrow enough to be multiplied by their gradients as they are.
    if left.reach + right.reach + growth > SAFE_REACH / 2.5:
        left, right = left.centred(), right.centred()
    shift, reach = left.shift + right.shift, left.reach + right.reach + growth
    if reach > SAFE_REACH:
        add = np.maximum if maximise else np.logaddexp
        return Scaled(_general_product(left.unshifted_logs(), right.unshifted_logs(), add, np.add), shift, math.inf)
    if growth == 1:
        return Scaled(left.values * right.values, shift, reach)
    if maximise:
        return Scaled(_general_product(left.values, right.values, np.maximum, np.multiply), shift, reach)
    return Scaled(np.matmul(left.values, right.values), shift, reach)


def entrywise_product(left: Scaled, right: Scaled) -> Scaled:
    """Of two tables of one shape. The result's entries can be summed without overflow."""
    growth = left.values.size.bit_length()
    if left.reach + right.reach + growth > SAFE_REACH:
        left, right = left.centred(), right.centred()
    shift, reach = left.shift + right.shift, left.reach + right.reach
    if reach + growth > SAFE_REACH:
        return Scaled(left.unshifted_logs() + right.unshifted_logs(), shift, math.inf)
    return Scaled(left.values * right.values, shift, reach)


def _general_product(left: Floats, right: Floats, add: np.ufunc, times: np.ufunc) -> Floats:
    if left.shape[1] > right.shape[2]:  # NumPy is quick only along a long, contiguous last axis.
        return _general_product(right.swapaxes(1, 2), left.swapaxes(1, 2), add, times).swapaxes(1, 2)
    stride = max(1, _PRODUCTS_AT_ONCE // (left.shape[0] * left.shape[1] * right.shape[2]))
    left, right = left.transpose(2, 0, 1)[..., None], np.ascontiguousarray(right.swapaxes(0, 1))[:, :, None]
    result: Floats = add.reduce(times(left[:stride], right[:stride]))
    for start in range(stride, len(left), stride):
        add(result, add.reduce(times(left[start : start + stride], right[start : start + stride])), out=result)
    return result


def scattered(
    source: Scaled, take: tuple[Ints, Ints], put: tuple[Ints, Ints], rows: int, maximise: bool = False
) -> Scaled:
    """result[put] += source[take]: the product with a table of zeros and ones that is too large to build."""
    growth = source.values.shape[1].bit_length()
    if source.reach + growth > SAFE_REACH:
        source = source.centred()
    in_logs = source.reach == math.inf
    result = np.full((source.values.shape[0], rows, source.values.shape[2]), -math.inf if in_logs else 0.0)
    (np.maximum if maximise else np.logaddexp if in_logs else np.add).at(result, put, source.values[take])
    return Scaled(result, source.shift, source.reach + growth)
