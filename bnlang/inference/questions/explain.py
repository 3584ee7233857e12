"""`explain`: what moved an answer, what to observe next, and which numbers it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.inference.engine import engine_of
from bnlang.inference.findings import Findings, Given, as_mapping
from bnlang.inference.gaussian.measured import Measured
from bnlang.inference.methods import DEFAULT_MEMORY, explaining_failure
from bnlang.inference.planning.plan import Scope
from bnlang.inference.questions.next_observation import NextTests
from bnlang.inference.questions.sensitivity import sensitivities
from bnlang.inference.splitting import exact_beliefs
from bnlang.model.arrays import Floats
from bnlang.model.network import Network

# Passes times variables, past which a compiled plan repays the wait for it.
_WORTH_COMPILING = 20_000


@dataclass(frozen=True)
class Explanation:
    """Of P(`target` = `state`), which is `probability`. Each list has the most important first."""

    target: str
    state: str
    probability: float
    findings: list[dict[str, Any]] = field(repr=False)
    next: list[dict[str, Any]] = field(repr=False)
    sensitivity: list[dict[str, Any]] = field(repr=False)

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
    given, do = as_mapping(given, "given"), as_mapping(do, "do")
    measured = findings.measured or Measured(network, {})
    withdrawable = [name for name in given if name not in network.observed and name not in do]
    everything = engine.select(())
    is_long = (len(withdrawable) + len(variable.domain)) * len(model.sizes) > _WORTH_COMPILING

    def posteriors(known: Findings, scopes: Sequence[Scope]) -> list[Floats]:
        standing = (
            engine.standing(everything, known, limit, waits=is_long) if all(len(s) == 1 for s in scopes) else None
        )
        if standing is None:
            log_evidence, tables = exact_beliefs(model, known, scopes, limit, patient=False)
            known.whole_log_evidence(log_evidence)  # Refuses measurements that are too far out to weigh.
            return tables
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
        moved: list[dict[str, Any]] = []
        for name in withdrawable:
            others = engine.findings.read({other: value for other, value in given.items() if other != name}, do)
            without = float(posteriors(others, [(number,)])[0][chosen])
            value = findings.value(model.number[name], model) if name in model.number else measured.values[name]
            moved.append({"variable": name, "value": value, "without": without})
            progress.update(len(moved))
        tests = NextTests(network, findings, posteriors).ranked(number)
    moved.sort(key=lambda finding: -abs(finding["without"] - chance))
    return Explanation(target, variable.states[chosen], chance, moved, tests, slopes)
