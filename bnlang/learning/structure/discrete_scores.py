"""Scores of a discrete variable's family, for every parent that might be added, from one pass over the rows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.base.compiling import kernel
from bnlang.learning.structure.cells import Cells, Parents
from bnlang.model.arrays import Floats, Ints

_MOST_COUNTS = 2**24
_MOST_TABLE_ENTRIES = 2**20


class Unusual(NamedTuple):
    """Each row's cells that differ from their column's commonest state, whose count follows by subtraction.

    The states of all variables are numbered in one run: those of variable v start at `first_state[v]`.
    """

    first_state: Ints
    commonest: Ints
    totals: NDArray[np.int32]
    row_start: NDArray[np.uint32]
    states: NDArray[np.uint32]


class DiscreteScores:
    """The log-likelihood less `penalty` for each free number or, given `worth`, BDeu with a prior of that many rows."""

    def __init__(self, cells: Cells, penalty: float, worth: float = 0) -> None:
        self._cells, self._penalty, self._worth = cells, penalty, worth
        self._unusual = _unusual_cells(cells)
        counts = np.arange(cells.rows + 1.0)
        self._n_log_n = counts * np.log(np.maximum(counts, 1))

    def extended(self, child: int, parents: Parents) -> tuple[float, Floats]:
        """The family's score, and its score with each variable as one more parent."""
        cells, scores = self._cells, np.full(len(self._cells.sizes) + 1, -np.inf)
        combinations, size = cells.combinations(parents), cells.sizes[child]
        if combinations * size <= _MOST_TABLE_ENTRIES:
            index = cells.combined((*parents, child))
            own = np.bincount(index, minlength=combinations * size).astype(np.int32)
            terms = self._n_log_n, self._penalty, self._worth
            scores[-1] = _score(own.reshape(combinations, size, 1), 0, 1, *terms)
            if len(own) * len(self._unusual.totals) <= _MOST_COUNTS:
                counts = _count(index, own, self._unusual).reshape(combinations, size, -1)
                _score_each(counts, self._unusual.first_state, scores, *terms)
        return float(scores[-1]), scores[:-1]


def _unusual_cells(cells: Cells) -> Unusual:
    first_state = np.cumsum([0, *cells.sizes])
    commonest, totals = first_state[:-1].copy(), np.zeros(first_state[-1], np.int32)
    discrete, _ = cells.split(range(len(cells.sizes)))
    numbered = np.empty((len(discrete), cells.rows), np.uint32)
    for at, variable in enumerate(discrete):
        counts = np.bincount(cells.columns[variable], minlength=cells.sizes[variable])
        totals[first_state[variable] : first_state[variable + 1]] = counts
        commonest[variable] += counts.argmax()
        numbered[at] = cells.columns[variable] + first_state[variable]
    is_unusual = commonest[list(discrete)] != numbered.T
    row_start = np.concatenate([[0], is_unusual.sum(axis=1).cumsum()]).astype(np.uint32)
    return Unusual(first_state, commonest, totals, row_start, numbered.T[is_unusual])


@kernel
def _count(index: Ints, own: NDArray[np.int32], unusual: Unusual) -> NDArray[np.int32]:
    """For each entry of the family's table, how many of its rows have each state of each variable."""
    first_state, commonest, totals, row_start, states = unusual
    counts = np.zeros((len(own), len(totals)), np.int32)
    fullest = own.argmax()  # Its rows are skipped, and its counts follow by subtraction too.
    for row in range(len(index)):
        if index[row] != fullest:
            tally = counts[index[row]]
            for at in range(row_start[row], row_start[row + 1]):
                tally[states[np.uintp(at)]] += 1
    left = totals.copy()
    for entry in range(len(own)):
        if entry != fullest and own[entry]:
            for variable in range(len(commonest)):
                rest = own[entry]
                for state in range(first_state[variable], first_state[variable + 1]):
                    rest -= counts[entry, state]
                    left[state] -= counts[entry, state]
                if first_state[variable + 1] > first_state[variable]:
                    counts[entry, commonest[variable]] = rest
                    left[commonest[variable]] -= rest
    for state in range(len(left)):
        counts[fullest, state] = left[state]
    return counts


@kernel
def _score_each(
    counts: NDArray[np.int32], first_state: Ints, scores: Floats, n_log_n: Floats, penalty: float, worth: float
) -> None:
    for variable in range(len(first_state) - 1):
        first, last = first_state[variable], first_state[variable + 1]
        if 0 < counts.shape[0] * counts.shape[1] * (last - first) <= _MOST_TABLE_ENTRIES:
            scores[variable] = _score(counts, first, last, n_log_n, penalty, worth)


@kernel
def _score(counts: NDArray[np.int32], first: int, last: int, n_log_n: Floats, penalty: float, worth: float) -> float:
    """The score of the table `counts[combination, child's state, first:last]`."""
    combinations, size = counts.shape[0] * (last - first), counts.shape[1]
    row_prior, prior = worth / combinations, worth / combinations / size
    score = 0.0 if worth else -penalty * combinations * (size - 1)
    for combination in range(counts.shape[0]):
        for added in range(first, last):
            total = 0
            for state in range(size):
                count = counts[combination, state, added]
                total += count
                score += _log_rising(prior, count) if worth else n_log_n[count]
            score -= _log_rising(row_prior, total) if worth else n_log_n[total]
    return score


@kernel
def _log_rising(start: float, count: int) -> float:
    return math.lgamma(start + count) - math.lgamma(start) if count else 0.0
