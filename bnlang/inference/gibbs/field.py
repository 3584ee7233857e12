"""The variables and factors that the chains move on, numbered from 0 and with only their possible states."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.inference.outcome import TooLarge
from bnlang.inference.planning.plan import Scope
from bnlang.inference.planning.reduction import Reduced
from bnlang.model.arrays import Floats, logs_of
from bnlang.model.factor import Factor, Highest, Link, LogFactor

# Memory is short only for the plan, so a table may be this large whatever the limit.
_ALWAYS_ALLOWED_BYTES = 100_000_000
_BYTES_PER_ENTRY = 32


class LogTable(NamedTuple):
    """A factor's logarithms, shifted so that the largest is 0."""

    scope: Scope
    logs: Floats


class Field:
    """Noisy gates stay whole. A variable of theirs that is known has one state here, and is never moved.

    Only the parts connected to a `wanted` variable are kept, since the rest cannot change the answer.
    """

    def __init__(self, reduced: Reduced, wanted: Collection[int], memory: int) -> None:
        plain: list[Factor | Link | LogFactor] = [f for f in reduced.factors[: reduced.plain] if f.scope]
        gate_scopes = [reduced.free((gate.child, *gate.effects)) for gate in reduced.noisy]
        plain += [factor for factor in reduced.log_factors if factor.scope]
        parts = connected_parts([*(factor.scope for factor in plain), *gate_scopes])
        kept = {variable for part in parts if any(v in wanted for v in part) for variable in part}
        gates = [gate for gate, scope in zip(reduced.noisy, gate_scopes, strict=True) if scope and scope[0] in kept]

        self.originals = sorted(kept.union(*((gate.child, *gate.effects) for gate in gates)))
        self.local = {original: number for number, original in enumerate(self.originals)}
        self.sizes = [reduced.sizes[original] for original in self.originals]
        self.starts = np.cumsum([0, *self.sizes])
        self.tables = self._merged((factor for factor in plain if factor.scope[0] in kept), reduced, memory)
        self.gates = [self._narrowed(gate, reduced) for gate in gates]
        self.free = [variable for variable, size in enumerate(self.sizes) if size > 1]
        self.tables_of: list[list[int]] = [[] for _ in self.sizes]
        self.gates_of: list[list[int]] = [[] for _ in self.sizes]
        for number, table in enumerate(self.tables):
            for variable in table.scope:
                self.tables_of[variable].append(number)
        for number, gate in enumerate(self.gates):
            for variable in (gate.child, *gate.effects):
                self.gates_of[variable].append(number)

    def _merged(self, factors: Iterable[Factor | Link | LogFactor], reduced: Reduced, memory: int) -> list[LogTable]:
        sums: dict[Scope, Floats] = {}
        for factor in factors:
            if isinstance(factor, Link):
                states = reduced.sizes[factor.scope[-1]]
                needed = factor.outcome.size * states * _BYTES_PER_ENTRY
                if needed > max(memory, _ALWAYS_ALLOWED_BYTES):
                    raise TooLarge(needed)
                factor = factor.as_factor(states)
            scope = tuple(self.local[variable] for variable in factor.scope)
            logs = factor.logs if isinstance(factor, LogFactor) else logs_of(factor.values)
            sums[scope] = sums.get(scope, 0.0) + logs
        return [LogTable(scope, logs - logs.max()) for scope, logs in sums.items()]

    def _narrowed(self, gate: Highest, reduced: Reduced) -> Highest:
        effects = {self.local[parent]: effect[reduced.states_of(parent)] for parent, effect in gate.effects.items()}
        return Highest(self.local[gate.child], gate.level_of_state[reduced.states_of(gate.child)], gate.leak, effects)


def connected_parts(scopes: Iterable[Sequence[int]]) -> list[list[int]]:
    """The groups of variables that these scopes join."""
    import networkx

    groups: networkx.utils.UnionFind[int] = networkx.utils.UnionFind()
    for scope in scopes:
        groups.union(*scope)
    return sorted(sorted(group) for group in groups.to_sets())
