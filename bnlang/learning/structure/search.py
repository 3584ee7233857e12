"""The graph with the best score: anneal an order, grow the candidates around what it chose, and go round again."""

import graphlib

import numpy as np

from bnlang.base.progress import task
from bnlang.learning.structure.candidates import LEAST_GAIN, Candidates
from bnlang.learning.structure.cells import Graph
from bnlang.learning.structure.links import Links
from bnlang.learning.structure.orders import anneal, best_sets
from bnlang.learning.structure.packed import Packed, parents_in
from bnlang.learning.structure.scores import Scores
from bnlang.model.arrays import Floats, Ints

_MOST_RESTARTS = 12
_MOST_IDLE_RESTARTS = 3
_SWEEPS = 100
_COLDEST = 0.3
# Scores grow with the rows, and so do the ridges between good orders. Restarts take these heats for each row in turn.
_HEATS = 0.05, 0.2, 0.01
_SWAPS_FOLLOWED = 5
_NO_HEAT = 1e-3
_LOCAL_HEAT = 0.1
_LOCAL_SWEEPS = 6
_NEIGHBOURHOOD = 5, 25
_MOST_NEIGHBOURHOODS = 250
_TRIALS_BETWEEN_SHUFFLES = 8
# A trial that loses less than this for each row may lack only a candidate.
_NEAR_MISS = 0.02
_STEPS_BETWEEN_RETURNS = 10_000_000


def search(
    scores: Scores, links: Links, restarts: int | None, generator: np.random.Generator, start: Graph | None
) -> Graph:
    """Each restart heats and cools the best order so far, as a whole and then in parts.

    With no number of `restarts`, they go on while they gain. The result scores at least as well as `start`.
    """
    candidates, rows = Candidates(scores, links), scores.cells.rows
    best, idle = _first_guess(candidates, links, start), 0
    with task("Searching orders", restarts) as searching:
        for restart in range(restarts or _MOST_RESTARTS):
            to_beat = candidates.total(best) + LEAST_GAIN
            graph = _cooled(candidates, best, _HEATS[restart % len(_HEATS)] * rows, generator)
            best = _mended(candidates, max(best, graph, key=candidates.total), rows, generator)
            searching.update(restart + 1)
            idle = 0 if candidates.total(best) > to_beat else idle + 1
            if restarts is None and idle == _MOST_IDLE_RESTARTS:
                break
    return _settled(candidates, best, generator)


def _first_guess(candidates: Candidates, links: Links, start: Graph | None) -> Graph:
    """`start`, or else the best graph for the columns' order: people tend to put causes to the left of effects."""
    graph = start or links.required
    with task("Scoring parents", len(graph)) as scoring:
        for child in range(len(graph)):
            candidates.seed(child)
            scoring.update(child)
    candidates.grow_around(enumerate(graph))
    if start or any(parent > child for child, parents in enumerate(graph) for parent in parents):
        return graph
    while True:
        packed = candidates.packed()
        graph = parents_in(packed, best_sets(packed, np.linspace(0, 1, len(graph))))
        if not candidates.grow_around(enumerate(graph)):
            return graph


def _cooled(candidates: Candidates, start: Graph, heat: float, generator: np.random.Generator) -> Graph:
    packed, places = candidates.packed(), _places_of(start)
    for stage in np.array_split(_cooling(heat, _SWEEPS), 3):
        graph = parents_in(packed, _annealed(packed, places, stage, generator))
        candidates.grow_around(enumerate(graph))
    return graph


def _mended(candidates: Candidates, graph: Graph, rows: int, generator: np.random.Generator) -> Graph:
    """Melt and cool one neighbourhood at a time. In a large graph, no cooling of the whole gets every part right."""
    packed, places, neighbours = candidates.packed(), _places_of(graph), _neighbours(graph)
    temperatures, is_met = _cooling(_LOCAL_HEAT * rows, _LOCAL_SWEEPS), np.zeros(len(packed.child), bool)
    for turn, centre in enumerate(generator.permutation(len(graph))[:_MOST_NEIGHBOURHOODS].tolist()):
        if turn % _TRIALS_BETWEEN_SHUFFLES == 0:  # Among the orders that are as good, some open other doors.
            chosen = _annealed(packed, places, np.array([_NO_HEAT]), generator)
        movers = _around(centre, neighbours, int(generator.integers(*_NEIGHBOURHOOD)))
        trial, found = places.copy(), chosen.copy()
        anneal(packed, trial, found, movers, temperatures, generator.random((_LOCAL_SWEEPS, len(movers))))
        gain = (packed.score[found] - packed.score[chosen]).sum()
        if gain > -_NEAR_MISS * rows:
            is_met[found] = True
        if gain >= 0:
            places, chosen = trial, found
    is_met[chosen] = True
    met = np.flatnonzero(is_met)
    candidates.grow_around(zip(packed.child[met].tolist(), parents_in(packed, met), strict=True))
    return parents_in(packed, chosen)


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
        if len(near) < size:
            near += [other for other in neighbours[variable] if other not in near]
    return np.array(near[:size])


def _settled(candidates: Candidates, graph: Graph, generator: np.random.Generator) -> Graph:
    """Take every gain that needs no heat."""
    while True:
        packed = candidates.packed()
        better = parents_in(packed, _annealed(packed, _places_of(graph), np.full(5, _NO_HEAT), generator))
        if candidates.total(better) > candidates.total(graph) + LEAST_GAIN:
            graph = better
        if not candidates.grow_around(enumerate(graph), _SWAPS_FOLLOWED):
            return graph


def _cooling(heat: float, sweeps: int) -> Floats:
    return np.geomspace(max(heat, 2), _COLDEST, sweeps)


def _annealed(packed: Packed, places: Floats, temperatures: Floats, generator: np.random.Generator) -> Ints:
    """Move every variable once at each temperature, changing `places`. Returns the set that each then has."""
    chosen, everyone = best_sets(packed, places), np.arange(len(places))
    at_once = 1 + _STEPS_BETWEEN_RETURNS // packed.members.size
    for first in range(0, len(temperatures), at_once):
        some = temperatures[first : first + at_once]
        anneal(packed, places, chosen, everyone, some, generator.random((len(some), len(places))))
    return chosen


def _places_of(graph: Graph) -> Floats:
    order = list(graphlib.TopologicalSorter(dict(enumerate(graph))).static_order())
    return (np.argsort(order) + 0.5) / len(order)
