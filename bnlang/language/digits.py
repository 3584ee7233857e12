"""Numbers as the shortest text that reads back to the same float."""

import numpy as np

from bnlang.model.arrays import Floats


def spell_number(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0").replace("e-0", "e-")


def spell_rows(values: Floats) -> list[list[str]]:
    """The rows along the last axis. Real tables repeat their numbers, so each is spelt once."""
    distinct, positions = np.unique(values.ravel(), return_inverse=True)
    spelt = np.array([spell_number(number) for number in distinct.tolist()], object)
    rows: list[list[str]] = spelt[positions].reshape(-1, values.shape[-1]).tolist()
    return rows
