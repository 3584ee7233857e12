"""Exact posteriors for a question that asks for many, under findings that differ a little."""

from collections.abc import Sequence

import numpy as np

from bnlang.inference.engine import Engine
from bnlang.inference.findings import Findings
from bnlang.inference.planning.plan import Scope
from bnlang.inference.splitting import exact_beliefs
from bnlang.model.arrays import Floats

# Passes times variables, past which a compiled plan repays the wait for it.
_WORTH_COMPILING = 20_000


class Posteriors:
    def __init__(self, engine: Engine, memory: int, passes: int) -> None:
        self._engine, self._memory = engine, memory
        self._passes = passes

    def expect(self, passes: int) -> None:
        """Says that there will be at least this many."""
        self._passes = max(self._passes, passes)

    def of(self, findings: Findings, scopes: Sequence[Scope]) -> Floats:
        """The table over each scope, flattened, one after another."""
        model, is_marginal = self._engine.model, all(len(scope) == 1 for scope in scopes)
        if is_marginal and self._passes * len(model.sizes) > _WORTH_COMPILING:
            self._engine.prepare(findings, self._memory)
        if is_marginal and (standing := self._engine.standing(findings, self._memory)) is not None:
            variables = [variable for (variable,) in scopes]
            values = np.empty(sum(map(model.sizes.__getitem__, variables)))
            standing.marginals(findings, np.array(variables, np.intp), values)
            return values
        log_evidence, tables = exact_beliefs(model, findings, scopes, self._memory, patient=False)
        findings.whole_log_evidence(log_evidence)  # Refuses measurements that are too far out to weigh.
        return np.concatenate([np.empty(0), *tables], axis=None)
