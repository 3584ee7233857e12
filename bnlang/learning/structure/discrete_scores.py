"""Scores of a discrete variable's family, for every parent that might be added.

BIC and BDeu are both a difference: the merit of the family's table of counts, less that of its parents' table. A merit
does not depend on which variable is the child, so many families share it.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bnlang.base.compiling import inlined, kernel
from bnlang.learning.structure.bit_rows import BitRows, as_bits, count_states, grouped, room_for_counts
from bnlang.learning.structure.cells import Cells, Parents
from bnlang.model.arrays import Floats, Ints

_MOST_TABLE_ENTRIES = 2**20
# No parent is added to make a table with more entries than this for each row, unless it is small. BIC never would.
_MOST_ENTRIES_FOR_A_ROW, _SMALL_TABLE = 2, 2**12
_MOST_MERITS_KEPT = 2**23
_LOWEST = -1e300


class _Measure(NamedTuple):
    penalty: float
    worth: float
    n_log_n: Floats


class DiscreteScores:
    """The log-likelihood less `penalty` for each free number or, given `worth`, BDeu with a prior of that many rows."""

    def __init__(self, cells: Cells, penalty: float, worth: float = 0) -> None:
        self._cells, self._rows = cells, as_bits(cells)
        counts = np.arange(cells.rows + 1.0)
        self._measure = _Measure(0.0 if worth else penalty, float(worth), counts * np.log(np.maximum(counts, 1)))
        self._most_entries = max(_SMALL_TABLE, _MOST_ENTRIES_FOR_A_ROW * cells.rows)
        self._merits = lru_cache(_MOST_MERITS_KEPT // len(cells.sizes))(self._merits_of)

    def extended(self, child: int, parents: Parents) -> tuple[float, Floats]:
        """The family's score, and its score with each variable as one more parent."""
        scores = self._merits(tuple(sorted((*parents, child)))) - np.maximum(self._merits(parents), _LOWEST)
        return float(scores[-1]), scores[:-1]

    def _merits_of(self, variables: Parents) -> Floats:
        entries = self._cells.combinations(variables)
        if entries > _MOST_TABLE_ENTRIES:
            return np.full(len(self._cells.sizes) + 1, -np.inf)
        return _merits(self._rows, np.array(variables, np.intp), entries, self._most_entries // entries, self._measure)


@kernel
def _merits(rows: BitRows, variables: Ints, entries: int, most_size: int, measure: _Measure) -> Floats:
    """Of the variables' table with each variable added that has 1 to `most_size` states, and last of it alone."""
    merits = np.empty(len(rows.sizes) + 1)
    merits[-1] = -measure.penalty * entries
    for added, size in enumerate(rows.sizes):
        merits[added] = -measure.penalty * entries * size if 0 < size <= most_size else -np.inf
    groups, counts = grouped(rows, variables), room_for_counts(rows, most_size)
    for group in range(len(groups.first_piece) - 1):
        count_states(groups, group, rows.bits, counts)
        merits[-1] += _merit(counts[0], entries, measure)
        for added, size in enumerate(rows.sizes):
            if 0 < size <= most_size:
                rest, merit = counts[0], 0.0
                for state in range(rows.first_state[added], rows.first_state[added] + size - 1):
                    merit += _merit(counts[state], entries * size, measure)
                    rest -= counts[state]
                merits[added] += merit + _merit(rest, entries * size, measure)
    return merits


@inlined
def _merit(count: int, entries: int, measure: _Measure) -> float:
    """What one count adds, in a table of so many entries."""
    if not measure.worth:
        return float(measure.n_log_n[np.uintp(count)])
    prior = measure.worth / entries
    return math.lgamma(prior + count) - math.lgamma(prior) if count else 0.0
