"""Arithmetic on constants, in fractions: `1 - 1e-18` keeps its digits, and three thirds leave no `rest`."""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache, reduce

Exact = int | Fraction
"""Truth values are Python's own, which count as 1 and 0."""

_DECIMALS = Context(prec=60, Emin=-400, Emax=400)
# The time to make a fraction grows with the square of its digits.
_LITERALS = Context(prec=1200)
_MOST_BITS = 4096
_LARGEST = int(sys.float_info.max)
_ROUNDING = Fraction(1, 10**55)


@lru_cache(maxsize=4096)
def literal(text: str) -> Exact | None:
    """The value of a number or a percentage; None if it is too large for a float."""
    digits = text.rstrip(" %")
    nearest = float(digits)
    if nearest in (0, math.inf):
        return None if nearest else 0
    numerator, denominator = _LITERALS.create_decimal(digits).as_integer_ratio()
    denominator *= 1 if digits == text else 100
    return numerator if denominator == 1 else _tidy(Fraction(numerator, denominator))


def folded(name: str, operands: Sequence[Exact]) -> Exact | None:
    """The operation's result; None where it has none, or none that a float could hold."""
    try:
        if name in _REDUCTIONS:
            return reduce(lambda a, b: _tidy(_REDUCTIONS[name](a, b)), operands)
        return _tidy(_OPERATIONS[name](*operands))
    except ArithmeticError:
        return None


def effort(number: Exact) -> int:
    """How many terms working out this number counts as. A logarithm or a root has 60 digits, and counts as about 50."""
    return 1 + (number.numerator.bit_length() + number.denominator.bit_length()) // 8


def _tidy(number: Exact) -> Exact:
    if number.denominator.bit_length() > _MOST_BITS:
        number = Fraction(_decimal(number))
    if number.numerator.bit_length() > 1000 and not -_LARGEST <= number <= _LARGEST:
        raise OverflowError
    return number.numerator if not isinstance(number, int) and number.denominator == 1 else number


def _decimal(number: Exact) -> Decimal:
    return _DECIMALS.divide(number.numerator, number.denominator)


def _power(base: Exact, exponent: Exact) -> Exact:
    bits = max(base.numerator.bit_length(), base.denominator.bit_length()) * abs(exponent.numerator)
    if exponent.denominator == 1 and bits <= _MOST_BITS:
        return Fraction(base) ** exponent.numerator
    return Fraction(_DECIMALS.power(_decimal(base), _decimal(exponent)))


def _exp(number: Exact) -> Fraction:
    return Fraction(_DECIMALS.exp(_decimal(number)))


def _logistic(number: Exact) -> Fraction:
    return 1 / (1 + _exp(-number)) if number >= 0 else 1 - _logistic(-number)


def _same(a: Exact, b: Exact) -> bool:
    """Equal, but for the rounding of a logarithm or a root."""
    return a == b or (a.denominator * b.denominator > 1 and max(a - b, b - a) <= max(a, -a) * _ROUNDING)


_REDUCTIONS: dict[str, Callable[[Exact, Exact], Exact]] = {
    "sum": operator.add,
    "product": operator.mul,
    "all": lambda a, b: bool(a and b),
    "any": lambda a, b: bool(a or b),
    "min": min,
    "max": max,
}
_OPERATIONS: dict[str, Callable[..., Exact]] = {
    "negate": operator.neg,
    "/": Fraction,
    "^": _power,
    "==": _same,
    "!=": lambda a, b: not _same(a, b),
    "<": lambda a, b: a < b and not _same(a, b),
    "<=": lambda a, b: a < b or _same(a, b),
    "not": operator.not_,
    "abs": abs,
    "exp": _exp,
    "expm1": lambda number: _exp(number) - 1,
    "log": lambda number: Fraction(_DECIMALS.ln(_decimal(number))),
    "logistic": _logistic,
}
