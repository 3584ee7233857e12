"""`explain`: what moved an answer, what to observe next, and which numbers it rests on."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.base.errors import fault
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.inference.engine import engine_of
from bnlang.inference.findings import Given, as_mapping
from bnlang.inference.methods import DEFAULT_MEMORY, explaining_failure
from bnlang.inference.questions.next_observation import NextTests
from bnlang.inference.questions.posteriors import Posteriors
from bnlang.inference.questions.sensitivity import sensitivities
from bnlang.inference.questions.withdrawal import chances_without
from bnlang.model.network import Network

# For more findings than this, two passes of a larger plan are quicker than a query without each.
_MOST_ASKED_IN_TURN = 16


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


@collector_paused()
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
    withdrawable = [name for name in given if name not in network.observed and name not in do]
    posteriors = Posteriors(engine, limit, passes=len(variable.domain) + min(len(withdrawable), _MOST_ASKED_IN_TURN))

    with explaining_failure(model, findings, "auto", limit), task("Explaining", len(withdrawable)) as progress:
        chances = posteriors.of(findings, [(number,)])
        usual = 0 if variable.domain.is_bool else int(chances.argmax())
        chosen = usual if state is None else variable.state_index(state)
        chance, event = float(chances[chosen]), np.arange(len(chances)) == chosen
        slopes = sensitivities(model, findings, number, event, chances, limit)
        is_many = len(withdrawable) > _MOST_ASKED_IN_TURN
        without = chances_without(network, findings, withdrawable, number, event, limit) if is_many else {}
        posteriors.expect(len(withdrawable) - len(without))
        for name in [name for name in withdrawable if name not in without]:
            others = engine.findings.read({other: value for other, value in given.items() if other != name}, do)
            without[name] = float(posteriors.of(others, [(number,)])[chosen])
            progress.update(len(without))
        tests = NextTests(network, findings, posteriors).ranked(number)
    values = findings.by_name(model, forced=False)
    withdrawable.sort(key=lambda name: -abs(without[name] - chance))
    moved = [{"variable": name, "value": values[name], "without": without[name]} for name in withdrawable]
    return Explanation(target, variable.states[chosen], chance, moved, tests, slopes)
