"""Whether any states of the parents really lead to a faulty cell of a grid.

Stages that read the same parents are not independent: in `max(X) - min(X)`, the first is never the smaller. So the
stages are joined as relations, and parents and stages are eliminated from them one at a time.
"""

import heapq
import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from bnlang.base.limits import MOST_FORMULA_CELLS
from bnlang.model.arrays import Ints, Mask
from bnlang.model.distributions.cases import Pattern
from bnlang.model.distributions.staged import Stage


class TooManyCases(Exception):
    """The question is too large to settle."""


class _Relation(NamedTuple):
    """The combinations of states that can occur together: a row for each, with a column for each slot."""

    slots: tuple[int, ...]
    rows: Ints

    def columns(self, slots: Sequence[int]) -> Ints:
        return self.rows[:, [self.slots.index(slot) for slot in slots]]


def reachable_cell(
    inputs: tuple[int, ...], faulty: Mask, allowed: Pattern, stages: Mapping[int, Stage]
) -> tuple[int, ...] | None:
    """The states of `inputs` at a faulty cell that can occur while the slots in `allowed` keep to their states."""
    relations = [_Relation((slot,), np.array(sorted(states))[:, None]) for slot, states in allowed.items()]
    needed = {*inputs, *allowed}
    for slot in sorted(stages):
        if slot in needed:
            reads, function = stages[slot]
            needed.update(reads)
            cells = np.argwhere(np.ones(function.outcome.shape, bool))
            relations.append(_Relation((*reads, slot), np.column_stack([cells, function.outcome.ravel()])))
    target, *relations = _pruned([_Relation(inputs, np.argwhere(faulty)), *relations])
    if not all(len(relation.rows) for relation in (target, *relations)):
        return None
    found = reduce(_joined, _eliminated(relations, needed - set(inputs)), target)
    return tuple(found.columns(inputs)[0].tolist()) if len(found.rows) else None


def _pruned(relations: list[_Relation]) -> list[_Relation]:
    """Drop the rows with a state that another relation rules out, sweeping down the stages and back up.

    A sum of 0 fixes every part of that sum, so this alone settles most guards, such as `if any(X) then 1 / sum(X)`.
    """
    states: dict[int, Ints] = {}
    for at in (*range(len(relations)), *reversed(range(len(relations)))):
        slots, rows = relations[at]
        for column, slot in enumerate(slots):
            if slot in states:
                rows = rows[np.isin(rows[:, column], states[slot])]
        states |= {slot: np.flatnonzero(np.bincount(rows[:, column])) for column, slot in enumerate(slots)}
        relations[at] = _Relation(slots, rows)
    return relations


def _eliminated(relations: list[_Relation], slots: set[int]) -> list[_Relation]:
    """The relations without these slots, taking first whichever slot has the fewest neighbouring combinations."""
    live = dict(enumerate(relations))
    holders: dict[int, set[int]] = {}
    sizes: dict[int, int] = {}
    for number, relation in live.items():
        for slot, highest in zip(relation.slots, relation.rows.max(axis=0).tolist(), strict=True):
            holders.setdefault(slot, set()).add(number)
            sizes[slot] = max(sizes.get(slot, 2), highest + 1)

    def cost(slot: int) -> int:
        return math.prod(sizes[other] for other in {s for number in holders[slot] for s in live[number].slots})

    queue = sorted((cost(slot), slot) for slot in slots)
    while queue:
        queued_cost, slot = heapq.heappop(queue)
        if cost(slot) > queued_cost:
            heapq.heappush(queue, (cost(slot), slot))
            continue
        numbers = holders.pop(slot)
        whole = reduce(_joined, sorted(map(live.pop, numbers), key=lambda relation: len(relation.rows)))
        kept = tuple(other for other in whole.slots if other != slot)
        rows = whole.columns(kept)
        live[min(numbers)] = _Relation(kept, rows[np.unique(_keys(rows), return_index=True)[1]])
        for other in kept:
            holders[other] = holders[other] - numbers | {min(numbers)}
    return list(live.values())


def _keys(rows: Ints) -> Ints:
    """One number for each row, equal where the rows are."""
    sizes = (rows.max(axis=0, initial=0) + 1).tolist()
    if math.prod(sizes) >= 2**62:
        raise TooManyCases
    return np.asarray(rows @ np.cumprod([1, *sizes])[:-1])


def _joined(left: _Relation, right: _Relation) -> _Relation:
    shared = [slot for slot in left.slots if slot in right.slots]
    added = [slot for slot in right.slots if slot not in shared]
    left_keys, right_keys = np.split(_keys(np.vstack([left.columns(shared), right.columns(shared)])), [len(left.rows)])
    order = np.argsort(right_keys)
    first = np.searchsorted(right_keys[order], left_keys)
    counts = np.searchsorted(right_keys[order], left_keys, side="right") - first
    if int(counts.sum()) * (len(left.slots) + len(added)) > 2 * MOST_FORMULA_CELLS:
        raise TooManyCases
    matches = order[np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)]
    return _Relation((*left.slots, *added), np.hstack([np.repeat(left.rows, counts, 0), right.columns(added)[matches]]))
