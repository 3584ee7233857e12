"""One run of a plan: forward for the probability of the evidence, backward for beliefs."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.base.progress import task
from bnlang.inference.dense.scaled import Scaled, matrix_product, scattered
from bnlang.inference.outcome import Impossible
from bnlang.inference.planning.plan import Plan, Scope, Step
from bnlang.model.arrays import Floats, Ints
from bnlang.model.factor import Link

Leaf = Scaled | Link
Groups = tuple[Scope, Scope, Scope]

_LARGEST_LOG = 690
_ONE = Scaled(np.ones(()), 0, 0)


class Cells(NamedTuple):
    """Where the ones of a link lie, once it is arranged as [batch, kept, summed]."""

    batch: Ints
    kept: Ints
    summed: Ints


def peak_bytes(plan: Plan, leaves: Sequence[Leaf]) -> int:
    """Every operand is kept for the backward pass, and a step works on a few copies of its own."""
    entries = list(plan.entries)
    for step in plan.steps:
        link = _link_operand(step, leaves)
        if link is not None:
            other = step.columns if link == step.left else step.rows
            entries[link] = plan.count(plan.scopes[link][:-1]) * (3 + plan.count(other))
    return 8 * (sum(entries) + 3 * max(entries, default=0))


def _link_operand(step: Step, leaves: Sequence[Leaf]) -> int | None:
    """The operand that stays sparse. Where two links meet, the smaller is built in full."""
    for tensor in (step.left, step.right):
        if tensor < len(leaves) and isinstance(leaves[tensor], Link):
            return tensor
    return None


class Run:
    """The forward pass, with its operands kept. Variables in `maximised` take a max in place of a sum."""

    def __init__(self, plan: Plan, leaves: Sequence[Leaf], maximised: frozenset[int] = frozenset()) -> None:
        self.plan = plan
        self.operands: dict[int, Scaled] = {}
        self.links: dict[int, Cells] = {}
        results: dict[int, Leaf] = dict(enumerate(leaves))
        with task("Summing out", sum(plan.entries[plan.leaves :])) as progress:
            done = 0
            for index, step in enumerate(plan.steps):
                link = _link_operand(step, leaves)
                maximise = bool(maximised) and not maximised.isdisjoint(step.summed)
                if link is None:
                    results[plan.leaves + index] = self._forward(step, results, maximise)
                else:
                    results[plan.leaves + index] = self._forward_link(step, link, results, maximise)
                done += plan.entries[plan.leaves + index]
                progress.update(done)
        self._roots = {root: self._table(results[root]) for root in plan.roots}
        self.log_total = math.fsum(float(value.logs().item()) for value in self._roots.values())
        if self.log_total == -math.inf:
            raise Impossible

    def beliefs(self, scopes: Sequence[Scope]) -> list[Floats]:
        """The posterior over each scope, which must lie within some leaf: a tensor times its gradient, summed."""
        asked_of: dict[int, list[int]] = {}
        for position, tensor in enumerate(self._smallest_holders(scopes)):
            asked_of.setdefault(tensor, []).append(position)
        tables: list[Floats] = [_ONE.values] * len(scopes)
        for tensor, gradient, axes in self._descend(asked_of):
            for position in asked_of[tensor]:
                tables[position] = self._belief(self.operands[tensor], gradient, axes, scopes[position])
        return tables

    def gradients(self, leaves: Sequence[int]) -> list[Floats]:
        """The gradient of ln P(evidence) for each of these leaves, in its own shape."""
        found = {root: -value.logs().reshape(()) for root, value in self._roots.items()}
        for leaf, gradient, axes in self._descend(set(leaves)):
            logs, scope = gradient.unshifted_logs(), self.plan.scopes[leaf]
            logs = logs - np.logaddexp.reduce((logs + self.operands[leaf].logs()).ravel())
            found[leaf] = logs.reshape([self.plan.sizes[v] for v in axes]).transpose([axes.index(v) for v in scope])
        return [np.exp(np.minimum(found[leaf], _LARGEST_LOG)) for leaf in leaves]

    def _descend(self, asked: Collection[int]) -> Iterator[tuple[int, Scaled, Scope]]:
        """The backward pass. Yields each operand asked for, its gradient in proportion, and the order of its axes."""
        plan, wanted = self.plan, set(asked)
        for tensor, step in enumerate(plan.steps, plan.leaves):
            if step.left in wanted or step.right in wanted:
                wanted.add(tensor)
        gradients: dict[int, tuple[Scaled, Scope]] = dict.fromkeys(plan.roots, (_ONE, ()))
        for tensor in sorted((tensor for tensor in wanted if tensor >= plan.leaves), reverse=True):
            step = plan.steps[tensor - plan.leaves]
            gradient = self._arranged(*gradients.pop(tensor), (step.batch, step.rows, step.columns))
            for operand in (step.left, step.right):
                if operand in wanted:
                    own, axes = self._backward(step, operand, gradient)
                    if operand >= plan.leaves:
                        gradients[operand] = own, axes
                    if operand in asked:
                        yield operand, own, axes

    def _forward(self, step: Step, results: dict[int, Leaf], maximise: bool) -> Scaled:
        left = self._keep(step.left, results, (step.batch, step.rows, step.summed))
        right = self._keep(step.right, results, (step.batch, step.summed, step.columns))
        return matrix_product(left, right, maximise)

    def _forward_link(self, step: Step, tensor: int, results: dict[int, Leaf], maximise: bool) -> Scaled:
        link = results.pop(tensor)
        assert isinstance(link, Link)
        on_left = tensor == step.left
        kept = step.rows if on_left else step.columns
        self.links[tensor] = cells = self._cells(link, (step.batch, kept, step.summed))
        if on_left:
            other = self._keep(step.right, results, (step.batch, step.summed, step.columns))
        else:
            other = _transposed(self._keep(step.left, results, (step.batch, step.rows, step.summed)))
        result = scattered(
            other, (cells.batch, cells.summed), (cells.batch, cells.kept), self.plan.count(kept), maximise
        )
        return result if on_left else _transposed(result)

    def _backward(self, step: Step, operand: int, gradient: Scaled) -> tuple[Scaled, Scope]:
        """The gradient of one operand, arranged as that operand is."""
        is_left = operand == step.left
        other = step.right if is_left else step.left
        if other in self.links:
            batch, kept, summed = self.links[other]
            source = _transposed(gradient) if is_left else gradient
            result = scattered(source, (batch, kept), (batch, summed), self.plan.count(step.summed))
            result = _transposed(result) if is_left else result
        elif is_left:
            result = matrix_product(gradient, _transposed(self.operands[other]))
        else:
            result = matrix_product(_transposed(self.operands[other]), gradient)
        return result, step.batch + (step.rows + step.summed if is_left else step.summed + step.columns)

    def _belief(self, value: Scaled, gradient: Scaled, axes: Scope, scope: Scope) -> Floats:
        rest = tuple(variable for variable in axes if variable not in scope)
        belief = matrix_product(
            self._arranged(value, axes, (scope, (), rest)), self._arranged(gradient, axes, (scope, rest, ()))
        )
        return belief.proportions().reshape([self.plan.sizes[variable] for variable in scope])

    def _smallest_holders(self, scopes: Sequence[Scope]) -> list[int]:
        plan = self.plan
        holders: dict[int, list[int]] = {scope[0]: [] for scope in scopes}
        for tensor in sorted(self.operands, key=plan.entries.__getitem__):
            for variable in plan.scopes[tensor]:
                if variable in holders:
                    holders[variable].append(tensor)
        return [next(t for t in holders[scope[0]] if set(scope) <= set(plan.scopes[t])) for scope in scopes]

    def _keep(self, tensor: int, results: dict[int, Leaf], groups: Groups) -> Scaled:
        operand = self._arranged(self._table(results.pop(tensor)), self.plan.scopes[tensor], groups)
        self.operands[tensor] = operand
        return operand

    def _table(self, leaf: Leaf) -> Scaled:
        if isinstance(leaf, Link):
            return Scaled(leaf.as_factor(self.plan.sizes[leaf.scope[-1]]).values, 0, 0)
        return leaf

    def _arranged(self, table: Scaled, axes: Scope, groups: Groups) -> Scaled:
        """The table with three axes, one for each group of variables."""
        first, second, third = groups
        values, order, count = table.values, first + second + third, self.plan.count
        if order != axes:
            sizes = self.plan.sizes
            values = values.reshape([sizes[v] for v in axes]).transpose([axes.index(v) for v in order])
        return table.holding(values.reshape(count(first), count(second), -1))

    def _cells(self, link: Link, groups: Groups) -> Cells:
        states = dict(zip(link.scope, (*np.indices(link.outcome.shape, sparse=True), link.outcome), strict=True))
        flat = []
        for group in groups:
            index = np.zeros(link.outcome.shape, np.intp)
            for variable in group:
                index = index * self.plan.sizes[variable] + states[variable]
            flat.append(np.ravel(index))
        return Cells(*flat)


def _transposed(table: Scaled) -> Scaled:
    return table.holding(table.values.swapaxes(1, 2))
