"""One run of the search for a layer of hidden causes.

Plain EM gets stuck with two causes in one unit and one cause in two. So a run starts with twice the units, keeps
weights soft while the units sort themselves out, and then drops those that add least.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bnlang.data.rows import MISSING, States
from bnlang.learning.causes.circuit import Chains, Circuit
from bnlang.learning.kinds.dirichlet import FIRST_WEIGHTS
from bnlang.model.arrays import Floats, Ints, Mask

_MARGIN = 1e-4
_SOFT, _SHARP = 0.8, 1 - _MARGIN
_SHAKEN = 0.3, 1.0
_SWEEPS = 2
_GROWING, _AFTER_PRUNING, _SHARPENING, _SCORING = 150, 3, 100, 40
_MOST_PRUNINGS = 10
# With more targets than this, each row says more about its causes, and fewer iterations do.
_FEW_TARGETS, _LEAST_PACE = 40, 0.2

Tick = Callable[[], None]


class Problem(NamedTuple):
    """`known` is as `Chains` takes it, and the links among its units have `parents`, `children` and `weights`.

    Each of `size` new units gets a link to each of `targets`, with the `target_weights`. A weight to find is NaN.
    """

    known: States
    parents: Ints
    children: Ints
    weights: Floats
    size: int
    targets: Ints
    target_weights: Floats


class Solution(NamedTuple):
    """The `weights` of the given links, and each new unit's prior and weights. `states` has the new units last."""

    score: float
    weights: Floats
    priors: Floats
    target_weights: Floats
    states: States


def run_once(problem: Problem, base: Solution | None, rng: np.random.Generator, tick: Tick) -> Solution:
    """One run, from nothing or from the units of `base`. It calls `tick` after each iteration."""
    run = _Run(problem, base, rng, tick)
    run.iterate(_GROWING, _SOFT)
    for dropped in np.array_split(range(problem.size), min(problem.size, _MOST_PRUNINGS)):
        run.prune(len(dropped))
        run.iterate(_AFTER_PRUNING, _SOFT)
    run.iterate(_SHARPENING, _SHARP)
    return run.solution()


class _Run:
    """The links are in this order: the new units' priors, the given links, and each new unit's own links."""

    def __init__(self, problem: Problem, base: Solution | None, rng: np.random.Generator, tick: Tick) -> None:
        self._problem, self._rng, self._tick = problem, rng, tick
        self._pace = min(1.0, max(_LEAST_PACE, _FEW_TARGETS / len(problem.targets)))
        rows, self._first = problem.known.shape
        count = 2 * problem.size
        self._units = self._first + np.arange(count)
        self._chains = Chains(np.hstack([problem.known, np.full((rows, count), MISSING, np.int8)]))
        parents = np.concatenate([np.zeros(count, int), problem.parents, np.repeat(self._units, len(problem.targets))])
        children = np.concatenate([self._units, problem.children, np.tile(problem.targets, count)])
        self._circuit = Circuit(self._first + count, parents, children)
        given = np.concatenate([np.full(count, np.nan), problem.weights, np.tile(problem.target_weights, count)])
        self._is_free: Mask = np.isnan(given)
        self._weights = np.where(self._is_free, rng.uniform(*FIRST_WEIGHTS, len(given)), given)
        if base:
            self._take_over(base)

    def _take_over(self, base: Solution) -> None:
        """The busier half of the units are each split into two unlike copies, in case they hold two causes."""
        priors, _, weights = self._parts()
        size = self._problem.size
        priors[:size], weights[:size] = base.priors, base.target_weights
        split = np.argsort(-base.priors * base.target_weights.sum(axis=1))[: (size + 1) // 2]
        copies = np.append(split, size + np.arange(len(split)))
        priors[copies] = np.tile(priors[split] / 2, 2)
        shaken = np.tile(weights[split], (2, 1)) * self._rng.uniform(*_SHAKEN, weights[copies].shape)
        weights[copies] = np.where(np.isnan(self._problem.target_weights), shaken, self._problem.target_weights)
        self._chains.warm_up(self._circuit, self._weights, self._rng)

    def iterate(self, iterations: int, cap: float) -> None:
        caps = np.where(self._circuit.parents == 0, _SHARP, cap)
        for _ in range(math.ceil(self._pace * iterations)):
            trials, fired = self._chains.sweep(self._circuit, self._weights, _SWEEPS, self._rng)
            # A damped step to the mode, which stays defined for a unit that was never on.
            stepped = np.clip((2 * self._weights + fired) / (2 + trials), _MARGIN, caps)
            np.copyto(self._weights, stepped, where=self._is_free)
            self._tick()

    def prune(self, count: int) -> None:
        """A unit is worth what its nearest twin could not do instead. A leak can stand in for its strongest link."""
        priors, _, weights = self._parts()
        gaps = np.array([np.abs(weights - own).sum(axis=1) for own in weights])
        np.fill_diagonal(gaps, weights.sum(axis=1) - weights.max(axis=1))
        is_dropped = np.zeros(len(priors), bool)
        for _ in range(count):
            least = np.argmin(np.where(is_dropped, np.inf, priors * gaps.min(axis=1)))
            twin = gaps[least].argmin()
            priors[twin] += priors[least] * (1 - priors[twin])
            is_dropped[least], gaps[:, least] = True, np.inf
        self._drop(self._units[is_dropped])

    def _drop(self, units: Ints) -> None:
        parents, children = self._circuit.parents, self._circuit.children
        kept = ~(np.isin(parents, units) | np.isin(children, units))
        self._circuit = Circuit(self._first + 2 * self._problem.size, parents[kept], children[kept])
        self._weights, self._is_free = self._weights[kept], self._is_free[kept]
        self._units = np.setdiff1d(self._units, units)
        self._chains.switch_off(units)

    def solution(self) -> Solution:
        priors, given, weights = self._parts()
        states = self._chains.states()[:, np.append(np.arange(self._first), self._units)]
        return Solution(self._score(), given, priors, weights, states)

    def _parts(self) -> tuple[Floats, Floats, Floats]:
        count = len(self._units)
        priors, given, own = np.split(self._weights, [count, count + len(self._problem.weights)])
        return priors, given, own.reshape(count, -1)

    def _score(self) -> float:
        """Sums each row's chance over the distinct states that its chain visits."""
        visits = []
        for _ in range(math.ceil(self._pace * _SCORING)):
            self._chains.sweep(self._circuit, self._weights, 1, self._rng)
            visits.append(self._chains.log_joints(self._circuit, self._weights))
        logs = np.sort(visits, axis=0)
        is_new = np.diff(logs, axis=0, prepend=-np.inf) > 0
        return float(np.sum(logs[-1] + np.log(np.sum(np.exp(logs - logs[-1]), axis=0, where=is_new))))
