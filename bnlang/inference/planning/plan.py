"""A tree of pairwise contractions, built from an elimination order and shapes alone."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

Scope = tuple[int, ...]

_PARTNERS_TRIED = 6


class Step(NamedTuple):
    """result[batch, rows, columns] = sum over `summed` of left[batch, rows, summed] * right[batch, summed, columns]"""

    left: int
    right: int
    batch: Scope
    rows: Scope
    summed: Scope
    columns: Scope


class Plan:
    """Tensors are numbered: the leaves, then one for each step. Each feeds one step, or is a scalar root.

    Every variable must stand in at least two leaves, so that it is summed where its last two tensors meet.
    """

    def __init__(self, leaves: Sequence[Scope], sizes: Sequence[int], order: Sequence[int]) -> None:
        self.sizes = sizes
        self.leaves = len(leaves)
        self.scopes = list(leaves)
        self.entries = [self.count(scope) for scope in leaves]
        self.steps: list[Step] = []
        holders: dict[int, set[int]] = {variable: set() for variable in order}
        for leaf, scope in enumerate(leaves):
            for variable in scope:
                holders[variable].add(leaf)
        for variable in order:
            self._merge_holders(variable, holders)
        self.roots = [tensor for tensor, scope in enumerate(self.scopes) if not scope]

    def count(self, scope: Scope) -> int:
        return math.prod(map(self.sizes.__getitem__, scope))

    def products(self, step: Step) -> int:
        return self.entries[step.left] * self.count(step.columns)

    def _merge_holders(self, variable: int, holders: dict[int, set[int]]) -> None:
        """Take the smallest tensor, and the partner among the next smallest that makes the smallest product."""
        pending = sorted((self.entries[tensor], tensor) for tensor in holders[variable])
        while len(pending) > 1:
            _, smallest = heapq.heappop(pending)
            partner = heapq.heappop(pending)
            if pending and not set(self.scopes[partner[1]]).issuperset(self.scopes[smallest]):
                tried = [partner, *(heapq.heappop(pending) for _ in range(min(_PARTNERS_TRIED, len(pending))))]
                partner = min(tried, key=lambda other: self.count((*{*self.scopes[smallest], *self.scopes[other[1]]},)))
                for other in tried:
                    if other is not partner:
                        heapq.heappush(pending, other)
            self._contract(partner[1], smallest, holders)
            heapq.heappush(pending, (self.entries[-1], len(self.scopes) - 1))

    def _contract(self, left: int, right: int, holders: dict[int, set[int]]) -> None:
        # Axes keep the order of the larger operand, which makes its rearrangement cheap or needless.
        batch, rows, summed, columns = [], [], [], []
        result = len(self.scopes)
        for variable in self.scopes[right]:
            if left not in holders[variable]:
                columns.append(variable)
        for variable in self.scopes[left]:
            if right not in holders[variable]:
                rows.append(variable)
            elif len(holders[variable]) > 2:
                batch.append(variable)
            else:
                summed.append(variable)
                holders[variable].clear()
        scope = (*batch, *rows, *columns)
        for variable in scope:
            held = holders[variable]
            held.discard(left)
            held.discard(right)
            held.add(result)
        self.steps.append(Step(left, right, tuple(batch), tuple(rows), tuple(summed), tuple(columns)))
        self.scopes.append(scope)
        self.entries.append(self.count(scope))
