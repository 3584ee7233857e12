"""Expectation-maximisation from several starts: each gets a short run, and the best goes on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import Error
from bnlang.base.progress import task
from bnlang.learning.causes.layers import layers_in
from bnlang.learning.causes.wiring import Wiring
from bnlang.learning.climb import CLOSE, ROUGH, Climb
from bnlang.learning.e_steps import ESteps
from bnlang.learning.starts import Start
from bnlang.learning.steps import Steps
from bnlang.learning.unknowns import Fits
from bnlang.model.arrays import Floats, Ints

MOST_ITERATIONS = 5000
_RESTARTS, _SAMPLED_RESTARTS = 10, 4
_TRIAL_ITERATIONS = 60


class Outcome(NamedTuple):
    """The best run, the number of starts that were tried, and the hidden causes whose start was searched for."""

    climb: Climb
    restarts: int
    searched: tuple[str, ...]


def by_em(steps: Steps, iterations: int | None, restarts: int | None, seed: int) -> Outcome:
    steps.survey.merge_equal_rows()
    wiring, rng = Wiring(steps), np.random.default_rng(seed)
    layers = layers_in(steps, wiring)
    searched = tuple(unit.name for layer in layers for number in layer if (unit := wiring.units[number]))
    weights = _searched(steps, wiring, layers, restarts or _SAMPLED_RESTARTS, rng) if layers else None
    e_steps, is_symmetric = ESteps(steps, wiring, layers), _is_symmetric(steps)
    # Where the search has placed every hidden variable, its own starts were the restarts.
    is_placed = bool(layers) and steps.relevant <= steps.survey.observed.union(searched)
    starts = 1 if is_placed else restarts or (_RESTARTS if is_symmetric else 1)

    def climbs() -> Iterator[Climb]:
        for attempt, generator in enumerate(rng.spawn(starts)):
            if e_steps.is_sampled and not restarts and attempt == _SAMPLED_RESTARTS:
                return
            start = Start(steps.survey, generator if attempt or is_symmetric else None, is_first=not attempt)
            fits = _first_values(steps, start)
            yield e_steps.climb(fits if weights is None else wiring.with_weights(fits, weights), generator)

    most = iterations or MOST_ITERATIONS
    best, tried = _best_of(climbs(), min(most, _TRIAL_ITERATIONS))
    best.go_on(most, CLOSE)
    return Outcome(best, (restarts or _SAMPLED_RESTARTS) if is_placed else tried, searched)


def _searched(steps: Steps, wiring: Wiring, layers: list[Ints], starts: int, rng: np.random.Generator) -> Floats:
    from bnlang.learning.causes.search import searched_weights  # Loads Numba.

    return searched_weights(wiring, layers, steps.survey, starts, rng)


def _best_of(climbs: Iterator[Climb], iterations: int) -> tuple[Climb, int]:
    """After a short trial of each. Also gives their number."""
    best: Climb | None = None
    failures, tried = [], 0
    with task("Trying starts") as trying:
        for tried, climb in enumerate(climbs, 1):
            try:
                climb.go_on(iterations, ROUGH)
            except Error as collapse:
                failures.append(collapse)
            else:
                best = climb if best is None or climb.score > best.score else best
            trying.update(tried, f"{tried} tried")
    if best is None:
        raise failures[0]
    return best, tried


def _is_symmetric(steps: Steps) -> bool:
    """Whether the data leaves some variable, or two states of one, with nothing to tell their roles apart."""
    survey = steps.survey
    unnamed_states = (np.count_nonzero(~survey.seen[name]) > 1 for name in survey.with_blanks & survey.seen.keys())
    return not survey.observed >= steps.relevant or any(unnamed_states)


def _first_values(steps: Steps, start: Start) -> Fits:
    """Where nothing is random or written, the complete rows say where to begin: a few labels then name the classes."""
    fits = [each.start(start) for each in steps.parameters]
    if start.generator or steps.unknowns.marks.refit or not steps.survey.with_blanks:
        return fits
    if (statistics := steps.count_complete_rows(fits)) is None:
        return fits
    return [each.start_from(n, fit) for each, n, fit in zip(steps.parameters, statistics, fits, strict=True)]
