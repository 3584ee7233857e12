"""Exact inference by a plan made for one query: pruned to what matters, with the evidence sliced out."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.base.progress import task
from bnlang.inference.dense.run import Leaf, Run, peak_bytes
from bnlang.inference.dense.scaled import Scaled, multiplied
from bnlang.inference.dense.threads import one_blas_thread
from bnlang.inference.dense.trace import trace
from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Beliefs, TooLarge
from bnlang.inference.planning.ordering import find_order
from bnlang.inference.planning.plan import PRODUCTS_PER_FACTOR, Plan, Scope
from bnlang.inference.planning.reduction import Reduced
from bnlang.model.arrays import Floats, Ints, draw_columns
from bnlang.model.factor import Factor, Link

_WORTH_LIMITING_THREADS = 500_000


class Tailored:
    """A plan for the posterior over some scopes. Raises `TooLarge` if it would not fit in memory.

    The `last` variables are eliminated after all others. The `tracked` factors join those of `reduced` as leaves of
    their own, with no state dropped, so that each of their entries has a gradient.
    """

    @collector_paused()
    def __init__(
        self,
        reduced: Reduced,
        scopes: Sequence[Scope],
        memory: int,
        last: Collection[int] = (),
        is_thorough: bool = True,
        tracked: Sequence[Factor] = (),
    ) -> None:
        self.reduced = reduced
        self.scopes = scopes
        self._last = last
        self._tracked = tracked
        with task("Planning"):
            leaves = self._leaves()
            # Following the zeros is worth its time only where the plan would otherwise cost more than planning does.
            cheap = min(len(leaves) * PRODUCTS_PER_FACTOR, memory // 32)
            order = find_order([scope for scope, _ in leaves], reduced.sizes, last=last, most_cost=cheap)
            if order.variables is None and is_thorough:
                if not tracked and reduced.drop_impossible_states():
                    leaves = self._leaves()
                order = find_order([scope for scope, _ in leaves], reduced.sizes, last=last)
        if order.variables is None:
            raise TooLarge(order.cost, is_lower_bound=True)
        self.cost = order.cost
        self.plan = Plan([scope for scope, _ in leaves], reduced.sizes, order.variables)
        self.leaves = [leaf for _, leaf in leaves]
        needed = peak_bytes(self.plan, self.leaves)
        if needed > memory:
            raise TooLarge(needed)

    @cached_property
    def run(self) -> Run:
        with self._threads():
            return Run(self.plan, self.leaves)

    @collector_paused()
    def beliefs(self) -> Beliefs:
        free = [self.reduced.free(scope) for scope in self.scopes]
        with self._threads():
            found = iter(self.run.beliefs([scope for scope in free if scope]))
        tables = [next(found) if scope else np.ones(()) for scope in free]
        return Beliefs(self.run.log_total, list(map(self.reduced.restored, self.scopes, tables)))

    @collector_paused()
    def log_gradients(self, first: Floats) -> tuple[float, list[Floats]]:
        """With these values in the first tracked factor: ln P(evidence), and the logs of its gradient for each other.

        Like those factors in the plan, the gradients have the known variables sliced out.
        """
        leaf = Scaled.of(first.reshape([self.reduced.sizes[variable] for variable in self.plan.scopes[0]]))
        with self._threads():
            run = Run(self.plan, [leaf, *self.leaves[1:]])
            return run.log_total, run.log_gradients(range(1, len(self._tracked)))

    def log_total(self) -> float:
        """ln P(evidence), with none of the run kept."""
        with self._threads():
            return Run(self.plan, self.leaves).log_total

    def most_likely(self, maximised: frozenset[int]) -> tuple[dict[int, int], float]:
        """The best states of these variables, which must come after all others, and the log of their joint total."""
        with self._threads():
            run = Run(self.plan, self.leaves, maximised)
        best = trace(run, 1, lambda weights: weights.argmax(axis=1), only=maximised)
        return {v: states.item() for v, states in self._in_full_domains(best).items()}, run.log_total

    def draw(self, count: int, rng: np.random.Generator) -> dict[int, Ints]:
        """Independent draws from the posterior. A variable that is known gets its one state, which broadcasts."""
        drawn = trace(self.run, count, lambda weights: draw_columns(weights, rng.random(len(weights))))
        return self._in_full_domains(drawn)

    def _in_full_domains(self, traced: dict[int, Ints]) -> dict[int, Ints]:
        states = traced | {
            variable: kept[traced[variable]] for variable, kept in self.reduced.kept.items() if variable in traced
        }
        return states | {variable: np.array(state) for variable, state in self.reduced.known.items()}

    def _threads(self) -> AbstractContextManager[None]:
        return one_blas_thread() if self.cost > _WORTH_LIMITING_THREADS else nullcontext()

    def _leaves(self) -> list[tuple[Scope, Leaf]]:
        """Factors of one scope are multiplied at once. Tables of ones hold joint scopes and lone variables."""
        tables: dict[Scope, list[Floats]] = {}
        leaves: list[tuple[Scope, Leaf]] = []
        for factor in [*map(self.reduced.sliced, self._tracked), *self.reduced.factors]:
            if isinstance(factor, Link):
                leaves.append((factor.scope, factor))
            elif len(leaves) < len(self._tracked):
                leaves.append((factor.scope, Scaled.of(factor.values)))
            else:
                tables.setdefault(factor.scope, []).append(factor.values)
        # A loop's passes share one table, which need be measured only once.
        products: dict[tuple[int, ...], Scaled] = {}
        for scope, group in tables.items():
            key = tuple(map(id, group))
            leaves.append((scope, products.get(key) or products.setdefault(key, multiplied(group))))
        leaves += [(scope, Scaled.of_logs(logs)) for scope, logs in self.reduced.log_factors]
        joints = {free for scope in self.scopes if len(scope) > 1 and len(free := self.reduced.free(scope)) > 1}
        # A leaf of its own keeps each last variable from being summed early, when its other tensors meet.
        joints.update((variable,) for variable in self.reduced.free(tuple(self._last)))
        ones = [self.reduced.ones(scope) for scope in sorted(joints)]
        ones += self.reduced.padding([*(scope for scope, _ in leaves), *joints])
        return leaves + [(scope, Scaled(values, 0, 0)) for scope, values in ones]


def tailor(model: Numbered, findings: Findings, scopes: Sequence[Scope], memory: int) -> Tailored:
    return Tailored(Reduced.of(model, findings, findings.relevant(model, scopes)), scopes, memory)
