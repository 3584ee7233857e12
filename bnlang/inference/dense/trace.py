"""Walks back down a run, fixing the variables that each step summed: an exact draw, or the best states."""

from collections.abc import Callable

import numpy as np

from bnlang.inference.dense.run import Run
from bnlang.inference.dense.scaled import SAFE_REACH
from bnlang.inference.planning.plan import Step
from bnlang.model.arrays import Floats, Ints, logs_of

_WEIGHTS_AT_ONCE = 1 << 20


def trace(
    run: Run, count: int, choose: Callable[[Floats], Ints], only: frozenset[int] | None = None
) -> dict[int, Ints]:
    """`count` states of every variable, or of `only` some. `choose` picks a column in each row of weights."""
    plan = run.plan
    states: dict[int, Ints] = {}
    for step in reversed(plan.steps):
        if step.summed and (only is None or not only.isdisjoint(step.summed)):
            batch, rows, columns = (plan.cells(scope, states, count) for scope in (step.batch, step.rows, step.columns))
            stride = max(1, _WEIGHTS_AT_ONCE // plan.count(step.summed))
            parts = (slice(start, start + stride) for start in range(0, max(count, 1), stride))
            chosen = np.concatenate([choose(_weights(run, step, batch[p], rows[p], columns[p])) for p in parts])
            states.update(zip(step.summed, np.unravel_index(chosen, [plan.sizes[v] for v in step.summed]), strict=True))
    return states


def _weights(run: Run, step: Step, batch: Ints, rows: Ints, columns: Ints) -> Floats:
    """The terms of the sum that made each chosen entry, in proportion."""
    left, left_reach = _terms(run, step, step.left, batch, rows)
    right, right_reach = _terms(run, step, step.right, batch, columns)
    if left_reach + right_reach < SAFE_REACH:
        return left * right
    logs = (left if left_reach == np.inf else logs_of(left)) + (right if right_reach == np.inf else logs_of(right))
    return np.asarray(np.exp(logs - logs.max(axis=1, keepdims=True)))


def _terms(run: Run, step: Step, tensor: int, batch: Ints, kept: Ints) -> tuple[Floats, float]:
    if tensor not in run.links:
        operand = run.operands[tensor]
        return operand.values[batch, kept] if tensor == step.left else operand.values[batch, :, kept], operand.reach
    cells, width = run.links[tensor], run.plan.count(step.rows if tensor == step.left else step.columns)
    keys, position = np.unique(batch * width + kept, return_inverse=True)
    own = cells.batch * width + cells.kept
    found = np.isin(own, keys)
    ones = np.zeros((len(keys), run.plan.count(step.summed)))
    ones[np.searchsorted(keys, own[found]), cells.summed[found]] = 1
    return ones[position], 0
