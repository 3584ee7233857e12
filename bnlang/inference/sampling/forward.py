"""Ancestral sampling: each variable is drawn given the draws of its parents."""

import graphlib
from collections.abc import Collection, Iterable

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.inference.numbered import Numbered
from bnlang.model.arrays import Ints


@collector_paused()
def parents_first(model: Numbered, variables: Collection[int]) -> list[int]:
    links = {variable: [p for p in model.parents[variable] if p in variables] for variable in sorted(variables)}
    return list(graphlib.TopologicalSorter(links).static_order())


def draw_forward(
    model: Numbered, order: Iterable[int], states: dict[int, Ints], count: int, rng: np.random.Generator
) -> None:
    """Adds `count` states of each variable to `states`, which must hold its parents' by then."""
    for variable in order:
        parents = [states[parent] for parent in model.parents[variable]]
        states[variable] = model.distributions[variable].draw(parents, count, rng)
