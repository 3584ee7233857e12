"""Picks the method for a question and runs it: enumeration, an exact plan, or Gibbs sampling."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from bnlang.base.errors import fault
from bnlang.base.options import require_choice
from bnlang.base.sizes import spell_size
from bnlang.inference.conflict import conflict_error
from bnlang.inference.findings import Findings
from bnlang.inference.gibbs.settings import Diagnostics, Settings
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Impossible, TooLarge
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats

METHODS = ("auto", "enumerate", "exact", "gibbs")
DEFAULT_MEMORY = "2GB"

_MOST_ENUMERATED_VARIABLES = 24
_MOST_ENUMERATED_COMBINATIONS = 4096


class Solution(NamedTuple):
    """The posterior over each scope. Only sampling has errors and diagnostics, and it may lack ln P(evidence)."""

    method: str
    log_evidence: float | None
    tables: list[Floats]
    errors: list[Floats] | None = None
    diagnostics: Diagnostics | None = None


def solve(
    model: Numbered, findings: Findings, scopes: Sequence[Scope], method: str, memory: int, settings: Settings
) -> Solution:
    method = chosen_method(model, findings, method, memory)
    with explaining_failure(model, findings, method, memory):
        solution = _solve(model, findings, scopes, method, memory, settings)
    if findings.measured and solution.log_evidence is not None:
        return solution._replace(log_evidence=findings.whole_log_evidence(solution.log_evidence))
    return solution if findings.evidence or findings.measured else solution._replace(log_evidence=0.0)


def _solve(
    model: Numbered, findings: Findings, scopes: Sequence[Scope], method: str, memory: int, settings: Settings
) -> Solution:
    if method == "enumerate":
        from bnlang.inference.enumeration import enumerate_beliefs

        return Solution(method, *enumerate_beliefs(model, findings, scopes, memory))
    if method != "gibbs":
        from bnlang.inference.splitting import exact_beliefs

        try:
            return Solution("exact", *exact_beliefs(model, findings, scopes, memory, patient=method == "exact"))
        except TooLarge as refusal:
            if method == "exact":
                raise
            evidence_fits = refusal.evidence_fits
    from bnlang.inference.gibbs.sampler import Sampler

    sampler = Sampler(model, findings, scopes, memory, settings)
    return Solution("gibbs", *sampler.converge(None if method == "gibbs" else evidence_fits))


def chosen_method(model: Numbered, findings: Findings, method: str, memory: int) -> str:
    """`auto` becomes `enumerate` for a small network. Otherwise it stays, to be settled by the plan's cost."""
    require_choice("method", method, METHODS)
    if method != "auto" or len(model.sizes) > _MOST_ENUMERATED_VARIABLES:
        return method
    combinations = math.prod(size for variable, size in enumerate(model.sizes) if variable not in findings.states)
    return "enumerate" if combinations <= min(_MOST_ENUMERATED_COMBINATIONS, memory // 100) else method


@contextmanager
def explaining_failure(model: Numbered, findings: Findings, method: str, memory: int) -> Iterator[None]:
    """Puts an engine's refusal in the user's words."""
    try:
        yield
    except Impossible:
        raise conflict_error(model, findings, memory) from None
    except TooLarge as refusal:
        is_bound = refusal.is_lower_bound or refusal.needed > 1e20
        needed = f"{'over ' * is_bound}{spell_size(min(refusal.needed, 1e20))}"
        work, advice = {
            "enumerate": ("enumeration", "use --method exact, "),
            "exact": ("the exact plan", "use --method gibbs, "),
        }.get(method, ("this question", ""))
        message = f"{work} needs {needed} of memory, and the limit is {spell_size(memory)}"
        raise fault(message, hint=f"{advice}ask about fewer variables, or raise --memory") from None
