"""A block: variables that are drawn together, exactly, given all the others."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from bnlang.inference.gibbs.field import Field, LogTable
from bnlang.inference.planning.chaining import chain_orders
from bnlang.inference.planning.ordering import find_order
from bnlang.inference.planning.plan import Plan, Scope
from bnlang.model.arrays import logs_of
from bnlang.model.factor import FactorSpace


class Block:
    """The leaves of its plan are, in order:

    - one for each member, holding every table and gate that touches no other member;
    - one for each gate that joins members, holding the highest level among its parents outside;
    - the tables that join members, and the chains that carry those gates through their parents inside.
    """

    def __init__(self, field: Field, members: Sequence[int], budget: float) -> None:
        self.members = list(members)
        self._members, self._first_helper = set(members), len(field.sizes)
        self.joining_tables = _shared([field.tables_of[member] for member in members])
        self.joining_gates = _shared([field.gates_of[member] for member in members])
        self.tables = [field.tables[number] for number in self.joining_tables]
        space = FactorSpace(list(field.sizes))
        gates = [field.gates[number] for number in self.joining_gates]
        levels = [space.helper(len(gate.leak)) for gate in gates]
        orders = chain_orders([self.inside((*gate.effects,)) for gate in gates], [t.scope for t in self.tables], ())
        for gate, level, parents in zip(gates, levels, orders, strict=True):
            chain = gate.chain(parents, space, start=level)
            self.tables += [LogTable(scope, logs_of(values)) for scope, values in chain]
        self.sizes = space.sizes
        self._leaves = [(variable,) for variable in (*members, *levels)] + [self.inside(t.scope) for t in self.tables]
        self._order = find_order(self._leaves, self.sizes, runs=0, most_cost=budget).variables

    @property
    def fits(self) -> bool:
        return self._order is not None

    @cached_property
    def plan(self) -> Plan:
        assert self._order is not None
        return Plan(self._leaves, self.sizes, self._order)

    def inside(self, scope: Scope) -> Scope:
        return tuple(variable for variable in scope if variable in self._members or variable >= self._first_helper)


def _shared(lists: Sequence[Sequence[int]]) -> list[int]:
    uses = Counter(number for numbers in lists for number in numbers)
    return sorted(number for number, count in uses.items() if count > 1)
