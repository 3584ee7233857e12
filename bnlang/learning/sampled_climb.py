"""EM with a sampled E-step. Its values never come to rest, so late counts are averaged, and it ends when those do."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from bnlang.learning.climb import Climb
from bnlang.learning.steps import Count, Steps
from bnlang.learning.unknowns import Fits

if TYPE_CHECKING:
    from bnlang.learning.sampling import Sampler

_LEAST_ITERATIONS = 128
# The root mean square of an iteration's step that counts as rest, in standard errors of a number from complete rows.
_RESTING_STEP = 0.05


class _Window(NamedTuple):
    """The mean statistics of some iterations in a row, with the values of the last."""

    mean: Count
    length: int


class SampledClimb(Climb):
    """Windows end at iterations 1, 2, 4, 8 and so on. The result is the mean of the last whole one and all after it.

    Noise moves a window's mean less with each doubling, and a true drift moves it more, so the two come apart.
    """

    def __init__(self, steps: Steps, fits: Fits, sampler: Sampler[Any]) -> None:
        self._sampler = sampler
        self._whole: _Window | None = None
        self._open: _Window | None = None
        self._is_at_rest = False
        self._score: tuple[int, float] | None = None
        super().__init__(steps, fits)

    def _counted(self, fits: Fits) -> Count:
        count = self._sampler.count(fits)
        self._open = self._joined(self._open, _Window(count, 1))
        if self.iterations.bit_count() <= 1:
            if self._whole and self.iterations >= _LEAST_ITERATIONS:
                self._is_at_rest = self._drift(self._whole, self._open) < _RESTING_STEP
            self._whole, self._open = self._open, None
        return count

    def _estimated(self, count: Count) -> Fits:
        pairs = zip(self._steps.parameters, count.statistics, strict=True)
        return super()._estimated(count._replace(statistics=[each.kept_open(counted) for each, counted in pairs]))

    def _joined(self, earlier: _Window | None, later: _Window) -> _Window:
        if earlier is None:
            return later
        length = earlier.length + later.length
        triples = zip(self._steps.parameters, earlier.mean.statistics, later.mean.statistics, strict=True)
        means = [each.blended(first, second, later.length / length) for each, first, second in triples]
        return _Window(later.mean._replace(statistics=means), length)

    def _drift(self, earlier: _Window, later: _Window) -> float:
        """The step of an iteration, for the statement that moves most. Twice a gain in fit is a squared distance."""
        distances = [0.0]
        fits = self._estimated(earlier.mean), self._estimated(later.mean)
        for each, counted, *pair in zip(self._steps.parameters, later.mean.statistics, *fits, strict=True):
            before, after = (each.log_likelihood(each.kept_open(counted), fit) + each.log_prior(fit) for fit in pair)
            distances.append(2 * abs(after - before) / max(each.free, 1))
        return float(max(distances) ** 0.5 / ((earlier.length + later.length) / 2))

    def is_within(self, tolerance: float) -> bool:
        return self._is_at_rest

    @property
    def _late(self) -> _Window:
        assert self._whole
        return self._joined(self._whole, self._open) if self._open else self._whole

    @property
    def count(self) -> Count:
        mean = self._late.mean
        return mean._replace(fits=self._steps.estimate(mean, within_em=True))

    @property
    def averaged(self) -> int:
        return self._late.length

    @property
    def score(self) -> float:
        if self._score is None or self._score[0] != self.iterations:
            self._score = self.iterations, self._sampler.predictive_score(self._estimated(self._late.mean))
        return self._score[1]
