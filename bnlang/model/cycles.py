"""Finds the cycles that would keep a graph from being a network, and spells them out."""

import graphlib
from collections.abc import Callable, Iterator, Mapping, Sequence

from bnlang.base.errors import Problem
from bnlang.base.source import Span


def has_parents_first(parents: Mapping[str, Sequence[str]]) -> bool:
    """Most models are written so, which rules out a cycle at a glance."""
    earlier: set[str] = set()
    for name, own in parents.items():
        if not earlier.issuperset(own):
            return False
        earlier.add(name)
    return True


def cycles(parents: Mapping[str, Sequence[str]], span_of: Callable[[str], Span | None]) -> list[Problem]:
    """A problem that spells out a cycle, for each tangle of variables that depend on each other."""
    if has_parents_first(parents):
        return []
    try:
        graphlib.TopologicalSorter(parents).prepare()
    except graphlib.CycleError:
        return list(_tangles(parents, span_of))
    return []


def _tangles(parents: Mapping[str, Sequence[str]], span_of: Callable[[str], Span | None]) -> Iterator[Problem]:
    import networkx

    graph = networkx.DiGraph([(parent, name) for name in parents for parent in parents[name]])
    position = {name: index for index, name in enumerate(parents)}
    for tangle in networkx.strongly_connected_components(graph):
        first = min(tangle, key=lambda name: position.get(name, 0))
        if len(tangle) > 1 or graph.has_edge(first, first):
            last = next(parent for parent in parents[first] if parent in tangle)
            ring = [*networkx.shortest_path(graph, first, last), first]
            spelt = " -> ".join(ring if len(ring) <= 24 else [*ring[:12], "...", *ring[-11:]])
            hint = "a variable cannot be its own ancestor: remove one of these links"
            yield Problem(f"{first} depends on itself through the cycle {spelt}", span_of(first), hint)
