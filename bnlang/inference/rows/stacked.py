"""Runs a layout with NumPy and BLAS, the rows stacked on a first axis. It suits a few rows, and very large plans."""

import math

import numpy as np

from bnlang.inference.dense.scaled import Scaled, matrix_product
from bnlang.inference.planning.plan import Plan, Scope
from bnlang.inference.rows.layout import Layout, Term
from bnlang.inference.rows.slab import Slab
from bnlang.model.arrays import Floats, Ints, logs_of

_Tensor = tuple[Scaled, Scope]


def bytes_per_row(plan: Plan) -> int:
    return 8 * (2 * sum(plan.entries) + 4 * max(plan.entries))


class Stacked:
    def __init__(self, layout: Layout, tables: Floats, counted: int) -> None:
        self._layout = layout
        self._logs = logs_of(tables)
        self._counted = counted
        self._wanted = layout.wanted(counted)

    def run(self, slab: Slab) -> None:
        plan, log_evidence = self._layout.plan, slab.log_evidence[: slab.rows]
        states = slab.states[:, slab.start : slab.start + slab.rows].astype(np.intp)
        cells = [[self._cells(term, states) for term in terms] for terms in self._layout.terms]
        log_evidence[:] = 0
        tensors = [self._leaf(leaf, own, slab) for leaf, own in enumerate(cells)]
        for tensor, step in enumerate(plan.steps, plan.leaves):
            tensors.append(_contracted(plan, tensors[step.left], tensors[step.right], plan.scopes[tensor]))
        for root in plan.roots:
            log_evidence += tensors[root][0].logs().ravel()
        if log_evidence.min() == -math.inf:
            return
        gradients: dict[int, _Tensor] = dict.fromkeys(plan.roots, (Scaled(np.ones(slab.rows), 0, 0), ()))
        for tensor in reversed(range(len(tensors))):
            if self._wanted[tensor] and tensor < plan.leaves:
                self._record(tensor, _belief(tensors[tensor], gradients.pop(tensor), plan), cells[tensor], slab)
            elif self._wanted[tensor]:
                above, (left, right, *_) = gradients.pop(tensor), plan.steps[tensor - plan.leaves]
                for own, other in ((left, right), (right, left)):
                    if self._wanted[own]:
                        gradients[own] = _contracted(plan, above, tensors[other], plan.scopes[own])

    def _cells(self, term: Term, states: Ints) -> Ints:
        """Where each row finds each of the leaf's cells in the tables."""
        at = np.full(states.shape[1], term.start)
        for column, stride in term.strides:
            at += np.where(states[column] < 0, self._layout.half, states[column] * stride)
        return np.asarray(at[:, None] + term.offsets)

    def _leaf(self, leaf: int, cells: list[Ints], slab: Slab) -> _Tensor:
        layout = self._layout
        logs = np.zeros((slab.rows, layout.plan.entries[leaf]))
        for at in cells:
            logs += self._logs[at]
        if leaf in layout.weighed:
            logs += slab.logs[layout.weighed[leaf], : slab.rows].T
        peak = logs.max(axis=1)
        slab.log_evidence[: slab.rows] += peak
        return Scaled.of_logs(logs - np.where(peak > -math.inf, peak, 0)[:, None]), layout.plan.scopes[leaf]

    def _record(self, leaf: int, belief: Floats, cells: list[Ints], slab: Slab) -> None:
        if leaf in self._layout.asked:
            slab.beliefs[self._layout.asked[leaf], : slab.rows] = belief.T
        weighted = (belief * slab.weights[: slab.rows, None]).ravel()
        for term, at in zip(self._layout.terms[leaf], cells, strict=True):
            if term.table < self._counted:
                np.add.at(slab.tallies, at.ravel(), weighted)


def _contracted(plan: Plan, left: _Tensor, right: _Tensor, kept: Scope) -> _Tensor:
    """Row by row, the product of two tensors with the shared variables that are not `kept` summed out."""
    batch = tuple(v for v in left[1] if v in right[1] and v in kept)
    summed = tuple(v for v in left[1] if v in right[1] and v not in kept)
    rows, columns = (
        tuple(v for v in own if v not in other) for own, other in ((left[1], right[1]), (right[1], left[1]))
    )
    product = matrix_product(_arranged(plan, left, batch, rows, summed), _arranged(plan, right, batch, summed, columns))
    return product, batch + rows + columns


def _arranged(plan: Plan, tensor: _Tensor, batch: Scope, second: Scope, third: Scope) -> Scaled:
    table, axes = tensor
    values = table.values.reshape(-1, *(plan.sizes[variable] for variable in axes))
    values = values.transpose(0, *(1 + axes.index(variable) for variable in batch + second + third))
    return table.holding(values.reshape(-1, plan.count(second), plan.count(third)))


def _belief(value: _Tensor, gradient: _Tensor, plan: Plan) -> Floats:
    scope = value[1]
    product = matrix_product(_arranged(plan, value, scope, (), ()), _arranged(plan, gradient, scope, (), ()))
    weights = product.values.reshape(-1, plan.count(scope))
    if product.reach == math.inf:
        weights = np.exp(weights - weights.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
