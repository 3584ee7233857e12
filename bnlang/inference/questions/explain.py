"""`explain`: what moved an answer, what to observe next, and which numbers it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.inference.engine import engine_of
from bnlang.inference.findings import Findings, Given
from bnlang.inference.methods import DEFAULT_MEMORY, explaining_failure
from bnlang.inference.planning.plan import Scope
from bnlang.inference.questions.next_test import next_tests
from bnlang.inference.questions.sensitivity import sensitivities
from bnlang.inference.splitting import exact_beliefs
from bnlang.model.arrays import Floats
from bnlang.model.network import Network

# Passes times variables, past which a compiled plan repays the wait for it.
_WORTH_COMPILING = 20_000


@dataclass(frozen=True)
class Explanation:
    """Of P(`target` = `state`), which is `probability`. Each list has the most important first.

    `unranked` names the unobserved real variables, which `next` leaves out.
    """

    target: str
    state: str
    probability: float
    findings: list[dict[str, Any]] = field(repr=False)
    next: list[dict[str, Any]] = field(repr=False)
    sensitivity: list[dict[str, Any]] = field(repr=False)
    unranked: list[str] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What `bnlang explain --json` prints."""
        return {part.name: getattr(self, part.name) for part in fields(self)}


def explain(
    network: Network,
    target: str,
    state: object = None,
    given: Given | None = None,
    do: Given | None = None,
    memory: str | int = DEFAULT_MEMORY,
) -> Explanation:
    """With no state it explains `true` for a bool, and otherwise the most probable state. It is exact, or refuses."""
    engine, limit = engine_of(network), parse_size(memory)
    model, variable, findings = engine.model, network.variable(target), engine.findings.read(given, do)
    if variable.domain.is_real:
        raise fault(f"{target} is real, and `explain` needs a variable with states")
    number = model.number[target]
    if number in findings.states:
        raise fault(f"{target} is already known, so there is nothing to explain", hint="withdraw that finding")
    withdrawable = [name for name in given or {} if name not in network.observed and name not in (do or {})]
    everything = engine.select(())
    is_long = (len(withdrawable) + len(variable.domain)) * len(model.sizes) > _WORTH_COMPILING

    def posteriors(known: Findings, scopes: Sequence[Scope]) -> list[Floats]:
        standing = (
            engine.standing(everything, known, limit, waits=is_long) if all(len(s) == 1 for s in scopes) else None
        )
        if standing is None:
            return exact_beliefs(model, known, scopes, limit, patient=False).tables
        ends = np.cumsum([model.sizes[only] for (only,) in scopes], dtype=np.intp)
        values = np.empty(ends.max(initial=0))
        standing.marginals(known, np.array([only for (only,) in scopes], np.intp), values)
        return np.split(values, ends)[:-1]

    with explaining_failure(model, findings, "auto", limit), task("Explaining", len(withdrawable)) as progress:
        (chances,) = posteriors(findings, [(number,)])
        usual = 0 if variable.domain.is_bool else int(chances.argmax())
        chosen = usual if state is None else variable.state_index(state)
        chance = float(chances[chosen])
        slopes = sensitivities(model, findings, number, chosen, chances, limit)
        moved = []
        for name in withdrawable:
            others = findings.only([other for other in findings.evidence if other != model.number[name]])
            without = float(posteriors(others, [(number,)])[0][chosen])
            moved.append({"variable": name, "value": findings.value(model.number[name], model), "without": without})
            progress.update(len(moved))
        candidates = [other for other in everything.asked(findings) if other != number]
        tests = next_tests(model, findings, number, candidates, list(network.decisions.values()), posteriors)
    moved.sort(key=lambda finding: -abs(finding["without"] - chance))
    known = {*(given or {}), *(do or {}), *network.observed}
    unranked = [name for name, other in network.variables.items() if other.domain.is_real and name not in known]
    return Explanation(target, variable.states[chosen], chance, moved, tests, slopes, unranked)
