"""`infer`: checks a query, and answers it from a standing plan or else by the method that suits it."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.sizes import parse_size
from bnlang.inference.answer import Answer
from bnlang.inference.conflict import conflict_error
from bnlang.inference.findings import Findings, FindingsReader, Given
from bnlang.inference.gibbs.settings import DEFAULTS, Settings
from bnlang.inference.methods import DEFAULT_MEMORY, solve
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Impossible
from bnlang.inference.reuse import Reuse
from bnlang.inference.selection import Selection
from bnlang.model.arrays import Floats
from bnlang.model.network import Network


def infer(
    network: Network,
    targets: str | Iterable[str] | None = None,
    given: Given | None = None,
    do: Given | None = None,
    method: str = "auto",
    memory: str | int = DEFAULT_MEMORY,
    seed: int | None = None,
    tolerance: float = DEFAULTS.tolerance,
    time: float = DEFAULTS.time,
    chains: int = DEFAULTS.chains,
) -> Answer:
    """The posterior of each target, or of every unobserved variable. The last four options are the sampler's."""
    try:
        engine = network.derived(_Engine)
    except AttributeError:
        raise fault("the first argument must be a network, from `bnlang.load` or `bnlang.parse`") from None
    selection = engine.select(() if targets is None else (targets,) if isinstance(targets, str) else tuple(targets))
    findings = engine.findings.read(given, do)
    limit = _bytes_of(memory)
    if method == "auto" or method == "exact":
        answer = engine.from_standing_plan(selection, findings, limit)
        if answer is not None:
            return answer
    scopes = [(variable,) for variable in selection.variables]
    solution = solve(engine.model, findings, scopes, method, limit, Settings(tolerance, time, chains, seed))
    sampled = solution.errors and solution.diagnostics and (_flat(solution.errors), solution.diagnostics)
    return Answer(selection, findings, solution.method, solution.log_evidence, _flat(solution.tables), sampled or None)


_bytes_of = lru_cache(maxsize=16)(parse_size)


def _flat(tables: list[Floats]) -> list[float]:
    return [number for table in tables for number in table.tolist()]


class _Engine:
    """All that one network's queries share."""

    def __init__(self, network: Network) -> None:
        self.model = model = network.derived(Numbered)
        model.require_learned()
        self.findings = network.derived(FindingsReader)
        self.select = lru_cache(maxsize=2048)(lambda names: Selection(network, names))
        self._reuse = lru_cache(maxsize=4)(lambda forced: Reuse(model, forced))

    def from_standing_plan(self, selection: Selection, findings: Findings, memory: int) -> Answer | None:
        reuse = self._reuse(findings.forced)
        if reuse.standing is None:
            reuse.note(findings.relevant(self.model, [tuple(selection.variables)]), memory)
        standing = reuse.standing
        if standing is None or standing.bytes > memory:
            return None
        values = np.empty(selection.entries)
        try:
            log_evidence = standing.marginals(findings, selection.array, values)
        except Impossible:
            raise conflict_error(self.model, findings, memory) from None
        return Answer(selection, findings, "exact", log_evidence, values.tolist())
