"""Array types, and read-only arrays for immutable models."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

_Array = TypeVar("_Array", bound=NDArray[Any])


def frozen(array: _Array) -> _Array:
    array.setflags(write=False)
    return array


def logs_of(values: Floats) -> Floats:
    """Natural logarithms, with minus infinity for 0."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def draw_columns(weights: Floats, uniforms: Floats) -> Ints:
    """For each number in [0, 1), an index along the last axis, in proportion to the weights. Never one of weight 0."""
    running = weights.cumsum(axis=-1)
    passed: Ints = np.add.reduce(running[..., :-1] <= (uniforms * running[..., -1])[..., None], axis=-1, dtype=np.intp)
    return passed
