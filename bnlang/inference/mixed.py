"""What a query adds to its discrete posteriors: the moments of real variables, and the risks of decisions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnlang.base.errors import listing
from bnlang.inference.answer import Answer
from bnlang.inference.decisions import is_settled, least, parents_of, risks_of
from bnlang.inference.findings import Findings
from bnlang.inference.gaussian.measured import Measured
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gibbs.averages import error_of_average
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
    parts = mixed.parts(tables)
    if solution.errors is not None:
        parts |= mixed.errors(tables, solution.errors[len(marginals) :])
    return Answer.of(selection, findings, solution, parts)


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

    def errors(self, tables: Sequence[Floats], errors: Sequence[Floats]) -> dict[str, Any]:
        """`mean_errors` and `risk_errors`, as in an answer's JSON. Raises `NotConverged` where they are too large."""
        sampled = {s: (p.ravel(), error.ravel()) for s, p, error in zip(self.scopes, tables, errors, strict=True)}
        sampled[()] = np.ones(1), np.zeros(1)
        risk_errors, mean_errors, unsettled = {}, {}, []
        for decision in self._selection.decisions:
            losses, table = self._losses(decision), sampled[self._unknown_parents(decision)]
            own = error_of_average(losses, *table).at_most.tolist()
            risk_errors[decision.name] = dict(zip(decision.actions.states, own, strict=True))
            if not is_settled(losses, *table):
                unsettled.append(decision.name)
        names = self._selection.network.derived(Reals).names
        for part in self._solved:
            table = sampled[part.scope]
            own, sds = error_of_average(part.components()[0], *table), part.mixed(table[0][:, None])[1]
            for variable, at_most, usual, sd in zip(part.piece.wanted, *own, sds.ravel(), strict=True):
                mean_errors[names[variable]] = float(at_most)
                if usual > _MOST_ERROR_IN_SDS * sd:
                    unsettled.append(names[variable])
        if unsettled:
            message = f"the samples cannot settle {listing(unsettled)}: a rare outcome could change the answer by much"
            raise NotConverged.of(unsettled, message, "lower --tolerance, or allow --memory for an exact plan")
        return {"mean_errors": mean_errors, "risk_errors": risk_errors}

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
