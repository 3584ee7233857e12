"""The derivative of one probability with respect to every written number, from two passes of a plan.

Each distribution is rebuilt so that every written row is a factor of its own. The backward pass then gives the
gradient of ln P(evidence) for each number, zeros included.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.tailored import Tailored
from bnlang.model.arrays import Floats, Mask
from bnlang.model.distributions.base import Distribution, Part
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import Noisy
from bnlang.model.distributions.staged import Staged
from bnlang.model.distributions.table import Table
from bnlang.model.factor import AnyFactor, Factor, FactorSpace, Highest, Link

Row = dict[str, Any]

_LARGEST_LOG = 690
_EVERY_STATE = slice(None)


class _Written(NamedTuple):
    """Numbers of one variable. Their rows are the combinations of the factor's other variables, within `context`."""

    variable: int
    kind: str
    context: Row
    factor: Factor


class _Rows(NamedTuple):
    """Those numbers as they are listed. `free` holds the derivatives if each changed with the rest of its row fixed."""

    written: _Written
    labels: list[Row]
    values: Floats
    free: Floats


def sensitivities(
    model: Numbered, findings: Findings, target: int, event: Mask, chances: Floats, memory: int
) -> list[dict[str, Any]]:
    """Largest first. The rest of each row is scaled in proportion, or shares the change evenly if it is all zeros."""
    relevant = findings.relevant(model, [(target,)])
    spelt = _Spelling(model)
    for variable in relevant:
        if variable not in findings.forced:
            spelt.add(variable, model.distributions[variable], variable, model.parents[variable], {})

    # d P(A) = P(A) (d ln P(A, evidence) - d ln P(evidence)). The rarer of A and its complement keeps more digits.
    event, sign = (event, 1) if chances[event].sum() <= 0.5 else (~event, -1)
    chance = float(chances[event].sum())
    # An impossible event has no logarithm, so it is given twice the weight of the rest instead.
    weights, scale = (np.where(event, 1.0, 0.0), sign * chance) if chance > 0 else (np.where(event, 2.0, 1.0), sign)
    tracked = [Factor((target,), weights), *(written.factor for written in spelt.written)]
    plan = Tailored(Reduced.of(model, findings, (), spelt.space, spelt.others), [], memory, tracked=tracked)
    (_, within), (_, whole) = plan.log_gradients(weights), plan.log_gradients(np.ones(len(chances)))
    by_size: dict[int, list[_Rows]] = defaultdict(list)
    for written, *logs in zip(spelt.written, within, whole, strict=True):
        scope, values = written.factor
        free = np.zeros(values.shape)
        one, other = np.exp(np.minimum(logs, _LARGEST_LOG))
        free[*[findings.states.get(variable, _EVERY_STATE) for variable in scope], ...].flat[:] = scale * (one - other)
        if values.shape[-1] > 1:
            listed = _distinct_rows if written.kind == "formula" else _every_row
            by_size[values.shape[-1]].append(listed(model, written, free))
    found = [entry for tables in by_size.values() for entry in _entries(model, tables)]
    return sorted(found, key=lambda entry: -abs(entry["derivative"]))


def _every_row(model: Numbered, written: _Written, free: Floats) -> _Rows:
    labels = [dict(written.context)]
    for parent in map(model.variables.__getitem__, written.factor.scope[:-1]):
        labels = [label | {parent.name: state} for label in labels for state in parent.states]
    return _Rows(written, labels, written.factor.values.reshape(len(labels), -1), free.reshape(len(labels), -1))


def _distinct_rows(model: Numbered, written: _Written, free: Floats) -> _Rows:
    """All the combinations for which a formula gives one result move together, as the branch of an `if` does."""
    *inputs, _ = written.factor.scope
    *sizes, size = free.shape
    values, result = np.unique(written.factor.values.reshape(-1, size), axis=0, return_inverse=True)
    sums = np.zeros(values.shape)
    np.add.at(sums, result.ravel(), free.reshape(-1, size))
    labels = [dict(written.context) for _ in values]
    for parent, states in zip(inputs, np.indices(sizes, sparse=True), strict=True):
        if parent < len(model.names):
            occurs = np.zeros((len(values), states.size), bool)
            occurs[result.reshape(sizes), states] = True
            for row in np.flatnonzero(~occurs.all(axis=1)):
                labels[row] |= _label(model, parent, np.flatnonzero(occurs[row]).tolist())
    return _Rows(written, labels, values, sums)


def _label(model: Numbered, parent: int, chosen: Iterable[int]) -> Row:
    states = [model.variables[parent].states[state] for state in sorted(chosen)]
    return {model.names[parent]: states[0] if len(states) == 1 else states}


def _with_rest_scaled(rows: Floats, free: Floats) -> Floats:
    def sum_of_others(values: Floats) -> Floats:
        sums = np.zeros(values.shape)
        sums[..., 1:] += np.cumsum(values, axis=-1)[..., :-1]
        sums[..., :-1] += np.cumsum(values[..., ::-1], axis=-1)[..., -2::-1]
        return sums

    rest = sum_of_others(rows)
    even = sum_of_others(free) / max(1, rows.shape[-1] - 1)
    return np.asarray(free - np.divide(sum_of_others(rows * free), rest, out=even, where=rest > 0))


def _entries(model: Numbered, tables: Sequence[_Rows]) -> Iterator[dict[str, Any]]:
    """For tables whose rows have one length."""
    values = np.concatenate([table.values for table in tables])
    derivatives = _with_rest_scaled(values, np.concatenate([table.free for table in tables]))
    rows = zip(values.tolist(), derivatives.tolist(), strict=True)
    for (variable, kind, _, _), labels, _, _ in tables:
        name, states = model.names[variable], model.variables[variable].states
        if kind in ("weight", "leak") and len(states) == 2:
            states = states[:1]  # A noisy-OR's weight is one number.
        for row in labels:
            for state, value, slope in zip(states, *next(rows), strict=False):
                yield {"variable": name, "row": row, "state": state, "derivative": slope, "value": value, "kind": kind}


class _Spelling:
    """Factors for distributions, with the written numbers kept apart."""

    def __init__(self, model: Numbered) -> None:
        self.space = FactorSpace(list(model.sizes))
        self.written: list[_Written] = []
        self.others: list[AnyFactor] = []
        self._model = model
        self._conditions: dict[int, int] = {}

    def add(self, variable: int, distribution: Distribution, child: int, parents: Sequence[int], context: Row) -> None:
        if isinstance(distribution, Table):
            kind = "formula" if distribution.computed else "probability"
            self.written.append(_Written(variable, kind, context, Factor((*parents, child), distribution.values)))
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
            else:
                row |= _label(self._model, parent, chosen)
        return row
