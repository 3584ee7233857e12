"""One run of a plan: forward for the probability of the evidence, backward for beliefs."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.base.progress import task
from bnlang.inference.dense.scaled import Scaled, entrywise_product, matrix_product, scattered
from bnlang.inference.outcome import Impossible
from bnlang.inference.planning.plan import Plan, Scope, Step
from bnlang.model.arrays import Floats, Ints
from bnlang.model.factor import Link

Leaf = Scaled | Link

_ONE = Scaled(np.ones(()), 0, 0)


class Cells(NamedTuple):
    """Where the ones of a link lie, once it is arranged as [batch, kept, summed]."""

    batch: Ints
    kept: Ints
    summed: Ints


def peak_bytes(plan: Plan, leaves: Sequence[Leaf]) -> int:
    """Every operand is kept for the backward pass, and a step works on a few copies of its own."""
    entries = list(plan.entries)
    for step, link in _sparse_operands(plan, leaves).items():
        _, height, _, width = plan.steps[step].shape
        entries[link] = plan.count(plan.scopes[link][:-1]) * (3 + (width if link == plan.steps[step].left else height))
    return 8 * (sum(entries) + 3 * max(entries, default=0))


def _sparse_operands(plan: Plan, leaves: Sequence[Leaf]) -> dict[int, int]:
    """By step, the link that stays sparse. Where two links meet, the smaller is built in full."""
    links = {tensor for tensor, leaf in enumerate(leaves) if isinstance(leaf, Link)}
    return {
        index: step.left if step.left in links else step.right
        for index, step in enumerate(plan.steps if links else ())
        if step.left in links or step.right in links
    }


class Run:
    """The forward pass, with its operands kept. Variables in `maximised` take a max in place of a sum.

    A left operand is kept as [batch, rows, summed], and a right one as [batch, summed, columns].
    """

    def __init__(self, plan: Plan, leaves: Sequence[Leaf], maximised: frozenset[int] = frozenset()) -> None:
        self.plan = plan
        self.operands: dict[int, Scaled] = {}
        self.links: dict[int, Cells] = {}
        self._unused: dict[int, Leaf] = dict(enumerate(leaves))
        sparse = _sparse_operands(plan, leaves)
        with task("Summing out", sum(plan.entries[plan.leaves :])) as progress:
            for index, step in enumerate(plan.steps):
                maximise = not maximised.isdisjoint(step.summed)
                if index in sparse:
                    result = self._forward_link(step, sparse[index], maximise)
                else:
                    result = matrix_product(self._keep_left(step), self._keep_right(step), maximise)
                self._unused[plan.leaves + index] = result
                progress.done += plan.entries[plan.leaves + index]
        self._root_logs = {root: self._take(root).logs().item() for root in plan.roots}
        self.log_total = math.fsum(self._root_logs.values())
        if self.log_total == -math.inf:
            raise Impossible

    def beliefs(self, scopes: Sequence[Scope]) -> list[Floats]:
        """The posterior over each scope, which must lie within some leaf: a tensor times its gradient, summed."""
        asked_of: dict[int, list[int]] = {}
        for position, tensor in enumerate(self._smallest_holders(scopes)):
            asked_of.setdefault(tensor, []).append(position)
        tables: list[Floats] = [_ONE.values] * len(scopes)
        for tensor, gradient, axes in self._descend(asked_of):
            joint = self._by_variable(entrywise_product(self.operands[tensor], gradient).proportions(), axes)
            for position in asked_of[tensor]:
                tables[position] = _marginal(joint, axes, scopes[position])
        return tables

    def log_gradients(self, leaves: Sequence[int]) -> list[Floats]:
        """The logarithm of the gradient of ln P(evidence) for each of these leaves, in its own shape."""
        found = {root: np.array(-log) for root, log in self._root_logs.items()}
        for leaf, gradient, axes in self._descend(set(leaves)):
            unshifted = Scaled(gradient.values, 0, gradient.reach)  # A large shift would cancel, and cost digits.
            logs = unshifted.unshifted_logs() - entrywise_product(self.operands[leaf], unshifted).log_total()
            found[leaf] = _marginal(self._by_variable(logs, axes), axes, self.plan.scopes[leaf])
        return [found[leaf] for leaf in leaves]

    def _descend(self, asked: Collection[int]) -> Iterator[tuple[int, Scaled, Scope]]:
        """The backward pass. Yields each operand asked for, its gradient in proportion, and the order of its axes."""
        plan, wanted = self.plan, set(asked)
        above = []
        for tensor, step in enumerate(plan.steps, plan.leaves):
            if step.left in wanted or step.right in wanted:
                wanted.add(tensor)
                above.append(tensor)
        passed_down = set(above)
        gradients: dict[int, tuple[Scaled, Scope]] = dict.fromkeys(plan.roots, (_ONE, ()))
        for tensor in reversed(above):
            step = plan.steps[tensor - plan.leaves]
            batches, height, _, width = step.shape
            gradient = self._arranged(*gradients.pop(tensor), plan.scopes[tensor], (batches, height, width))
            for operand in (step.left, step.right):
                if operand in wanted:
                    own, axes = self._backward(step, operand, gradient)
                    if operand in passed_down:
                        gradients[operand] = own, axes
                    if operand in asked:
                        yield operand, own, axes

    def _forward_link(self, step: Step, tensor: int, maximise: bool) -> Scaled:
        link = self._unused.pop(tensor)
        assert isinstance(link, Link)
        on_left, (_, height, _, width) = tensor == step.left, step.shape
        self.links[tensor] = cells = self._cells(
            link, (step.batch, step.rows if on_left else step.columns, step.summed)
        )
        other = self._keep_right(step) if on_left else self._keep_left(step).transposed()
        take, put = (cells.batch, cells.summed), (cells.batch, cells.kept)
        result = scattered(other, take, put, height if on_left else width, maximise)
        return result if on_left else result.transposed()

    def _backward(self, step: Step, operand: int, gradient: Scaled) -> tuple[Scaled, Scope]:
        """The gradient of one operand, arranged as that operand is."""
        is_left = operand == step.left
        other = step.right if is_left else step.left
        if other in self.links:
            batch, kept, summed = self.links[other]
            source = gradient.transposed() if is_left else gradient
            result = scattered(source, (batch, kept), (batch, summed), self.plan.count(step.summed))
            result = result.transposed() if is_left else result
        elif is_left:
            result = matrix_product(gradient, self.operands[other].transposed())
        else:
            result = matrix_product(self.operands[other].transposed(), gradient)
        return result, step.batch + (step.rows + step.summed if is_left else step.summed + step.columns)

    def _smallest_holders(self, scopes: Sequence[Scope]) -> list[int]:
        held = self.plan.scopes
        smallest_last = sorted(self.operands, key=self.plan.entries.__getitem__)[::-1]
        holder = {variable: tensor for tensor in smallest_last for variable in held[tensor]}
        sharing: dict[int, list[int]] = {scope[0]: [] for scope in scopes if len(scope) > 1}
        for tensor in reversed(smallest_last) if sharing else ():
            for variable in sharing.keys() & held[tensor]:
                sharing[variable].append(tensor)
        return [
            next(t for t in sharing[scope[0]] if set(scope).issubset(held[t])) if len(scope) > 1 else holder[scope[0]]
            for scope in scopes
        ]

    def _keep_left(self, step: Step) -> Scaled:
        return self._keep(step.left, step.batch + step.rows + step.summed, step.shape[:3])

    def _keep_right(self, step: Step) -> Scaled:
        batches, _, sums, width = step.shape
        return self._keep(step.right, step.batch + step.summed + step.columns, (batches, sums, width))

    def _keep(self, tensor: int, order: Scope, shape: tuple[int, int, int]) -> Scaled:
        self.operands[tensor] = operand = self._arranged(self._take(tensor), self.plan.scopes[tensor], order, shape)
        return operand

    def _take(self, tensor: int) -> Scaled:
        table = self._unused.pop(tensor)
        if isinstance(table, Link):
            return Scaled(table.as_factor(self.plan.sizes[table.scope[-1]]).values, 0, 0)
        return table

    def _arranged(self, table: Scaled, axes: Scope, order: Scope, shape: tuple[int, int, int]) -> Scaled:
        """The table with its variables in another order, and grouped into three axes."""
        values = table.values
        if order != axes:
            values = self._by_variable(values, axes).transpose(*map(axes.index, order))
        return Scaled(values.reshape(shape), table.shift, table.reach)

    def _by_variable(self, values: Floats, axes: Scope) -> Floats:
        return values.reshape(*map(self.plan.sizes.__getitem__, axes))

    def _cells(self, link: Link, groups: tuple[Scope, Scope, Scope]) -> Cells:
        states = dict(zip(link.scope, (*np.indices(link.outcome.shape, sparse=True), link.outcome), strict=True))
        return Cells(*(self.plan.cells(group, states, link.outcome.shape).ravel() for group in groups))


def _marginal(joint: Floats, axes: Scope, scope: Scope) -> Floats:
    if axes == scope:
        return joint
    order = [*map(axes.index, scope), *(at for at, variable in enumerate(axes) if variable not in scope)]
    marginal: Floats = np.add.reduce(joint.transpose(order), tuple(range(len(scope), len(axes))))
    return marginal
