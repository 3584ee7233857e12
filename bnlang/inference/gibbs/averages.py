"""The standard error of an average over a sampled table, such as a mean or an expected loss."""

from typing import NamedTuple

import numpy as np

from bnlang.model.arrays import Floats


class AverageError(NamedTuple):
    """`at_most` holds however the cells' errors go together, and is exact for two. `usual` takes them as unrelated."""

    at_most: Floats
    usual: Floats


def error_of_average(values: Floats, chances: Floats, errors: Floats) -> AverageError:
    """For `values @ chances`, where `values` is [average, cell] and each chance has its standard error."""
    shifts = np.abs(values - (values @ chances)[:, None]) * errors
    return AverageError(shifts.sum(axis=1), np.hypot.reduce(shifts, axis=1))
