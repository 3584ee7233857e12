"""The order in which each noisy-OR or noisy-MAX chains its parents. It decides how narrow a plan can be."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence

from bnlang.inference.planning.plan import Scope

# Rescoring all the parents of a wider chain at each step would take quadratic time, for no gain.
_NEAR = 20


def chain_orders(noisy: Sequence[Scope], others: Sequence[Scope], known: Collection[int]) -> list[list[int]]:
    """Each gate's parents, in one common ranking, so that the chains run side by side. `others` are other factors.

    Parents that are linked among themselves keep their declared order, which tends to follow those links.
    """
    children: dict[int, list[int]] = defaultdict(list)
    for child, parents in enumerate(noisy):
        for parent in parents:
            if parent not in known:
                children[parent].append(child)
    linked = {v for scope in others if sum(u not in known for u in scope) > 1 for v in scope} if noisy else set()
    rank = {} if 2 * len(linked & children.keys()) > len(children) else _few_open_at_once(noisy, children)
    return [sorted(parents, key=lambda parent: (rank.get(parent, -1), parent)) for parents in noisy]


def _few_open_at_once(noisy: Sequence[Scope], children: dict[int, list[int]]) -> dict[int, int]:
    """A chain is open from its first shared parent to its last. Greedily place the parent that opens fewest."""
    shared = {parent: own for parent, own in children.items() if len(own) > 1}
    waiting = [{parent for parent in parents if parent in shared} for parents in noisy]
    is_open = [False] * len(noisy)

    def score(parent: int) -> float:
        return sum((not is_open[child]) - 1 / len(waiting[child]) for child in shared[parent])

    rank: dict[int, int] = {}
    pending = sorted((score(parent), parent) for parent in shared)
    while pending:
        _, parent = heapq.heappop(pending)
        if parent not in rank:
            rank[parent] = len(rank)
            for child in shared[parent]:
                waiting[child].remove(parent)
                is_open[child] = True
            for other in set().union(*(waiting[child] for child in shared[parent] if len(waiting[child]) <= _NEAR)):
                heapq.heappush(pending, (score(other), other))
    return rank
