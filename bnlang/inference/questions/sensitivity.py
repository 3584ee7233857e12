"""The derivative of one probability with respect to every written number, from two passes of a plan."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.questions.written import Label, Written, WrittenFactors, label_of
from bnlang.inference.tailored import Tailored
from bnlang.model.arrays import Floats, Mask
from bnlang.model.factor import Factor

# An entry takes about 300 bytes, where its number takes 8.
MOST_LISTED = 1_000_000

_LARGEST_LOG = 690
_EVERY_STATE = slice(None)


class _Rows(NamedTuple):
    """Numbers as they are listed. `free` holds the derivatives if each changed with the rest of its row fixed."""

    written: Written
    labels: list[Label]
    values: Floats
    free: Floats


def sensitivities(
    model: Numbered, findings: Findings, target: int, event: Mask, chances: Floats, memory: int
) -> list[dict[str, Any]]:
    """Of the chance that the target is in `event`, largest first. `chances` is the target's posterior."""
    factors = WrittenFactors(model)
    for variable in findings.relevant(model, [(target,)]):
        if variable not in findings.forced:
            factors.add(variable, model.distributions[variable], variable, model.parents[variable], {})

    # d P(A) = P(A) (d ln P(A, evidence) - d ln P(evidence)). The rarer of A and its complement keeps more digits.
    event, sign = (event, 1) if chances[event].sum() <= 0.5 else (~event, -1)
    # An impossible event has no logarithm, so it is given twice the weight of the rest instead.
    weights = np.where(event, 1.0, 0.0) if chances[event].any() else np.where(event, 2.0, 1.0)
    tracked = [Factor((target,), weights), *(written.factor for written in factors.written)]
    plan = Tailored(Reduced.of(model, findings, (), factors.space, factors.others), [], memory, tracked=tracked)
    (log_within, within), (log_whole, whole) = map(plan.log_gradients, (weights, np.ones(len(chances))))

    by_size: dict[int, list[_Rows]] = defaultdict(list)
    for written, *logs in zip(factors.written, within, whole, strict=True):
        scope, values = written.factor
        if values.shape[-1] > 1:
            # P(A) multiplies in while they are logarithms: for a rare event, the gradients alone overflow.
            one, other = np.exp(np.minimum(np.add(logs, log_within - log_whole), _LARGEST_LOG))
            free, cells = np.zeros(values.shape), [findings.states.get(variable, _EVERY_STATE) for variable in scope]
            free[*cells, ...].flat[:] = sign * (one - other)
            rows_of = _distinct_rows if written.kind == "formula" else _every_row
            by_size[values.shape[-1]].append(rows_of(model, written, free))
    entries = [entry for tables in by_size.values() for entry in _largest_entries(model, tables)]
    return sorted(entries, key=lambda entry: -abs(entry["derivative"]))[:MOST_LISTED]


def _every_row(model: Numbered, written: Written, free: Floats) -> _Rows:
    labels = [dict(written.context)]
    for parent in map(model.variables.__getitem__, written.factor.scope[:-1]):
        labels = [label | {parent.name: state} for label in labels for state in parent.states]
    return _Rows(written, labels, written.factor.values.reshape(len(labels), -1), free.reshape(len(labels), -1))


def _distinct_rows(model: Numbered, written: Written, free: Floats) -> _Rows:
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
                labels[row] |= label_of(model, parent, np.flatnonzero(occurs[row]).tolist())
    return _Rows(written, labels, values, sums)


def _with_rest_scaled(rows: Floats, free: Floats) -> Floats:
    """The rest of each row is scaled in proportion, or shares the change evenly if it is all zeros."""
    if rows.shape[-1] == 2:  # An exact mirror, so that rounding never ranks `false` above the number that was written.
        return free - free[:, ::-1]

    def sum_of_others(values: Floats) -> Floats:
        sums = np.zeros(values.shape)
        sums[..., 1:] += np.cumsum(values, axis=-1)[..., :-1]
        sums[..., :-1] += np.cumsum(values[..., ::-1], axis=-1)[..., -2::-1]
        return sums

    rest = sum_of_others(rows)
    even = sum_of_others(free) / max(1, rows.shape[-1] - 1)
    return np.asarray(free - np.divide(sum_of_others(rows * free), rest, out=even, where=rest > 0))


def _largest_entries(model: Numbered, tables: Sequence[_Rows]) -> list[dict[str, Any]]:
    """In their written order, for tables whose rows have one length."""
    values = np.concatenate([table.values for table in tables])
    derivatives = _with_rest_scaled(values, np.concatenate([table.free for table in tables]))
    places = [
        (model.names[written.variable], model.variables[written.variable].states, written.kind, label)
        for written, labels, _, _ in tables
        for label in labels
    ]
    cells = np.arange(values.size)
    if values.size > MOST_LISTED:
        cells = np.sort(np.argpartition(np.abs(derivatives), -MOST_LISTED, axis=None)[-MOST_LISTED:])
    chosen = (*np.divmod(cells, values.shape[1]), values.flat[cells], derivatives.flat[cells])
    entries = []
    for row, column, value, slope in zip(*(part.tolist() for part in chosen), strict=True):
        name, states, kind, label = places[row]
        # A noisy-OR's weight is one number.
        if not (column == 1 and len(states) == 2 and kind in ("weight", "leak")):
            entry = {"variable": name, "row": label, "state": states[column], "derivative": slope}
            entries.append(entry | {"value": value, "kind": kind})
    return entries
