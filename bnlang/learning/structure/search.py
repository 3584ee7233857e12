"""The graph with the best score: anneal an order, grow the candidates around what it chose, and go round again."""

import graphlib

import numpy as np

from bnlang.base.progress import task
from bnlang.learning.structure.candidates import Candidates
from bnlang.learning.structure.cells import Graph, Parents
from bnlang.learning.structure.links import Links
from bnlang.learning.structure.orders import Packed, anneal
from bnlang.learning.structure.scores import Scores
from bnlang.model.arrays import Floats, Ints

_SWEEPS = 400
_COLDEST = 0.3
# Scores grow with the rows, and so do the ridges between good orders. Starts take these heats for each row in turn.
_HEATS = 0.05, 0.005, 0.02, 0.001
_STEPS_BETWEEN_RETURNS = 10_000_000
_MOST_STEPS = 200_000_000


def search(scores: Scores, links: Links, restarts: int, generator: np.random.Generator, start: Graph | None) -> Graph:
    """Each restart heats the best order so far, and cools it. The result scores at least as well as `start`."""
    candidates, best = Candidates(scores, links), start or links.required
    with task("Scoring parents", len(best)) as scoring:
        for child in range(len(best)):
            candidates.seed(child)
            scoring.update(child)
    candidates.grow_around(enumerate(best))
    with task("Searching orders", restarts) as searching:
        for restart in range(restarts):
            hottest = max(_HEATS[restart % len(_HEATS)] * scores.cells.rows, 2)
            graph = _cooled(candidates, best, hottest, generator)
            best = max(best, graph, key=candidates.total)
            searching.update(restart + 1)
    return _settled(candidates, best, generator)


def _cooled(candidates: Candidates, start: Graph, hottest: float, generator: np.random.Generator) -> Graph:
    packed, sets = candidates.packed()
    sweeps = int(np.clip(_MOST_STEPS // _steps_in_a_sweep(packed), 10, _SWEEPS))
    order, temperatures = _order_of(start), np.geomspace(hottest, _COLDEST, sweeps)
    for stage in np.array_split(temperatures, 3):
        graph = _annealed(packed, sets, order, stage, generator)
        candidates.grow_around(enumerate(graph))
    return graph


def _settled(candidates: Candidates, graph: Graph, generator: np.random.Generator) -> Graph:
    """Take every gain that needs no heat."""
    while True:
        better = _annealed(*candidates.packed(), _order_of(graph), np.full(5, 1e-3), generator)
        graph = max(graph, better, key=candidates.total)
        if not candidates.grow_around(enumerate(graph)):
            return graph


def _annealed(
    packed: Packed, sets: list[Parents], order: Ints, temperatures: Floats, generator: np.random.Generator
) -> Graph:
    at_once = 1 + _STEPS_BETWEEN_RETURNS // _steps_in_a_sweep(packed)
    for first in range(0, len(temperatures), at_once):
        some = temperatures[first : first + at_once]
        chosen = anneal(packed, order, some, generator.random((len(some), len(order))))
    return [sets[number] for number in chosen]


def _steps_in_a_sweep(packed: Packed) -> int:
    return len(packed.first_set) ** 2 + len(packed.members)


def _order_of(graph: Graph) -> Ints:
    return np.array(list(graphlib.TopologicalSorter(dict(enumerate(graph))).static_order()))
