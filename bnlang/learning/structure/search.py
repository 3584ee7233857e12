"""The graph with the best score: anneal an order, grow the candidates around what it chose, and go round again."""

import graphlib

import numpy as np

from bnlang.base.progress import task
from bnlang.learning.structure.candidates import Candidates
from bnlang.learning.structure.cells import Graph, Parents
from bnlang.learning.structure.links import Links
from bnlang.learning.structure.orders import Packed, anneal, best_sets
from bnlang.learning.structure.scores import Scores
from bnlang.model.arrays import Floats, Ints

_SWEEPS = 200
_COLDEST = 0.3
# Scores grow with the rows, and so do the ridges between good orders. Starts take these heats for each row in turn.
_HEATS = 0.05, 0.005, 0.02, 0.001
_SWAPS_FOLLOWED = 5
_NO_HEAT = 1e-3
_LOCAL_HEAT = 0.1
_LOCAL_SWEEPS = 12
_NEIGHBOURHOOD = 5, 25
_MOST_NEIGHBOURHOODS = 250
# A trial that loses less than this for each row may lack only a candidate.
_NEAR_MISS = 0.02
_STEPS_BETWEEN_RETURNS = 10_000_000
_MOST_STEPS = 200_000_000


def search(scores: Scores, links: Links, restarts: int, generator: np.random.Generator, start: Graph | None) -> Graph:
    """Each restart heats and cools the best order so far, as a whole and then in parts.

    The result scores at least as well as `start`."""
    candidates, best = Candidates(scores, links), start or links.required
    with task("Scoring parents", len(best)) as scoring:
        for child in range(len(best)):
            candidates.seed(child)
            scoring.update(child)
    candidates.grow_around(enumerate(best))
    if start is None and all(parent < child for child, parents in enumerate(best) for parent in parents):
        best = _in_column_order(candidates, len(best))
    with task("Searching orders", restarts) as searching:
        for restart in range(restarts):
            hottest = max(_HEATS[restart % len(_HEATS)] * scores.cells.rows, 2)
            graph = _cooled(candidates, best, hottest, generator)
            best = _mended(candidates, max(best, graph, key=candidates.total), scores.cells.rows, generator)
            searching.update(restart + 1)
    return _settled(candidates, best, generator)


def _in_column_order(candidates: Candidates, count: int) -> Graph:
    """A good first guess, since people tend to put causes to the left of their effects."""
    while True:
        packed, sets = candidates.packed()
        graph = [sets[number] for number in best_sets(packed, np.arange(count))]
        if not candidates.grow_around(enumerate(graph)):
            return graph


def _cooled(candidates: Candidates, start: Graph, hottest: float, generator: np.random.Generator) -> Graph:
    packed, sets = candidates.packed()
    sweeps = int(np.clip(_MOST_STEPS // _steps_in_a_sweep(packed), 10, _SWEEPS))
    order, temperatures = _order_of(start), np.geomspace(hottest, _COLDEST, sweeps)
    for stage in np.array_split(temperatures, 3):
        graph = _annealed(packed, sets, order, stage, generator)
        candidates.grow_around(enumerate(graph))
    return graph


def _mended(candidates: Candidates, graph: Graph, rows: int, generator: np.random.Generator) -> Graph:
    """Melt and cool one neighbourhood at a time. In a large graph, no cooling of the whole gets every part right."""
    packed, sets = candidates.packed()
    order, everyone, neighbours = _order_of(graph), np.arange(len(graph)), _neighbours(graph)
    temperatures = np.geomspace(max(_LOCAL_HEAT * rows, 2), _COLDEST, _LOCAL_SWEEPS)
    met: set[int] = set()
    for centre in generator.permutation(len(graph))[:_MOST_NEIGHBOURHOODS].tolist():
        chosen = anneal(packed, order, everyone, np.array([_NO_HEAT]), generator.random((1, len(graph))))
        movers, trial = _around(centre, neighbours, int(generator.integers(*_NEIGHBOURHOOD))), order.copy()
        found = anneal(packed, trial, movers, temperatures, generator.random((_LOCAL_SWEEPS, len(movers))))
        gain = packed.score[found].sum() - packed.score[chosen].sum()
        if gain > -_NEAR_MISS * rows:
            met.update(found[found != chosen].tolist())
        if gain >= 0:
            order, chosen = trial, found
    graph = [sets[number] for number in chosen]
    candidates.grow_around([*enumerate(graph), *((int(packed.child[number]), sets[number]) for number in sorted(met))])
    return graph


def _neighbours(graph: Graph) -> list[list[int]]:
    neighbours = [list(parents) for parents in graph]
    for child, parents in enumerate(graph):
        for parent in parents:
            neighbours[parent].append(child)
    return neighbours


def _around(centre: int, neighbours: list[list[int]], size: int) -> Ints:
    """The variables nearest to the centre."""
    near = [centre]
    for variable in near:
        near += [other for other in neighbours[variable] if other not in near][: size - len(near)]
    return np.array(near)


def _settled(candidates: Candidates, graph: Graph, generator: np.random.Generator) -> Graph:
    """Take every gain that needs no heat."""
    while True:
        better = _annealed(*candidates.packed(), _order_of(graph), np.full(5, _NO_HEAT), generator)
        graph = max(graph, better, key=candidates.total)
        if not candidates.grow_around(enumerate(graph), _SWAPS_FOLLOWED):
            return graph


def _annealed(
    packed: Packed, sets: list[Parents], order: Ints, temperatures: Floats, generator: np.random.Generator
) -> Graph:
    at_once = 1 + _STEPS_BETWEEN_RETURNS // _steps_in_a_sweep(packed)
    for first in range(0, len(temperatures), at_once):
        some = temperatures[first : first + at_once]
        chosen = anneal(packed, order, np.arange(len(order)), some, generator.random((len(some), len(order))))
    return [sets[number] for number in chosen]


def _steps_in_a_sweep(packed: Packed) -> int:
    return len(packed.first_set) ** 2 + len(packed.members)


def _order_of(graph: Graph) -> Ints:
    return np.array(list(graphlib.TopologicalSorter(dict(enumerate(graph))).static_order()))
