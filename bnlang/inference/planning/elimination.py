"""Greedy variable elimination on a graph, with fill-in scores kept up to date edge by edge."""

import copy
import heapq
import math
from collections.abc import Iterable, Mapping, Sequence


class Elimination:
    """A graph part-way through elimination. `cost` sums the sizes of the cliques so far.

    A variable's fill is the sum of weight * weight over the pairs of its neighbours that are not yet joined.
    """

    def __init__(self, scopes: Iterable[Sequence[int]], sizes: Sequence[int], weights: Sequence[int]) -> None:
        self.sizes = sizes
        self.weights = weights
        self.order: list[int] = []
        self.cost = 0
        self.work = 0
        self.neighbours: dict[int, set[int]] = {}
        self._fill = [0] * len(sizes)
        self._around = [0] * len(sizes)
        self._log_clique = [math.log2(size) for size in sizes]
        self._log_size = list(self._log_clique)
        for scope in scopes:
            for variable in scope:
                self.neighbours.setdefault(variable, set())
            self._join_all(set(scope), set())

    def copy(self) -> "Elimination":
        twin = copy.copy(self)
        twin.neighbours = {variable: set(others) for variable, others in self.neighbours.items()}
        twin.order, twin._fill, twin._around = list(self.order), list(self._fill), list(self._around)
        twin._log_clique = list(self._log_clique)
        twin.work = len(self.neighbours)
        return twin

    def remove_simplicial(self, candidates: Iterable[int]) -> None:
        """Eliminate what adds no edge. No order can do better on these, so a search need not vary them."""
        allowed = set(candidates)
        pending = [(self._log_clique[v], v) for v in allowed if not self._fill[v]]
        heapq.heapify(pending)
        while pending:
            _, variable = heapq.heappop(pending)
            if variable in self.neighbours:
                for other in self._eliminate(variable):
                    if not self._fill[other] and other in allowed:
                        heapq.heappush(pending, (self._log_clique[other], other))

    def remove_greedily(self, bias: Mapping[int, float], size_weight: float, most_cost: float) -> bool:
        """Eliminate the variables of `bias`, lowest score first. Gives up, with False, once past `most_cost`."""
        fill, log_clique, log2 = self._fill, self._log_clique, math.log2

        def score(v: int) -> float:
            return (log2(fill[v]) + bias[v] if fill[v] else -1000.0) + size_weight * log_clique[v]

        scores = {variable: score(variable) for variable in bias}
        pending = [(value, variable) for variable, value in scores.items()]
        heapq.heapify(pending)
        while scores:
            value, variable = heapq.heappop(pending)
            if scores.get(variable) != value:
                continue
            del scores[variable]
            if self.cost + 2 ** min(log_clique[variable], 1000) > most_cost:
                return False
            touched = self._eliminate(variable)
            self.work += len(touched) + 2
            for other in touched:
                if other in scores:
                    scores[other] = value = score(other)
                    heapq.heappush(pending, (value, other))
        return True

    def _eliminate(self, variable: int) -> set[int]:
        """Returns the variables whose scores changed."""
        others = self.neighbours[variable]
        touched = set(others)
        if self._fill[variable]:
            self._join_all(others, touched)
            touched.discard(variable)
        del self.neighbours[variable]
        weight, around, log_size = self.weights[variable], self._around, self._log_size[variable]
        clique = self.sizes[variable]
        for other in others:
            clique *= self.sizes[other]
            self.neighbours[other].remove(variable)
            around[other] -= weight
            self._fill[other] -= weight * (around[other] - around[variable] + self.weights[other])
            self._log_clique[other] -= log_size
        self.cost += clique
        self.order.append(variable)
        return touched

    def _join_all(self, group: set[int], touched: set[int]) -> None:
        neighbours, weights, fill, around = self.neighbours, self.weights, self._fill, self._around
        for first in group:
            for second in group - neighbours[first]:
                if second == first:
                    continue
                common = neighbours[first] & neighbours[second]
                pair, shared = weights[first] * weights[second], 0
                for other in common:
                    fill[other] -= pair
                    shared += weights[other]
                touched |= common
                self.work += 1 + len(common) // 8
                for one, two in ((first, second), (second, first)):
                    fill[one] += weights[two] * (around[one] - shared)
                    around[one] += weights[two]
                    neighbours[one].add(two)
                    self._log_clique[one] += self._log_size[two]
