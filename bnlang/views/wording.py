"""Numbers and names as every view spells them. Only the impossible reads as 0, and only the certain as 1."""

import math
import re
from collections.abc import Mapping
from operator import countOf

from bnlang.base.errors import listing
from bnlang.model.variable import Variable

Value = str | float | list[str] | dict[str, float]
"""What was found: a state, a measurement, the states still possible, or their likelihoods."""

# Controls, the marks that reorder text, and what XML cannot hold.
_UNSHOWABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ROUNDING = 1e-12


def one_line(text: str) -> str:
    """A user's text, with nothing left in it that could break a line or steer what shows it."""
    if text.isprintable():
        return text
    return _UNSHOWABLE.sub(lambda match: " " if match[0] in "\t\n" else "\ufffd", text)


def is_certain(chances: Mapping[str, float]) -> bool:
    """Whether one state alone is possible. A chance of 1.0 does not tell, as 1 - 1e-18 rounds to it."""
    return len(chances) - countOf(chances.values(), 0) == 1


def decimal(chance: float, certain: bool) -> str:
    if chance == 0 or certain:
        return f"{chance:.0f}"
    if chance < 0.001:
        return f"{chance:.2e}"
    return ">0.9999" if chance > 0.9999 else f"{chance:.4f}"


def with_error(chance: float, error: float) -> str:
    places = max(4, -math.floor(math.log10(error)))
    return f"{chance:.{places}f} ± {error:.{places}f}"


def percentage(chance: float, certain: bool) -> str:
    if chance == 0 or certain:
        return f"{chance:.0%}"
    if chance < 0.01:
        return f"{chance:.1e}" if chance < 0.0001 else f"{100 * chance:#.2g}%"
    return ">99.9%" if chance > 0.999 else f"{chance:.1%}"


def from_log(log: float) -> str:
    """exp(log) to four digits, even where a float cannot hold it."""
    if -1e-4 < log < -1e-14:
        return ">0.9999"
    if abs(log) < 700:
        return f"{math.exp(log):.4g}"
    exponent, fraction = divmod(log / math.log(10), 1)
    digits, carry = f"{10**fraction:.3e}".split("e")
    return f"{digits}e{int(exponent) + int(carry):+d}"


def mean_and_sd(moments: Mapping[str, float]) -> str:
    return "mean {}, sd {}".format(*_spelt_moments(moments))


def sampling_note(error: float | None) -> str:
    """What follows a mean or a risk, if it was sampled."""
    return f" (standard error up to {error:.2g})" if error and error > _ROUNDING else ""


def give_or_take(moments: Mapping[str, float]) -> str:
    """For a real variable: the mean ± the standard deviation."""
    return " ± ".join(_spelt_moments(moments))


def _spelt_moments(moments: Mapping[str, float]) -> tuple[str, str]:
    mean, sd = moments["mean"], moments["sd"]
    if abs(mean) < sd * 1e-12:
        mean = 0  # What is left of a symmetric sum is rounding.
    # A mean of 2024.3 with an sd of 0.5 needs more than four digits.
    extra = math.log10(max(abs(mean) / sd, 1)) if 0 < sd < math.inf else 8
    return f"{mean:.{4 + int(min(extra, 12))}g}", f"{sd:.{4 if sd < 1e4 else 6}g}"


def risk(expected_loss: float) -> str:
    return f"{expected_loss:,.0f}" if 1e5 <= abs(expected_loss) < 1e15 else f"{expected_loss:.5g}"


def evidence_caption(given: Mapping[str, Value]) -> str:
    """Measurements have a density, which may pass 1."""
    return "Density of evidence" if any(isinstance(value, float) for value in given.values()) else "P(evidence)"


def finding(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float | int):
        return f"{value:.15g}"
    if isinstance(value, list):
        return " or ".join(value)
    return f"({listing([f'{state}: {likelihood:.4g}' for state, likelihood in value.items()], 6)})"


def assignments(values: Mapping[str, Value], most: int = 12) -> str:
    return one_line(listing([f"{name} = {finding(value)}" for name, value in values.items()], most))


def cause_states(cause: Variable, indices: tuple[int, ...]) -> list[str]:
    """The states in which a noisy-OR's cause acts. For a bool that acts when true, they go without saying."""
    return [] if cause.domain.is_bool and indices == (0,) else [cause.states[index] for index in indices]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
