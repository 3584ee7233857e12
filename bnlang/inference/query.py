"""`infer`: checks a query, and answers it from a standing plan or else by the method that suits it."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.sizes import parse_size
from bnlang.inference.answer import Answer
from bnlang.inference.conflict import conflict_error
from bnlang.inference.engine import engine_of
from bnlang.inference.findings import Given
from bnlang.inference.gibbs.settings import DEFAULTS, Settings
from bnlang.inference.methods import DEFAULT_MEMORY, solve
from bnlang.inference.outcome import Impossible
from bnlang.inference.questions.joint import joint_answer
from bnlang.inference.questions.most_likely import most_likely_answer
from bnlang.model.arguments import names_in
from bnlang.model.network import Network

_TOLERANCE, _TIME, _CHAINS, _ = DEFAULTS
_bytes_of = lru_cache(maxsize=16)(parse_size)


def infer(
    network: Network,
    targets: str | Iterable[str] | None = None,
    given: Given | None = None,
    do: Given | None = None,
    method: str = "auto",
    memory: str | int = DEFAULT_MEMORY,
    seed: int | None = None,
    tolerance: float = _TOLERANCE,
    time: float = _TIME,
    chains: int = _CHAINS,
    joint: bool = False,
    most_likely: bool = False,
) -> Answer:
    """The posterior of each target, or of every unobserved variable. `seed` to `chains` are the sampler's options."""
    engine = engine_of(network)
    selection = engine.select(names_in(targets))
    findings = engine.findings.read(given, do)
    limit = _bytes_of(memory)
    # The check would double the time of a small repeated query, so the defaults skip it.
    is_usual = seed is None and tolerance is _TOLERANCE and time is _TIME and chains is _CHAINS
    settings = DEFAULTS if is_usual else Settings(tolerance, time, chains, seed).checked()
    if most_likely:
        if joint:
            raise fault("ask for either the joint posterior or the most likely states, not both")
        return most_likely_answer(engine, selection, findings, method, limit)
    if joint:
        return joint_answer(selection, findings, method, limit, settings)
    if not selection.is_discrete:
        from bnlang.inference.mixed import mixed_answer

        return mixed_answer(selection, findings, method, limit, settings)
    standing = engine.standing(findings, limit, selection) if method == "auto" or method == "exact" else None
    if standing is None:
        scopes = [(variable,) for variable in selection.variables]
        solution = solve(engine.model, findings, scopes, method, limit, settings)
        return Answer.of(selection, findings, solution, {})
    values = np.empty(selection.entries)
    try:
        log_evidence = standing.marginals(findings, selection.array, values)
    except Impossible:
        raise conflict_error(engine.model, findings, limit) from None
    return Answer(selection, findings, "exact", log_evidence, values.tolist())
