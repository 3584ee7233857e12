"""A model's noisy-ORs as numbered units and links, and the way between those links and the numbers being learned."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnlang.data.rows import MISSING, Rows, States
from bnlang.inference.rows.batch import impossible_row
from bnlang.learning.kinds.dirichlet import DirichletRows, RowFit
from bnlang.learning.steps import Steps
from bnlang.learning.unknowns import Fits
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.noisy import NoisyOr
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network, Node

TRUE = (0,)
_FIXED = -1


class Unit(NamedTuple):
    """On when the variable is in one of these states."""

    name: str
    states: tuple[int, ...] = TRUE


class _Link(NamedTuple):
    parent: int
    child: int
    written: float
    worth: float
    slot: int


class Wiring:
    """The `gates` are the noisy-ORs that the data bears on, and the bools with no parents, whose chance is a leak.

    `units` has None for unit 0, which is always on; then the gates, parents first; then the gates' other causes. Links
    are sorted by parent. A link's `slot` is its row among all the learned rows, and its `fixed` weight is NaN if it
    has one. `written` and `worth` are as in the model's text.
    """

    def __init__(self, steps: Steps) -> None:
        network, self._parameters = steps.unknowns.network, steps.parameters
        nodes = [network.nodes[name] for name in network.order if name in steps.relevant]
        self.gates = {node.name: node for node in nodes if _is_gate(network, node)}
        self._numbers = {unit: number for number, unit in enumerate([None, *map(Unit, self.gates)])}
        self._slots: dict[int, slice] = {}
        self._slot_count = 0
        slots = dict(self._learned_slots())
        links = sorted(link for node in self.gates.values() for link in self._links(node, slots.get(node.name, {})))
        self.units = list(self._numbers)
        columns = np.array(links, float).reshape(-1, len(_Link._fields)).T
        self.parents, self.children, self.slots = np.ascontiguousarray(columns[[0, 1, 4]], np.intp)
        self.written, self.worth = columns[2:4]
        self.is_free = self.slots != _FIXED
        self.fixed = np.where(self.is_free, np.nan, self.written)
        self.is_hidden = np.array([unit is not None and unit.name not in steps.survey.observed for unit in self.units])

    def _learned_slots(self) -> Iterator[tuple[str, dict[int, int]]]:
        """For each gate that is learned, the slots of its weights by position."""
        for at, each in enumerate(self._parameters):
            gates = [node for node in each.site.nodes if node.name in self.gates]
            if gates and isinstance(each, DirichletRows):
                first = self._slot_count
                self._slot_count += len(each.prior)
                self._slots[at] = slice(first, self._slot_count)
                for node in gates:
                    if placement := each.placement(node):
                        yield node.name, dict(zip(placement[0].tolist(), (first + placement[1]).tolist(), strict=True))

    def _links(self, node: Node, slots: dict[int, int]) -> Iterator[_Link]:
        gate = node.distribution
        assert isinstance(gate, NoisyOr | Table)
        causes, weights = (gate.causes, gate.weights) if isinstance(gate, NoisyOr) else ((), gate.values[:1])
        worth = np.full(len(weights), np.inf) if gate.worth is None else gate.worth.reshape(-1)
        units = [*(Unit(node.parents[parent], states) for parent, states in causes), None]
        for position, unit in enumerate(units):
            parent, child = self._numbers.setdefault(unit, len(self._numbers)), self._numbers[Unit(node.name)]
            yield _Link(parent, child, weights[position], worth[position], slots.get(position, _FIXED))

    def covers(self, steps: Steps) -> bool:
        """Whether moving one gate at a time can fill in all that EM needs. A weight of 1 would lock two together."""
        nodes, count = steps.unknowns.network.nodes, len(self.gates)
        locked = [self.units[child] for child in self.children[self.fixed == 1]]
        needed = {unit.name for unit in (*self.units[count + 1 :], *locked) if unit}
        return steps.never_blank.issuperset(needed.union(*(nodes[n].parents for n in steps.relevant - {*self.gates})))

    def links_from(self, unit: int) -> Ints:
        return np.arange(*np.searchsorted(self.parents, [unit, unit + 1]))

    def known(self, rows: Rows) -> States:
        """[row, unit]: 1 for on, 0 for off, and `MISSING` where the row does not say."""
        known = np.full((len(self.units), rows.count), MISSING, np.int8)
        for number, unit in enumerate(self.units):
            if unit is None:
                known[number] = 1
            elif (states := rows.states.get(unit.name)) is not None:
                known[number] = np.where(states == MISSING, MISSING, np.isin(states, unit.states))
        return known.T

    def require_possible(self, rows: Rows, known: States) -> None:
        """Only fixed weights of 0 or 1 can rule a row out. The child of a weight of 1 must not be blank."""
        if not np.isin(self.fixed, (0, 1)).any():
            return
        may_be_on = known.T != 0
        for link in np.flatnonzero(self.fixed == 1):
            may_be_on[self.parents[link]] &= known[:, self.children[link]] != 0
        for gate in range(1, len(self.gates) + 1):
            may_be_on[gate] &= may_be_on[self.parents[(self.children == gate) & (self.fixed != 0)]].any(axis=0)
        if (is_impossible := ((known.T == 1) & ~may_be_on).any(axis=0)).any():
            raise impossible_row(rows, int(is_impossible.argmax()))

    def weights(self, fits: Fits) -> Floats:
        return np.where(self.is_free, self._chances(fits)[self.slots], self.fixed)

    def with_weights(self, fits: Fits, weights: Floats) -> Fits:
        """The fits with these weights for the links, except where a weight is NaN."""
        chances, changed = self._chances(fits), list(fits)
        is_set = self.is_free & ~np.isnan(weights)
        chances[self.slots[is_set]] = weights[is_set]
        for at, slots in self._slots.items():
            values = np.column_stack([chances[slots], 1 - chances[slots]])
            changed[at] = RowFit(values, values)
        return changed

    def statistics(self, trials: Floats, fired: Floats) -> dict[int, Floats]:
        """From the counts of each link: those of the parameters, by their position."""
        slots, counts = self.slots[self.is_free], (fired[self.is_free], (trials - fired)[self.is_free])
        counted = np.column_stack([np.bincount(slots, each, self._slot_count) for each in counts]).astype(float)
        return {at: counted[slots] for at, slots in self._slots.items()}

    def _chances(self, fits: Fits) -> Floats:
        """The value in each slot, and a last one for `_FIXED` to land on."""
        return np.concatenate([*(fits[at].values[:, 0] for at in self._slots), [np.nan]])


def _is_gate(network: Network, node: Node) -> bool:
    if isinstance(node.distribution, NoisyOr):
        return len(set(node.distribution.causes)) == len(node.distribution.causes)
    return isinstance(node.distribution, Table) and not node.parents and network.variables[node.name].domain.is_bool
