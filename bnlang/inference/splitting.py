"""Stays exact when one plan for all the targets does not fit, by asking about them in groups.

Each target below the evidence brings its own ancestors' links into a plan, so several small plans can fit where one
for all of them does not.
"""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.base.progress import task
from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Beliefs, TooLarge
from bnlang.inference.planning.plan import PRODUCTS_PER_FACTOR, Scope
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.tailored import Tailored, tailor
from bnlang.model.arrays import Floats
from bnlang.model.distributions.noisy import Noisy
from bnlang.model.factor import Factor, FactorSpace, Highest

# Past about ten seconds of plans, sampling serves better.
_MOST_PRODUCTS = 8e9
# 1 - P(absent) keeps ten digits down to here.
_LEAST_COMPLEMENT = 1e-6
_MOST_PRODUCTS_IN_A_BATCH = 2e7


@collector_paused()
def exact_beliefs(model: Numbered, findings: Findings, scopes: Sequence[Scope], memory: int, patient: bool) -> Beliefs:
    """Raises `TooLarge` if some target does not fit alone, or, unless `patient`, if the groups would take too long."""
    above = {*findings.relevant(model, []), *findings.forced}
    held = [scope for scope in scopes if len(scope) == 1 and scope[0] in above]
    below = [scope for scope in scopes if len(scope) > 1 or scope[0] not in above]
    gates = [scope[0] for scope in below if len(scope) == 1 and _is_simple_gate(model, scope[0], above)]
    if not _are_crowded(model, gates):
        try:
            return tailor(model, findings, scopes, memory).beliefs()
        except TooLarge:
            if not below:
                raise
    base = tailor(model, findings, held, memory)
    log_evidence, tables = base.beliefs()
    groups = _Groups(model, findings, memory, math.inf if patient else _MOST_PRODUCTS)
    groups.found.update(zip(held, tables, strict=True))
    with task("Solving in groups", len(scopes)) as progress:
        groups.solve_gates(gates, base.cost)
        pending = [[scope for scope in below if scope not in groups.found]]
        while pending:
            pending += groups.solve_or_halve(pending.pop())
            progress.update(len(groups.found))
    return Beliefs(log_evidence, [groups.found[scope] for scope in scopes])


def _is_simple_gate(model: Numbered, variable: int, above: set[int]) -> bool:
    """A two-state noisy gate whose parents bring no links of their own into the evidence's plan."""
    return (
        model.sizes[variable] == 2
        and isinstance(model.distributions[variable], Noisy)
        and all(parent in above or not model.parents[parent] for parent in model.parents[variable])
    )


def _are_crowded(model: Numbered, gates: list[int]) -> bool:
    """Whether they share their parents so widely that seeking one plan for all would be a long wait for nothing."""
    links = [parent for gate in gates for parent in model.parents[gate]]
    return len(gates) > 24 and 24 < len(set(links)) < len(links) / 8


class _Groups:
    def __init__(self, model: Numbered, findings: Findings, memory: int, budget: float) -> None:
        self.found: dict[Scope, Floats] = {}
        self._model, self._findings, self._memory, self._budget = model, findings, memory, budget

    def solve_or_halve(self, scopes: list[Scope]) -> list[list[Scope]]:
        if not scopes:
            return []
        reduced = Reduced.of(self._model, self._findings, self._findings.relevant(self._model, scopes))
        self._spend_on_planning(reduced)
        try:
            plan = Tailored(reduced, scopes, self._memory, is_thorough=len(scopes) == 1)
        except TooLarge as refusal:
            if len(scopes) == 1:
                raise TooLarge(refusal.needed, refusal.is_lower_bound, evidence_fits=True) from None
            return [scopes[: len(scopes) // 2], scopes[len(scopes) // 2 :]]
        self._spend(plan.cost)
        self.found.update(zip(scopes, plan.beliefs().tables, strict=True))
        return []

    def solve_gates(self, variables: list[int], base_cost: float) -> None:
        """Many noisy-ORs at once: the chance that one is absent is a product over its parents, so it adds no links."""
        model = self._model
        self._spend(len(variables) * base_cost)
        gates = [gate for gate in model.factors(variables, FactorSpace([])) if isinstance(gate, Highest)]
        stride = max(1, int(min(self._memory / 100, _MOST_PRODUCTS_IN_A_BATCH) / (base_cost + 4 * len(model.sizes))))
        with suppress(TooLarge):
            for batch in (gates[start : start + stride] for start in range(0, len(gates), stride)):
                for gate, absent in zip(batch, self._chances_of_absence(batch), strict=True):
                    if 1 - absent > _LEAST_COMPLEMENT:
                        self.found[gate.child,] = np.array([absent, 1 - absent])[gate.level_of_state]

    def _chances_of_absence(self, gates: list[Highest]) -> Floats:
        """A helper picks one gate to be absent, or none. Its posterior is in proportion to each one's chance."""
        model, findings = self._model, self._findings
        parents = sorted({parent for gate in gates for parent in gate.effects})
        space = FactorSpace(list(model.sizes))
        pick = space.helper(len(gates) + 1)
        failures = {parent: np.ones((len(gates) + 1, model.sizes[parent])) for parent in parents}
        for row, gate in enumerate(gates):
            for parent, effect in gate.effects.items():
                failures[parent][row] = effect[:, 0]
        extra = [Factor((pick, parent), table) for parent, table in failures.items()]
        extra.append(Factor((pick,), np.array([*(gate.leak[0] for gate in gates), 1.0])))
        reduced = Reduced.of(model, findings, findings.relevant(model, [(*parents,)]), space, extra)
        self._spend_on_planning(reduced)
        (chances,) = Tailored(reduced, [(pick,)], self._memory, last={pick}).beliefs().tables
        return np.asarray(chances[:-1] / chances[-1])

    def _spend_on_planning(self, reduced: Reduced) -> None:
        self._spend(2 * len(reduced.factors) * PRODUCTS_PER_FACTOR)  # One pass to plan, and one to start each step.

    def _spend(self, products: float) -> None:
        self._budget -= products
        if self._budget < 0:
            raise TooLarge(self._memory, is_lower_bound=True, evidence_fits=True)
