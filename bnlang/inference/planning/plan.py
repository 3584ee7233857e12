"""A tree of pairwise contractions, built from an elimination order and shapes alone."""

import heapq
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.model.arrays import Ints

Scope = tuple[int, ...]

# One pass of Python over a factor, as in planning it, takes about as long as this many products.
PRODUCTS_PER_FACTOR = 30_000
_PARTNERS_TRIED = 6


class Step(NamedTuple):
    """result[batch, rows, columns] = sum over `summed` of left[batch, rows, summed] * right[batch, summed, columns]

    `shape` counts the combinations of each of those four groups of variables.
    """

    left: int
    right: int
    batch: Scope
    rows: Scope
    summed: Scope
    columns: Scope
    shape: tuple[int, int, int, int]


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
        return math.prod(step.shape)

    def cells(self, scope: Scope, states: Mapping[int, Ints], shape: int | tuple[int, ...]) -> Ints:
        """The flat index in a table over `scope`, for arrays of its variables' states that broadcast to `shape`."""
        index = np.zeros(shape, np.intp)
        for variable in scope:
            index *= self.sizes[variable]
            index += states[variable]
        return index

    def _merge_holders(self, variable: int, holders: dict[int, set[int]]) -> None:
        """Take the smallest tensor, and the partner among the next smallest that makes the smallest product."""
        pending = sorted([(self.entries[tensor], tensor) for tensor in holders[variable]])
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
        batch: Scope = ()
        rows: Scope = ()
        summed: Scope = ()
        columns: Scope = ()
        batches = sums = 1
        result = len(self.scopes)
        for variable in self.scopes[right]:
            held = holders[variable]
            if left not in held:
                columns += (variable,)
                held.remove(right)
                held.add(result)
        for variable in self.scopes[left]:
            held = holders[variable]
            held.remove(left)
            if right not in held:
                rows += (variable,)
            elif len(held) > 1:
                batch += (variable,)
                batches *= self.sizes[variable]
                held.remove(right)
            else:
                summed += (variable,)
                sums *= self.sizes[variable]
                held.clear()
                continue
            held.add(result)
        height, width = self.entries[left] // (batches * sums), self.entries[right] // (batches * sums)
        self.steps.append(Step(left, right, batch, rows, summed, columns, (batches, height, sums, width)))
        self.scopes.append(batch + rows + columns)
        self.entries.append(batches * height * width)
