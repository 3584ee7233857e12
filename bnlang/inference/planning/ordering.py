"""The search for an elimination order. It goes on for as long as a better order could repay it."""

import itertools
import random
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bnlang.inference.planning.elimination import Elimination

HOPELESS_COST = 1e15

# Effort is counted in units of about a microsecond, not by a clock, so that the same query gets the same plan.
_WORK_PER_PRODUCT = 0.0003
# Near the memory limit a better order decides whether the plan fits at all, which is worth a longer search.
_COSTLY, _MORE_FOR_COSTLY = 2e8, 4
_MOST_WORK = 2_000_000
_WORTH_SEARCHING = 1e12


class Order(NamedTuple):
    """`cost` counts products. `variables` is None where every order tried passed the limit on cost."""

    variables: list[int] | None
    cost: float


def find_order(
    scopes: Sequence[Sequence[int]],
    sizes: Sequence[int],
    runs: float = 1,
    last: Collection[int] = (),
    most_cost: float = HOPELESS_COST,
) -> Order:
    """The cheapest order found for a plan that will run this many times. The `last` variables go after all others."""
    best = Order(None, most_cost)
    starts: dict[bool, Elimination] = {}
    rng = random.Random(0)
    mixed_sizes = len({sizes[variable] for scope in scopes for variable in scope}) > 1
    work = last_gain = 0
    for attempt in itertools.count():
        weighted = mixed_sizes and attempt % 2 == 0
        if weighted not in starts:
            starts[weighted] = start = Elimination(scopes, sizes, sizes if weighted else [1] * len(sizes))
            start.remove_simplicial(variable for variable in start.neighbours if variable not in last)
        trial = starts[weighted].copy()
        noise, size_weight = (0.0, 0.01) if attempt < 2 else (rng.choice((0.3, 1, 2)), rng.choice((0.01, 0.1, 0.5)))
        bias = {variable: noise * rng.random() for variable in trial.neighbours}
        phases = [{v: b for v, b in bias.items() if (v in last) == is_last} for is_last in (False, True)]
        if all(trial.remove_greedily(phase, size_weight, best.cost) for phase in phases) and trial.cost <= best.cost:
            last_gain = attempt if trial.cost < 0.95 * best.cost else last_gain
            best = Order(trial.order, trial.cost)
        work += trial.work + 20
        avoidable = (best.cost - starts[weighted].cost) * (_MORE_FOR_COSTLY if best.cost > _COSTLY else 1)
        if work > min(avoidable * runs * _WORK_PER_PRODUCT, _MOST_WORK):
            break
        # A small graph has few good orders, so a long run without a gain means that there is none to find.
        promising = best.variables is not None and best.cost < _WORTH_SEARCHING
        if attempt - last_gain >= (10 + len(bias) if promising else 3):
            break
    return best
