"""Checks on the options that Python callers pass."""

import numbers
from collections.abc import Sequence

from bnlang.base.errors import did_you_mean, fault, listing


def require_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        hint = did_you_mean(str(value), choices) or f"the choices are {listing(choices)}"
        raise fault(f"there is no {option} '{value}'", hint=hint)


def require_whole_numbers(**values_and_least: tuple[object, int]) -> None:
    """None passes, since it stands for the default."""
    for name, (value, least) in values_and_least.items():
        if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= least):
            raise fault(f"{name} is a whole number from {least} up, not {value!r}")
