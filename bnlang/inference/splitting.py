"""Stays exact when one plan for all the targets does not fit, by asking about them in groups.

Each target below the evidence brings its own ancestors' links into a plan, so several small plans can fit where one
for all of them does not.
"""

import math
from collections.abc import Sequence

import numpy as np

from bnlang.base.progress import task
from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Beliefs, TooLarge
from bnlang.inference.planning.plan import Scope
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.tailored import Tailored, tailor
from bnlang.model.arrays import Floats
from bnlang.model.factor import Factor, FactorSpace, Highest

# Past about ten seconds of plans, sampling serves better. Planning a factor takes as long as this many products.
_MOST_PRODUCTS = 8e9
_PRODUCTS_PER_FACTOR = 60_000
# 1 - P(absent) keeps ten digits down to here.
_LEAST_COMPLEMENT = 1e-6


def exact_beliefs(model: Numbered, findings: Findings, scopes: Sequence[Scope], memory: int, patient: bool) -> Beliefs:
    """Raises `TooLarge` if some target does not fit alone, or, unless `patient`, if the groups would take too long."""
    try:
        return tailor(model, findings, scopes, memory).beliefs()
    except TooLarge as refusal:
        above = {*findings.relevant(model, []), *findings.forced}
        below = [scope for scope in scopes if len(scope) > 1 or scope[0] not in above]
        if not below:
            raise
        held = [scope for scope in scopes if len(scope) == 1 and scope[0] in above]
        base = tailor(model, findings, held, memory)
        log_evidence, tables = base.beliefs()
        groups = _Groups(model, findings, memory, math.inf if patient else _MOST_PRODUCTS, refusal)
        groups.found.update(zip(held, tables, strict=True))
        with task("Solving in groups", len(scopes)) as progress:
            groups.solve_gates(below, base.cost)
            pending = [[scope for scope in below if scope not in groups.found]]
            while pending:
                pending += groups.solve_or_halve(pending.pop())
                progress.update(len(groups.found))
        return Beliefs(log_evidence, [groups.found[scope] for scope in scopes])


class _Groups:
    def __init__(self, model: Numbered, findings: Findings, memory: int, budget: float, refusal: TooLarge) -> None:
        self.found: dict[Scope, Floats] = {}
        self._model, self._findings, self._memory, self._budget = model, findings, memory, budget
        self._refusal = TooLarge(refusal.needed, refusal.is_lower_bound, evidence_fits=True)

    def solve_or_halve(self, scopes: list[Scope]) -> list[list[Scope]]:
        if not scopes:
            return []
        reduced = Reduced.of(self._model, self._findings, self._findings.relevant(self._model, scopes))
        self._spend(len(reduced.factors) * _PRODUCTS_PER_FACTOR)
        try:
            plan = Tailored(reduced, scopes, self._memory, is_thorough=len(scopes) == 1)
        except TooLarge:
            if len(scopes) == 1:
                raise self._refusal from None
            return [scopes[: len(scopes) // 2], scopes[len(scopes) // 2 :]]
        self._spend(plan.cost)
        self.found.update(zip(scopes, plan.beliefs().tables, strict=True))
        return []

    def solve_gates(self, scopes: list[Scope], base_cost: float) -> None:
        """Many noisy-ORs at once: the chance that one is absent is a product over its parents, so it adds no links."""
        model, findings = self._model, self._findings
        above = set(findings.relevant(model, []))
        space = FactorSpace(list(model.sizes))
        gates: list[Highest] = []
        for variable in (scope[0] for scope in scopes if len(scope) == 1 and model.sizes[scope[0]] == 2):
            if all(parent in above or not model.parents[parent] for parent in model.parents[variable]):
                factors = model.factors([variable], space)
                gates += [factors[0]] if len(factors) == 1 and isinstance(factors[0], Highest) else []
        stride = max(1, int(min(self._memory / 100, 2e7) / (base_cost + 4 * len(model.sizes))))
        self._spend(len(gates) * base_cost)
        for start in range(0, len(gates), stride):
            batch = gates[start : start + stride]
            try:
                for gate, absent in zip(batch, self._chances_of_absence(batch), strict=True):
                    if 1 - absent > _LEAST_COMPLEMENT:
                        self.found[gate.child,] = np.array([absent, 1 - absent])[gate.level_of_state]
            except TooLarge:
                return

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
        (chances,) = Tailored(reduced, [(pick,)], self._memory, last={pick}).beliefs().tables
        return np.asarray(chances[:-1] / chances[-1])

    def _spend(self, products: float) -> None:
        self._budget -= products
        if self._budget < 0:
            raise self._refusal from None
