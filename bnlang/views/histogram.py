"""A variable with many states, pooled into columns that are wide enough to see."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bnlang.model.arrays import Floats


class Column(NamedTuple):
    """`height` is the chance for each state, since the last column may pool fewer, as a share of the greatest."""

    states: list[str]
    chance: float
    height: float


def histogram(chances: Mapping[str, float], numbers: Floats | None, most_columns: int) -> list[Column]:
    """States that are `numbers` go in rising order."""
    states = list(chances)
    if numbers is not None:
        states = [states[at] for at in np.argsort(numbers)]
    step = math.ceil(len(states) / most_columns)
    pools = [states[start : start + step] for start in range(0, len(states), step)]
    masses = [math.fsum(chances[state] for state in pool) for pool in pools]
    tallest = max(mass / len(pool) for pool, mass in zip(pools, masses, strict=True))
    return [Column(pool, mass, mass / len(pool) / tallest) for pool, mass in zip(pools, masses, strict=True)]
