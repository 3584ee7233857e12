"""Chooses where EM begins: each layer of hidden causes is fitted in turn, to the rows and to the layers below it."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait

import numpy as np

from bnlang.base.cores import cores
from bnlang.base.progress import task
from bnlang.data.rows import MISSING, States
from bnlang.learning.causes.run import Problem, Solution, run_once
from bnlang.learning.causes.wiring import Wiring
from bnlang.learning.survey import Survey
from bnlang.model.arrays import Floats, Ints, Mask

_LEAST_ROWS, _ROWS_FOR_A_UNIT = 4000, 60
_RUNS_IN_A_ROUND, _MOST_ROUNDS, _PATIENCE = 2, 20, 2
# For each row. A smaller gain is noise in the score.
_REAL_GAIN = 0.01
_SECONDS_IN_A_WAIT = 0.1


def searched_weights(
    wiring: Wiring, layers: list[Ints], survey: Survey, starts: int, rng: np.random.Generator
) -> Floats:
    """A weight for each link, or NaN where the search has nothing to say. `layers` go from the data upwards."""
    wanted = max(_LEAST_ROWS, _ROWS_FOR_A_UNIT * max(map(len, layers)))
    known = np.vstack([wiring.known(rows) for rows in survey.some_rows(wanted, rng)])
    is_known, weights = ~wiring.is_hidden, np.full(len(wiring.parents), np.nan)
    for layer in layers:
        own = np.array([wiring.links_from(unit) for unit in layer])
        problem, given, units = _problem(wiring, own, known, is_known)
        best = best_of_rounds(problem, starts, rng)
        leaks = (wiring.parents == 0) & np.isin(wiring.children, layer)
        weights[given], weights[own] = best.weights, best.target_weights
        weights[leaks] = best.priors if leaks.any() else ()
        known[:, np.append(units, layer)], is_known[layer] = best.states, True
    return weights


def _problem(wiring: Wiring, own: Ints, known: States, is_known: Mask) -> tuple[Problem, Ints, Ints]:
    """For the layer with the links `own`. Also gives the other links and the units that take part."""
    targets = wiring.children[own[0]]
    given = np.flatnonzero(is_known[wiring.parents] & np.isin(wiring.children, targets))
    units = np.union1d(wiring.parents[given], targets)
    # Another cause of the targets has no links of its own here, so a blank in it cannot be drawn.
    cells = np.where((known[:, units] == MISSING) & ~np.isin(units, targets), 0, known[:, units])
    parents, children, targets = (
        np.searchsorted(units, some) for some in (wiring.parents[given], wiring.children[given], targets)
    )
    problem = Problem(cells, parents, children, wiring.fixed[given], len(own), targets, wiring.fixed[own[0]])
    return problem, given, units


def best_of_rounds(problem: Problem, starts: int, rng: np.random.Generator) -> Solution:
    """Some runs from nothing, and then rounds of runs from the best so far, until these stop gaining."""
    is_over = threading.Event()
    with task(f"Searching for {problem.size:,} causes") as searching, ThreadPoolExecutor(cores()) as pool:

        def tick() -> None:
            if is_over.is_set():
                raise CancelledError

        def best_from(base: Solution | None, runs: int) -> Solution:
            futures = [pool.submit(run_once, problem, base, own, tick) for own in rng.spawn(runs)]
            # A signal that lands on another thread does not end a wait, so Ctrl-C is noticed between short ones.
            while wait(futures, _SECONDS_IN_A_WAIT).not_done:
                pass
            return max((future.result() for future in futures), key=_score)

        try:
            best, idle = best_from(None, starts), 0
            for done in range(1, _MOST_ROUNDS + 1):
                searching.update(done, f"round {done}, log-likelihood about {best.score:,.0f}")
                found = best_from(best, _RUNS_IN_A_ROUND)
                idle = 0 if found.score > best.score + _REAL_GAIN * len(problem.known) else idle + 1
                best = max(best, found, key=_score)
                if idle == _PATIENCE:
                    break
            return best
        finally:
            is_over.set()  # On Ctrl-C, the pool would otherwise wait for whole runs.


def _score(solution: Solution) -> float:
    return solution.score
