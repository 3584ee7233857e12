"""The rule for a row of probabilities, shared by the language and every imported format."""

from collections.abc import Callable

import numpy as np

from bnlang.base.errors import Error, Problem
from bnlang.base.limits import MOST_PROBLEMS_SHOWN
from bnlang.base.source import Span
from bnlang.model.arrays import Floats

WRITTEN_TOLERANCE = 1e-4
IMPORTED_TOLERANCE = 0.01


def normalised(rows: Floats, tolerance: float, locate: Callable[[int], tuple[str, Span | None]]) -> Floats:
    """The rows (along the last axis), each divided by its sum.

    `locate` takes the flat number of a bad row and gives its description, as in "of Wet when Rain = true", and place.
    """
    flat = rows.reshape(-1, rows.shape[-1])
    with np.errstate(over="ignore", invalid="ignore"):
        sums = flat.sum(axis=1)
    # The slack lets a sum that is exactly at the tolerance in decimal pass in binary.
    off = np.abs(sums - 1)
    if not (off.max() <= tolerance + 1e-12 and flat.min() >= 0):
        problems = []
        for row in np.flatnonzero(~(off <= tolerance + 1e-12) | (flat < 0).any(axis=1))[:MOST_PROBLEMS_SHOWN]:
            what, span = locate(int(row))
            outside = flat[row][~((flat[row] >= 0) & (flat[row] <= 1 + tolerance))]
            if outside.size:
                problems.append(Problem(f"a probability {what} is {outside[0]:.10g}, outside 0 to 1", span))
            else:
                problems.append(Problem(f"the probabilities {what} sum to {sums[row]:.10g}, not 1", span))
        raise Error(*problems)
    # Rows that are off by rounding alone stay as written, so that writing and reading changes no digit.
    sums[off <= rows.shape[-1] * np.finfo(np.float64).eps] = 1
    return np.reshape(flat / sums[:, None], rows.shape)
