"""Turns a plan into a list of its nonzero products, so that running it is one short loop."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.base.compiling import kernel
from bnlang.inference.planning.plan import Plan, Scope
from bnlang.model.arrays import Ints

Records = NDArray[Any]
Slots = NDArray[np.uint32]

# A tensor's entries fill the slots from `start` to `stop`. A step makes them by the products from `first` to `last`.
TENSOR = np.dtype(
    [(name, np.int32) for name in ("start", "stop", "left", "right", "first", "last", "parent", "growth")]
)
RESULT, LEFT, RIGHT = range(3)
NONE = -1


class Program(NamedTuple):
    """Each product is slots[RESULT] += slots[LEFT] * slots[RIGHT]. They are in order of their results."""

    tensors: Records
    products: Slots
    leaves: int

    @property
    def slots(self) -> int:
        return int(self.tensors[-1]["stop"]) if len(self.tensors) else 0


def build_program(plan: Plan, leaf_cells: Sequence[Ints], most_products: float = 2**31 - 1) -> Program | None:
    """`leaf_cells` holds the flat indices of the entries that can be nonzero; each gets a slot, in that order."""
    cells = dict(enumerate(leaf_cells))
    starts = [0, *np.cumsum([len(leaf) for leaf in leaf_cells]).tolist()]
    blocks = [np.empty((0, 3), np.uint32)]
    remaining = int(most_products)
    for tensor, step in enumerate(plan.steps, plan.leaves):
        key = _strides(step.batch + step.summed, plan.sizes)
        place = _strides(plan.scopes[tensor], plan.sizes)
        left = [(plan.sizes[v], key.get(v, 0), place.get(v, 0)) for v in plan.scopes[step.left]]
        right = [(plan.sizes[v], key.get(v, 0), 0 if v in key else place[v]) for v in plan.scopes[step.right]]
        count, products, cells[tensor] = _join(
            _split(cells.pop(step.left), np.array(left)),
            _split(cells.pop(step.right), np.array(right)),
            plan.count(step.batch + step.summed),
            plan.entries[tensor],
            (starts[tensor], starts[step.left], starts[step.right]),
            remaining,
        )
        remaining -= count
        if remaining < 0:
            return None
        blocks.append(products)
        starts.append(starts[-1] + len(cells[tensor]))
    return _pruned(plan, np.array(starts), np.concatenate(blocks))


def _strides(scope: Scope, sizes: Sequence[int]) -> dict[int, int]:
    strides, stride = {}, 1
    for variable in reversed(scope):
        strides[variable] = stride
        stride *= sizes[variable]
    return strides


def _pruned(plan: Plan, starts: Ints, products: Slots) -> Program:
    """The program without the results that meet only zeros further on."""
    used = np.zeros(starts[-1], np.uint32)
    used[: starts[plan.leaves]] = 1
    for root in plan.roots:
        used[starts[root] : starts[root + 1]] = 1
    slot = np.zeros(len(used) + 1, np.uint32)
    products = products[_keep_used(products, used, slot) :]
    tensors = np.full(len(plan.scopes), NONE, TENSOR)
    tensors["start"], tensors["stop"] = slot[starts[:-1]], slot[starts[1:]]
    bounds = np.searchsorted(products[:, RESULT], slot[starts])
    tensors["first"], tensors["last"] = bounds[:-1], bounds[1:]
    tensors["growth"] = np.frexp(np.diff(bounds))[1]
    for side, operands in (("left", [s.left for s in plan.steps]), ("right", [s.right for s in plan.steps])):
        tensors[side][plan.leaves :] = operands
        tensors["parent"][operands] = np.arange(plan.leaves, len(tensors))
    return Program(tensors, products, plan.leaves)


@kernel
def _split(cells: Ints, axes: Ints) -> Ints:
    """For each cell: the key that it is matched on, and its share of the result's flat index."""
    parts = np.empty((len(cells), 2), np.intp)
    for position in range(len(cells)):
        rest, key, place = cells[position], 0, 0
        for axis in range(len(axes) - 1, -1, -1):
            state = rest % axes[axis, 0]
            rest //= axes[axis, 0]
            key += state * axes[axis, 1]
            place += state * axes[axis, 2]
        parts[position, 0], parts[position, 1] = key, place
    return parts


@kernel
def _join(
    left: Ints, right: Ints, keys: int, entries: int, starts: tuple[int, int, int], most: int
) -> tuple[int, Slots, Ints]:
    """Pairs the cells of equal key. Gives the number of pairs, the products, and the result's cells."""
    head, following = _filled(keys, NONE), np.empty(len(right), np.intp)
    for j in range(len(right)):
        following[j] = head[right[j, 0]]
        head[right[j, 0]] = j

    cursor, count, results = _filled(entries, 0), 0, 0
    for i in range(len(left)):
        j = head[left[i, 0]]
        while j != NONE:
            results += cursor[left[i, 1] + right[j, 1]] == 0
            cursor[left[i, 1] + right[j, 1]] += 1
            count += 1
            j = following[j]
    products, cells = np.empty((count if count <= most else 0, 3), np.uint32), np.empty(results, np.intp)
    if count > most:
        return count, products, cells

    at = results = 0
    for cell in range(entries):
        terms, cursor[cell] = cursor[cell], at
        if terms:
            cells[results] = cell
            for product in range(at, at + terms):
                products[product, RESULT] = starts[RESULT] + results
            results += 1
            at += terms
    for i in range(len(left)):
        j = head[left[i, 0]]
        while j != NONE:
            product = cursor[left[i, 1] + right[j, 1]]
            cursor[left[i, 1] + right[j, 1]] += 1
            products[product, LEFT], products[product, RIGHT] = starts[LEFT] + i, starts[RIGHT] + j
            j = following[j]
    return count, products, cells


@kernel
def _filled(length: int, value: int) -> Ints:
    # np.full takes longer to compile than the rest of this file.
    array = np.empty(length, np.intp)
    for position in range(length):
        array[position] = value
    return array


@kernel
def _keep_used(products: Slots, used: Slots, slot: Slots) -> int:
    """Moves the products that reach a root to the end, with slots renumbered by `slot`. Gives where they begin."""
    kept = len(products)
    for product in range(len(products) - 1, -1, -1):
        if used[products[product, RESULT]]:
            kept -= 1
            for role in range(3):
                used[products[product, role]] = 1
                products[kept, role] = products[product, role]
    for old in range(len(used)):
        slot[old + 1] = slot[old] + used[old]
    for product in range(kept, len(products)):
        for role in range(3):
            products[product, role] = slot[products[product, role]]
    return kept
