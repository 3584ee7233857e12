"""Numbers as the shortest text that reads back to the same float."""

import math

import numpy as np

from bnlang.model.arrays import Floats


def spell_number(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0").replace("e-0", "e-")


def rounded(number: float, tolerance: float) -> float:
    """The number with only the decimals that keep it within the tolerance. A tolerance of 0 keeps them all."""
    return round(number, -math.floor(math.log10(tolerance))) if 0 < tolerance < math.inf else number


def spell_within(number: float, tolerance: float) -> str:
    return spell_number(rounded(number, tolerance))


def spell_rows(values: Floats) -> list[list[str]]:
    """The rows along the last axis. Real tables repeat their numbers, so each is spelt once."""
    distinct, positions = np.unique(values.ravel(), return_inverse=True)
    spelt = np.array([spell_number(number) for number in distinct.tolist()], object)
    rows: list[list[str]] = spelt[positions].reshape(-1, values.shape[-1]).tolist()
    return rows
