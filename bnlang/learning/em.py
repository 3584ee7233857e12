"""Expectation-maximisation: count, estimate, and repeat. Several starts get a short run, and the best goes on."""

import math
from collections.abc import Iterator

import numpy as np

from bnlang.base.errors import Error
from bnlang.base.progress import task
from bnlang.learning.barren import is_given
from bnlang.learning.starts import Start
from bnlang.learning.steps import Steps
from bnlang.learning.survey import Batch
from bnlang.learning.unknowns import Fits

MOST_ITERATIONS = 5000
_RESTARTS = 10
_TRIAL_ITERATIONS = 60
# What is still to gain, for each row, when a trial ends and when EM has converged.
_ROUGH, _CLOSE = 1e-5, 1e-11
# A slow run also ends once the gain that is left is far below what the data could tell apart.
_PATIENCE, _NEGLIGIBLE = 200, 0.01


class Climb:
    """One run of EM. `trace` has the objective at the start, and after each iteration."""

    def __init__(self, steps: Steps, fits: Fits) -> None:
        self._steps = steps
        self.count = steps.count(fits)
        self.trace = [steps.objective(self.count)]

    @property
    def iterations(self) -> int:
        return len(self.trace) - 1

    def go_on(self, most_iterations: int, tolerance: float) -> None:
        with task("EM") as running:
            while self.iterations < most_iterations and not self.is_within(tolerance):
                self.count = self._steps.count(self._steps.estimate(self.count, within_em=True))
                self.trace.append(self._steps.objective(self.count))
                running.update(self.iterations, f"iteration {self.iterations}, objective {self.trace[-1]:.8g}")

    def is_within(self, tolerance: float) -> bool:
        """Gains shrink by a steady ratio near a maximum, so their sum can be foreseen. Near a saddle they grow."""
        if self.iterations < 2:
            return False
        earlier, gain = np.diff(self.trace[-3:])
        if gain <= 1e-14 * abs(self.trace[-1]):
            return True
        left = gain / (1 - gain / earlier) if gain < earlier and self.iterations > 2 else math.inf
        return bool(left <= max(tolerance * self._steps.survey.count, _NEGLIGIBLE * (self.iterations >= _PATIENCE)))

    @property
    def has_converged(self) -> bool:
        return self.is_within(_CLOSE)


def by_em(steps: Steps, iterations: int | None, restarts: int | None, seed: int) -> tuple[Climb, int]:
    """The best run, and the number of starts that were tried."""
    steps.survey.merge_equal_rows()
    is_symmetric, most = _is_symmetric(steps), iterations or MOST_ITERATIONS
    restarts = restarts or (_RESTARTS if is_symmetric else 1)
    best: Climb | None = None
    failures = []
    with task("Trying starts", restarts) as trying:
        for attempt, generator in enumerate(np.random.default_rng(seed).spawn(restarts)):
            start = Start(steps.survey, generator if attempt or is_symmetric else None, is_first=not attempt)
            climb = Climb(steps, _first_values(steps, start))
            try:
                climb.go_on(min(most, _TRIAL_ITERATIONS), _ROUGH)
            except Error as collapse:
                failures.append(collapse)
            else:
                best = climb if best is None or climb.trace[-1] > best.trace[-1] else best
            trying.update(attempt + 1)
    if best is None:
        raise failures[0]
    best.go_on(most, _CLOSE)
    return best, restarts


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
    if next(_complete_rows(steps), None) is None:
        return fits
    count = steps.count(fits, _complete_rows(steps))
    return [each.start_from(n, fit) for each, n, fit in zip(steps.parameters, count.statistics, fits, strict=True)]


def _complete_rows(steps: Steps) -> Iterator[Batch]:
    for rows, weights in steps.survey.batches():
        is_complete = np.ones(rows.count, bool)
        for name in steps.survey.with_blanks & steps.survey.observed:
            is_complete &= is_given(rows, name)
        if is_complete.any():
            yield Batch(rows.take(is_complete), None if weights is None else weights[is_complete])
