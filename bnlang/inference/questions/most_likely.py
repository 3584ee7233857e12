"""The most likely states of some variables, with the others summed out (marginal MAP)."""

import math

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.base.errors import fault
from bnlang.inference.answer import Answer
from bnlang.inference.conflict import conflict_error
from bnlang.inference.engine import Engine
from bnlang.inference.enumeration import enumerate_beliefs
from bnlang.inference.findings import Findings
from bnlang.inference.methods import chosen_method, explaining_failure
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Impossible
from bnlang.inference.planning.plan import Scope
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.selection import Selection
from bnlang.inference.tailored import Tailored, tailor

Best = tuple[list[int], float, float]
"""The state of each variable asked about, their log probability given the evidence, and ln P(evidence)."""


def most_likely_answer(engine: Engine, selection: Selection, findings: Findings, method: str, memory: int) -> Answer:
    """An answer with no marginals, and `most_likely`. Where several combinations tie, it holds one of them."""
    model = engine.model
    is_whole = selection.is_everything and method in ("auto", "exact")
    standing = engine.standing(findings, memory, selection) if is_whole else None
    if standing is not None and standing.can_maximise:
        try:
            every, log_chance, log_evidence = standing.most_likely(findings)
        except Impossible:
            raise conflict_error(model, findings, memory) from None
        method, states = "exact", dict(zip(model.names, map(engine.all_states.__getitem__, every), strict=True))
        for variable in findings.states:
            del states[model.names[variable]]
    else:
        method, scope = chosen_method(model, findings, method, memory), selection.asked(findings)
        if method == "gibbs":
            raise fault("sampling cannot prove which states are most likely", hint="leave out --method gibbs")
        with explaining_failure(model, findings, "auto", memory):
            search = _by_enumeration if method == "enumerate" else _by_plan
            best, log_chance, log_evidence = search(model, findings, scope, memory)
        method, log_evidence = "exact" if method == "auto" else method, findings.whole_log_evidence(log_evidence)
        states = {model.names[v]: model.variables[v].states[state] for v, state in zip(scope, best, strict=True)}
    log_chance = min(log_chance, 0.0)
    found = {"states": states, "p": math.exp(log_chance), "log_p": log_chance}
    return Answer(engine.no_selection, findings, method, log_evidence, [], {"most_likely": found})


def _by_enumeration(model: Numbered, findings: Findings, scope: Scope, memory: int) -> Best:
    free = tuple(variable for variable in scope if variable not in findings.states and model.sizes[variable] > 1)
    log_evidence, tables = enumerate_beliefs(model, findings, [free] if free else [], memory)
    joint = tables[0] if free else np.ones(())
    best = findings.states | dict(zip(free, map(int, np.unravel_index(joint.argmax(), joint.shape)), strict=True))
    return [best.get(variable, 0) for variable in scope], math.log(joint.max()), log_evidence


@collector_paused()
def _by_plan(model: Numbered, findings: Findings, scope: Scope, memory: int) -> Best:
    """Sums must come before maxima, which limits the order, and can make the plan far larger than for marginals."""
    relevant = findings.relevant(model, [scope])
    reduced = Reduced.of(model, findings, relevant)
    maximised, helpers = set(scope), range(len(model.sizes), len(reduced.sizes))
    if maximised.union(findings.states).issuperset(relevant):
        maximised |= reduced.determined
    has_sums = not maximised.union(findings.states).issuperset([*relevant, *helpers])
    serves_evidence = not has_sums and relevant == findings.relevant(model, [])
    for_evidence = None if serves_evidence else tailor(model, findings, [], memory).log_total()
    plan = Tailored(reduced, [], memory, last=maximised if has_sums else ())
    log_evidence = plan.log_total() if for_evidence is None else for_evidence
    best, log_best = plan.most_likely(frozenset(maximised))
    return [best[variable] for variable in scope], log_best - log_evidence, log_evidence
