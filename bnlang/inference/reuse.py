"""Decides when a network has been asked enough to repay a standing plan, and makes one."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from bnlang.base.collector import collector_paused
from bnlang.base.progress import task
from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.ordering import find_order
from bnlang.inference.planning.plan import PRODUCTS_PER_FACTOR, Plan
from bnlang.inference.planning.reduction import Reduced
from bnlang.model.factor import Factor

if TYPE_CHECKING:
    from bnlang.inference.sparse.standing import Standing

_EXPECTED_RUNS = 60
_MOST_COST = 6e7
_BYTES_PER_PRODUCT = 40


class Reuse:
    """For one network under one set of interventions. A first query never waits for the compiler."""

    def __init__(self, model: Numbered, forced: frozenset[int]) -> None:
        self.standing: Standing | None = None
        self._model = model
        self._forced = forced
        self._memory_tried = 0
        self._links_planned = 0
        self._links = sum(map(len, model.parents)) + len(model.parents)
        self._lock = threading.Lock()

    def note(self, findings: Findings, asked: list[int], memory: int) -> None:
        """Counts a query. Those on a corner of a huge network are best left tailored."""
        if 4 * self._links_planned >= self._links > 0:
            self.prepare(memory)
        else:
            relevant = findings.relevant(self._model, [tuple(asked)])
            self._links_planned += sum(len(self._model.parents[variable]) + 1 for variable in relevant)

    @collector_paused()
    def prepare(self, memory: int) -> None:
        with self._lock:
            if self.standing is None and memory > self._memory_tried:
                with task("Compiling a plan for repeated queries"):
                    self.standing = self._build(memory)
                self._memory_tried = memory

    def _build(self, memory: int) -> Standing | None:
        variables = range(len(self._model.sizes))
        reduced = Reduced.of(self._model, Findings({}, {}, self._forced), variables)
        findings = [reduced.free((variable,)) for variable in variables]
        scopes = findings + [factor.scope for factor in reduced.factors]
        order = find_order(scopes, reduced.sizes, _EXPECTED_RUNS, most_cost=min(_MOST_COST, memory / 8))
        if order.variables is None:
            return None
        factors = [f if isinstance(f, Factor) else f.as_factor(reduced.sizes[f.scope[-1]]) for f in reduced.factors]
        factors += reduced.padding(scopes)
        plan = Plan(findings + [factor.scope for factor in factors], reduced.sizes, order.variables)

        from bnlang.inference.sparse.standing import Standing

        # Where tables are large and have few zeros, BLAS on a tailored plan is quicker.
        worthwhile = PRODUCTS_PER_FACTOR * len(factors) + order.cost / 2
        can_maximise = len(variables) + len(reduced.determined) == len(reduced.sizes)
        return Standing.build(plan, factors, min(worthwhile, memory / _BYTES_PER_PRODUCT), can_maximise)
