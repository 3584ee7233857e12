"""Scores of a real variable's family: a regression on its real parents for each combination of its discrete ones."""

from functools import lru_cache

import numpy as np

from bnlang.learning.structure.cells import Cells, Parents
from bnlang.model.arrays import Floats

_LEAST_VARIANCE = 1e-6
_MOST_NUMBERS_KEPT = 2**22
_MOST_GROUPS = 1000
_ROWS_FOR_A_NUMBER = 2


class RealScores:
    """The log-likelihood, less a constant, and less `penalty` for each free number."""

    def __init__(self, cells: Cells, penalty: float) -> None:
        self._cells, self._penalty = cells, penalty
        self._discrete, self._reals = cells.split(range(len(cells.sizes)))
        self._place = {variable: at for at, variable in enumerate(self._reals)}
        self._values = np.array([cells.columns[variable] for variable in self._reals]).T.copy()
        self._scatter = lru_cache(max(2, _MOST_NUMBERS_KEPT // (16 * len(self._reals) ** 2 + 1)))(self._scatter_by)

    def extended(self, child: int, parents: Parents) -> tuple[float, Floats]:
        """The family's score, and its score with each variable as one more parent."""
        discrete, reals = self._cells.split(parents)
        scores = np.full(len(self._cells.sizes), -np.inf)
        own, scores[list(self._reals)] = self._regressed(child, discrete, reals)
        for added in set(self._discrete) - set(discrete):
            scores[added] = self._regressed(child, tuple(sorted((*discrete, added))), reals)[0]
        return own, scores

    def _regressed(self, child: int, discrete: Parents, reals: Parents) -> tuple[float, Floats]:
        """The score, and that with each real variable added."""
        groups, numbers = self._cells.combinations(discrete), len(reals) + 2
        if groups > 1 and groups > min(_MOST_GROUPS, self._cells.rows / (numbers * _ROWS_FOR_A_NUMBER)):
            return -np.inf, np.full(len(self._reals), -np.inf)
        counts, scatter = self._scatter(discrete)
        # Regress the parents out, one at a time, of what is left of each parent's and the child's row.
        places = [self._place[variable] for variable in (*reals, child)]
        rows, squares = scatter[:, places], np.diagonal(scatter, axis1=1, axis2=2) + _LEAST_VARIANCE * counts
        for at, place in enumerate(places[:-1]):
            slopes = rows[:, at] / squares[:, [place]]
            squares = np.maximum(squares - slopes * rows[:, at], _LEAST_VARIANCE * counts)
            rows = rows - slopes[:, places, None] * rows[:, [at]]
        left = squares[:, places[-1:]]
        own = self._score(counts, left, groups, numbers)
        return float(own[0]), self._score(counts, left - rows[:, -1] ** 2 / squares, groups, numbers + 1)

    def _score(self, counts: Floats, squares: Floats, groups: int, numbers: int) -> Floats:
        # A group with few rows can be fitted exactly, so it is credited with explaining nothing.
        variances = np.where(counts >= numbers * _ROWS_FOR_A_NUMBER, np.maximum(squares / counts, _LEAST_VARIANCE), 1)
        scores: Floats = -0.5 * (counts * np.log(variances)).sum(axis=0) - self._penalty * groups * numbers
        return scores

    def _scatter_by(self, discrete: Parents) -> tuple[Floats, Floats]:
        """For each combination that has rows: how many, and the sums of products of their centred values."""
        index = self._cells.combined(discrete).astype(np.int16)
        counts = np.bincount(index)
        counts = counts[counts > 0]
        parts = np.split(self._values[np.argsort(index, kind="stable")], counts.cumsum()[:-1])
        centred = (part - part.mean(axis=0) for part in parts)
        return counts[:, None].astype(float), np.array([part.T @ part for part in centred])
