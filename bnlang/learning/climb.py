"""One run of expectation-maximisation: count, estimate, and repeat."""

import math
from abc import ABC, abstractmethod

import numpy as np

from bnlang.base.progress import task
from bnlang.learning.steps import Count, Steps
from bnlang.learning.unknowns import Fits

# What is still to gain, for each row, when a trial ends and when EM has converged.
ROUGH, CLOSE = 1e-5, 1e-11
# A slow run also ends once the gain that is left is far below what the data could tell apart.
_PATIENCE, _NEGLIGIBLE = 200, 0.01


class Climb(ABC):
    """`trace` has the objective at the start and after each iteration, where that is known."""

    def __init__(self, steps: Steps, fits: Fits) -> None:
        self._steps = steps
        self.iterations = 0
        self.trace: list[float] = []
        self._latest = self._counted(fits)

    def go_on(self, most_iterations: int, tolerance: float) -> None:
        with task("EM") as running:
            while self.iterations < most_iterations and not self.is_within(tolerance):
                self.iterations += 1
                self._latest = self._counted(self._estimated(self._latest))
                objective = f", objective {self.trace[-1]:.8g}" if self.trace else ", by sampling"
                running.update(self.iterations, f"iteration {self.iterations}{objective}")

    @abstractmethod
    def _counted(self, fits: Fits) -> Count:
        """The E-step."""

    def _estimated(self, count: Count) -> Fits:
        """The M-step."""
        return self._steps.estimate(count, within_em=True)

    @abstractmethod
    def is_within(self, tolerance: float) -> bool: ...

    @property
    def has_converged(self) -> bool:
        return self.is_within(CLOSE)

    @property
    def count(self) -> Count:
        """The result so far."""
        return self._latest

    @property
    def averaged(self) -> int:
        """How many draws of the rows the result is the mean of: 0 if nothing was drawn."""
        return 0

    @property
    @abstractmethod
    def score(self) -> float:
        """For choosing among runs of one kind. Higher is better."""


class ExactClimb(Climb):
    """Raises `TooLarge` if the plan for a row does not fit in memory, or has more than `most_products`."""

    def __init__(self, steps: Steps, fits: Fits, most_products: float) -> None:
        self._most_products = most_products
        super().__init__(steps, fits)

    def _counted(self, fits: Fits) -> Count:
        count = self._steps.count(fits, most_products=self._most_products)
        self.trace.append(self._steps.objective(count))
        return count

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
    def score(self) -> float:
        return self.trace[-1]
