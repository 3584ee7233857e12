"""What a query adds to its discrete posteriors: the moments of real variables, and the risks of decisions."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bnlang.base.errors import Problem, listing
from bnlang.inference.answer import Answer
from bnlang.inference.decisions import is_settled, least, parents_of, risks_of
from bnlang.inference.findings import Findings
from bnlang.inference.gaussian.measured import Measured
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gibbs.settings import NotConverged, Settings
from bnlang.inference.methods import solve
from bnlang.inference.planning.plan import Scope
from bnlang.inference.selection import Selection
from bnlang.model.arrays import Floats
from bnlang.model.decision import Decision

_MOST_ERROR_IN_SDS = 0.2


def mixed_answer(selection: Selection, findings: Findings, method: str, memory: int, settings: Settings) -> Answer:
    mixed, marginals = _Mixed(selection, findings), [(variable,) for variable in selection.variables]
    solution = solve(selection.model, findings, marginals + mixed.scopes, method, memory, settings)
    tables = solution.tables[len(marginals) :]
    if solution.errors is not None and (names := tuple(mixed.unsettled(tables, solution.errors[len(marginals) :]))):
        message = f"the samples cannot settle {listing(names)}: a rare outcome could change the answer by much"
        refusal = NotConverged(Problem(message, hint="lower --tolerance, or allow --memory for an exact plan"))
        refusal.variables = names
        raise refusal
    return Answer.of(selection, findings, solution, mixed.parts(tables))


class _Mixed:
    """A discrete engine finds the posterior over each of `scopes`, and `parts` mixes by those tables."""

    def __init__(self, selection: Selection, findings: Findings) -> None:
        self._selection, self._states = selection, findings.states
        self._measured = measured = findings.measured or Measured(selection.network, {})
        wanted = [name for name in selection.reals if name not in measured.values]
        self._solved = measured.solved(findings.states, wanted) if wanted else []
        scopes = [*(part.scope for part in self._solved), *map(self._unknown_parents, selection.decisions)]
        self.scopes = list(dict.fromkeys(filter(None, scopes)))

    def parts(self, tables: Sequence[Floats]) -> dict[str, Any]:
        """`moments` and `decisions`, as in an answer's JSON."""
        selection = self._selection
        beliefs = {scope: table.reshape(-1, 1) for scope, table in zip(self.scopes, tables, strict=True)}
        beliefs[()] = np.ones((1, 1))
        known = {} if selection.is_everything else self._measured.values
        moments = {name: {"mean": value, "sd": 0.0} for name, value in known.items()}
        names = selection.network.derived(Reals).names
        for part in self._solved:
            means, sds = (values.ravel().tolist() for values in part.mixed(beliefs[part.scope]))
            moments |= {names[v]: {"mean": m, "sd": sd} for v, m, sd in zip(part.piece.wanted, means, sds, strict=True)}
        return {
            "moments": {name: moments[name] for name in selection.reals if name in moments},
            "decisions": {
                own.name: self._advice(own, beliefs[self._unknown_parents(own)]) for own in selection.decisions
            },
        }

    def unsettled(self, tables: Sequence[Floats], errors: Sequence[Floats]) -> Iterator[str]:
        """The decisions and real variables for which the sampled tables are too rough."""
        sampled = {s: (p.ravel(), error.ravel()) for s, p, error in zip(self.scopes, tables, errors, strict=True)}
        for decision in self._selection.decisions:
            if (scope := self._unknown_parents(decision)) and not is_settled(self._losses(decision), *sampled[scope]):
                yield decision.name
        names = self._selection.network.derived(Reals).names
        for part in (part for part in self._solved if part.scope):
            chances, error = sampled[part.scope]
            mixed = part.mixed(chances[:, None])
            for variable, means, mean, sd in zip(part.piece.wanted, part.components()[0], *mixed, strict=True):
                if np.linalg.norm((means - mean) * error) > _MOST_ERROR_IN_SDS * sd:
                    yield names[variable]

    def _losses(self, decision: Decision) -> Floats:
        """[action, combination of the unknown parents]."""
        parents = parents_of(decision, self._selection.model)
        ordered = decision.losses.transpose(len(parents), *np.argsort(parents))
        known = (self._states.get(parent, slice(None)) for parent in sorted(parents))
        return np.asarray(ordered[:, *known]).reshape(len(decision.actions), -1)

    def _unknown_parents(self, decision: Decision) -> Scope:
        return tuple(sorted(set(parents_of(decision, self._selection.model)) - self._states.keys()))

    def _advice(self, decision: Decision, beliefs: Floats) -> dict[str, Any]:
        model, actions = self._selection.model, decision.actions.states
        known = {v: np.array([self._states[v]]) for v in parents_of(decision, model) if v in self._states}
        risks = risks_of(decision, model, known, beliefs)
        return {"best": actions[least(risks)[0]], "risks": dict(zip(actions, risks.ravel().tolist(), strict=True))}
