"""Where EM begins. Hidden classes need unlike starts, or they would stay alike for ever."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bnlang.learning.survey import Survey
from bnlang.model.arrays import Floats, Ints, Mask

if TYPE_CHECKING:
    from numpy.random import Generator

_SAMPLE = 2000
_CANDIDATES = 4
_UNMEASURED = -1


class Start:
    """Without a generator, nothing is random. The first start makes use of numbers that are being refitted."""

    def __init__(self, survey: Survey, generator: Generator | None = None, is_first: bool = True) -> None:
        self.generator, self.is_first = generator, is_first
        self._survey = survey
        self._sample: Floats | None = None
        self._centres: list[Floats] = []

    def scales(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        """A rough mean and variance for each real variable; 0 and 1 where the data cannot tell."""
        scales, columns = self._survey.scales, self._columns(names)
        return scales.means[columns], scales.variances[columns]

    def is_constant(self, names: Sequence[str]) -> Mask:
        return self._survey.scales.is_constant[self._columns(names)]

    def _columns(self, names: Sequence[str]) -> Ints:
        column = self._survey.scales.column
        return np.array([column.get(name, _UNMEASURED) for name in names], np.intp)

    def line(self, members: Sequence[str], regressors: Sequence[str], number: int) -> tuple[Floats, Floats]:
        """Intercepts and slopes for the class with this number. Classes pass through rows that lie far apart."""
        (y, y_variances), (x, x_variances) = self.scales(members), self.scales(regressors)
        slopes = np.zeros((len(members), len(regressors)))
        if self.generator:
            y = y + np.sqrt(y_variances) * self._centre(members, number, self.generator)
            x = x + np.sqrt(x_variances) * self._centre(regressors, number, self.generator)
            slopes = self.generator.normal(0, 0.5, slopes.shape) * np.sqrt(y_variances[:, None] / x_variances)
            slopes[self.is_constant(members)] = 0
        return y - slopes @ x, slopes

    def _centre(self, names: Sequence[str], number: int, generator: Generator) -> Floats:
        """In standard units. Every statement gets the same row for the same class."""
        if self._sample is None:
            self._sample = self._sampled(generator)
        while len(self._centres) <= number:
            self._centres.append(_next_centre(self._sample, self._centres, generator))
        centre = self._centres[number]
        return np.array([generator.normal() if at == _UNMEASURED else centre[at] for at in self._columns(names)])

    def _sampled(self, generator: Generator) -> Floats:
        names = self._survey.measured
        parts = [np.zeros((1, len(names)))]
        means, variances = self.scales(names)
        for rows, _ in self._survey.batches() if names else ():
            chosen = generator.random(rows.count) * self._survey.count < _SAMPLE
            parts.append(
                (np.column_stack([rows.measurements[name][chosen] for name in names]) - means) / np.sqrt(variances)
            )
        return np.nan_to_num(np.concatenate(parts))


def _next_centre(sample: Floats, centres: Sequence[Floats], generator: Generator) -> Floats:
    """As in k-means++: of a few rows drawn by their squared distance from the centres, the one that lowers it most."""

    def distances(centre: Floats) -> Floats:
        return np.asarray(((sample - centre) ** 2).sum(axis=1))

    nearest = np.min([distances(centre) for centre in centres], axis=0) if centres else np.zeros(len(sample))
    if not 0 < nearest.sum() < np.inf:
        return np.asarray(generator.choice(sample) + (generator.normal(0, 0.1, sample.shape[1]) if centres else 0))
    candidates = generator.choice(sample, _CANDIDATES, p=nearest / nearest.sum())
    return np.asarray(min(candidates, key=lambda centre: np.minimum(nearest, distances(centre)).sum()))
