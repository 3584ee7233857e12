"""The derivative of one probability with respect to every written number, from two passes of a plan.

Each distribution is rebuilt so that every written row is a factor of its own. The backward pass then gives the
gradient of ln P(evidence) for each number, zeros included.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.tailored import Tailored
from bnlang.model.arrays import Floats
from bnlang.model.distributions.base import Distribution, Part
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import Noisy
from bnlang.model.distributions.staged import Staged
from bnlang.model.distributions.table import Table
from bnlang.model.factor import AnyFactor, Factor, FactorSpace, Highest, Link

Row = dict[str, Any]


class _Written(NamedTuple):
    """Numbers of one variable. Their rows are the combinations of the factor's other variables, within `context`."""

    variable: int
    kind: str
    context: Row
    factor: Factor


@collector_paused()
def sensitivities(
    model: Numbered, findings: Findings, target: int, state: int, chances: Floats, memory: int
) -> list[dict[str, Any]]:
    """Largest first. The rest of each row is scaled in proportion, or shares the change evenly if it is all zeros."""
    relevant = findings.relevant(model, [(target,)])
    spelt = _Spelling(model)
    for variable in relevant:
        if variable not in findings.forced:
            spelt.add(variable, model.distributions[variable], variable, model.parents[variable], {})

    def gradients(weights: Floats) -> list[Floats]:
        space = FactorSpace(list(spelt.space.sizes))
        reduced = Reduced.of(model, findings, (), space, [*spelt.others, Factor((target,), weights)])
        return Tailored(reduced, [], memory, tracked=[written.factor for written in spelt.written]).gradients()

    # d P(A) = P(A) (d ln P(A, evidence) - d ln P(evidence)). The rarer of A and its complement keeps more digits.
    event = np.arange(len(chances)) == state
    event, sign = (event, 1) if chances[state] <= 0.5 else (~event, -1)
    chance = float(chances[event].sum())
    # An impossible event has no logarithm, so it is given twice the weight of the rest instead.
    weights, scale = (event * 1.0, sign * chance) if chance > 0 else (event + 1.0, sign)
    found = []
    for written, within, whole in zip(spelt.written, gradients(weights), gradients(np.ones(len(chances))), strict=True):
        free = np.zeros(written.factor.values.shape)
        at = (findings.states.get(variable, slice(None)) for variable in written.factor.scope)
        free[(*at, ...)].flat[:] = scale * (within - whole)
        found += _entries(model, written, _with_rest_scaled(written.factor.values, free))
    return sorted(found, key=lambda entry: -abs(entry["derivative"]))


def _with_rest_scaled(rows: Floats, free: Floats) -> Floats:
    def sum_of_others(values: Floats) -> Floats:
        sums = np.zeros(values.shape)
        sums[..., 1:] += np.cumsum(values, axis=-1)[..., :-1]
        sums[..., :-1] += np.cumsum(values[..., ::-1], axis=-1)[..., -2::-1]
        return sums

    rest = sum_of_others(rows)
    even = sum_of_others(free) / max(1, rows.shape[-1] - 1)
    return np.asarray(free - np.divide(sum_of_others(rows * free), rest, out=even, where=rest > 0))


def _entries(model: Numbered, written: _Written, derivatives: Floats) -> list[dict[str, Any]]:
    name, states = model.names[written.variable], model.variables[written.variable].states
    if written.kind != "probability" and len(states) == 2:
        states = states[:1]  # A noisy-OR's weight is one number.
    parents = [model.variables[parent] for parent in written.factor.scope[:-1]]
    rows = (
        written.context | {parent.name: state for parent, state in zip(parents, combination, strict=True)}
        for combination in itertools.product(*(parent.states for parent in parents))
    )
    size = derivatives.shape[-1]
    return [
        {"variable": name, "row": row, "state": state, "derivative": slope, "value": value, "kind": written.kind}
        for row, values, slopes in zip(
            rows, written.factor.values.reshape(-1, size).tolist(), derivatives.reshape(-1, size).tolist(), strict=True
        )
        for state, value, slope in zip(states, values, slopes, strict=False)
        if size > 1
    ]


class _Spelling:
    """Factors for distributions, with the written numbers kept apart."""

    def __init__(self, model: Numbered) -> None:
        self.space = FactorSpace(list(model.sizes))
        self.written: list[_Written] = []
        self.others: list[AnyFactor] = []
        self._model = model
        self._conditions: dict[int, int] = {}

    def add(self, variable: int, distribution: Distribution, child: int, parents: Sequence[int], context: Row) -> None:
        if isinstance(distribution, Table) and not distribution.computed:
            self.written.append(
                _Written(variable, "probability", context, Factor((*parents, child), distribution.values))
            )
        elif isinstance(distribution, Staged):
            links, inputs = distribution.stage_factors(parents, self.space)
            self.others += links
            self._conditions = {}  # Each statement numbers its own.
            self.add(variable, distribution.result.distribution, child, inputs, context)
        elif isinstance(distribution, Cases):
            self._add_cases(variable, distribution, child, parents, context)
        elif isinstance(distribution, Noisy):
            self._add_noisy(variable, distribution, child, parents, context)
        else:
            self.others += distribution.factors(child, parents, self.space)

    def _add_cases(self, variable: int, cases: Cases, child: int, parents: Sequence[int], context: Row) -> None:
        """Every row draws a state, and the child copies the draw of the row that matches."""
        draws = [self.space.helper(cases.size) for _ in cases.rows]
        for draw, pattern, (inputs, row) in zip(draws, cases.patterns, cases.rows, strict=True):
            matched = context | self._row([(parents[position], states) for position, states in pattern.items()])
            self.add(variable, row, draw, [parents[position] for position in inputs], matched)
        copy = Function(np.arange(cases.size), cases.size)
        copies = tuple(Part((len(parents) + row,), copy) for row in range(len(draws)))
        chooser = Cases((*cases.parent_sizes, *[cases.size] * len(draws)), cases.patterns, copies)
        self.others += chooser.factors(child, [*parents, *draws], self.space)

    def _add_noisy(self, variable: int, noisy: Noisy, child: int, parents: Sequence[int], context: Row) -> None:
        """Every cause draws a state, which counts only if the cause is on."""
        levels = np.eye(noisy.size)
        effects = {}
        for cause, chances in zip((*noisy.causes, None), noisy.levels[:, noisy.level_of_state], strict=True):
            draw = self.space.helper(noisy.size)
            row = self._row([(parents[cause.parent], cause.states)]) if cause else {}
            self.written.append(
                _Written(variable, "weight" if cause else "leak", context | row, Factor((draw,), chances))
            )
            if cause is None:
                effects[draw] = levels[noisy.level_of_state]
                continue
            outcome = np.zeros((noisy.parent_sizes[cause.parent], noisy.size), np.intp)
            outcome[list(cause.states)] = noisy.level_of_state
            level = self.space.helper(noisy.size)
            self.others.append(Link((parents[cause.parent], draw, level), outcome))
            effects[level] = levels
        self.others.append(Highest(child, noisy.level_of_state, levels[0], effects))

    def _row(self, conditions: Sequence[tuple[int, Any]]) -> Row:
        row: Row = {}
        for parent, chosen in conditions:
            if parent >= len(self._model.names):
                number = self._conditions.setdefault(parent, len(self._conditions) + 1)
                row[f"condition {number}"] = "true"
                continue
            states = [self._model.variables[parent].states[state] for state in sorted(chosen)]
            row[self._model.names[parent]] = states[0] if len(states) == 1 else states
        return row
