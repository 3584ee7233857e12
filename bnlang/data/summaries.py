"""Refuses a row of totals or means below the data, which would pass for one more case where it holds only numbers."""

import re
from collections.abc import Collection
from itertools import islice

import numpy as np

from bnlang.data.rows import MISSING, Rows, fault_at
from bnlang.data.spellings import TOTAL, is_missing
from bnlang.data.table import Block, Table, block_length

_AVERAGE = r"means?|averages?|avg|medians?|sd|std|stdev|std\.? dev|standard deviation|mittelwert|moyenne|promedio"
_LABEL = re.compile(rf"(?:(?:overall|column) )?(?:{TOTAL}|sums?|summe|gesamt|somme|{_AVERAGE})\W*(?:\(.*\))?", re.I)
# These may be a name or a value, so they only lead to the rows above.
_VAGUE_LABEL = re.compile(r"(?:min|max|minimum|maximum|count|n|range|variance|\d\d%)\W*", re.I)
# One letter may be a state, as `F` is, but among digits it is part of a number.
_WORD = re.compile(r"[^\W\d_]{2}|^[^\W\d_]$")
_HINT = "delete that row or, if it is data, move it up among the others"

_FEWEST_ROWS = 4
_MOST_SUMMARY_ROWS = 8
_FEWEST_TERMS = 5
_COLUMNS_ADDED = 4


class SummaryCheck:
    """Follows a pass over one table. A label may stand in the `unchecked` columns, which have no declared states."""

    def __init__(self, table: Table, unchecked: Collection[int]) -> None:
        self._table, self._unchecked = table, set(unchecked)
        self._last: tuple[Block, Rows] | None = None
        self._count = 0
        self._sums = np.zeros((3, 1))
        """For the first few real columns: the sum, the sum of magnitudes, and how many values are not 0."""

    def add(self, block: Block, rows: Rows) -> None:
        self._last = block, rows
        self._count += rows.count
        if self._table.is_text and rows.measurements:
            values = np.nan_to_num(list(islice(rows.measurements.values(), _COLUMNS_ADDED)))
            with np.errstate(all="ignore"):
                self._sums = self._sums + np.sum([values, np.abs(values), values != 0], axis=2)

    def finish(self) -> None:
        if self._last and self._count >= _FEWEST_ROWS:
            block, rows = self._last
            self._refuse_label(block)
            if self._ends_in_sums(rows):
                raise rows.fault(rows.count - 1, "this row holds the sums of the rows above it", hint=_HINT)

    def _refuse_label(self, block: Block) -> None:
        columns = [at for at in block.held if at in self._unchecked]
        for row in range(block.size)[: -_MOST_SUMMARY_ROWS - 1 : -1]:
            texts = {at: block.word(row, at) for at in columns}
            for at, text in texts.items():
                if (
                    _LABEL.fullmatch(text)
                    and _has_only_numbers_beside(block, row, at)
                    and self._is_lone(block, row, at)
                ):
                    raise fault_at(block.place_of(row, at), f"'{text}' seems to label a summary row", _HINT)
            if not any(_LABEL.fullmatch(text) or _VAGUE_LABEL.fullmatch(text) for text in texts.values()):
                return

    def _is_lone(self, block: Block, row: int, position: int) -> bool:
        """A word that other rows have too, as a rating of `average` might, is a value."""
        cell, blocks = block.cell(row, position), self._table.blocks([position], block_length(len(block.held)))
        return sum(each.column(position).to_list().count(cell) for each in blocks) == 1

    def _ends_in_sums(self, rows: Rows) -> bool:
        """Values of both signs can add up to the last one by chance, so some column must have only one sign."""
        sums, magnitudes, terms = self._sums
        if terms.max() <= _FEWEST_TERMS or any(states[-1] != MISSING for states in rows.states.values()):
            return False
        last = np.array([values[-1] for values in islice(rows.measurements.values(), _COLUMNS_ADDED)])
        agrees = np.isnan(last) | np.isclose(sums / 2, last, rtol=1e-6, atol=0)
        is_telling = np.isclose(magnitudes / 2, np.abs(last), rtol=1e-6, atol=0) & (terms > _FEWEST_TERMS)
        return bool(agrees.all() and is_telling.any())


def _has_only_numbers_beside(block: Block, row: int, position: int) -> bool:
    others = (block.word(row, at) for at in block.held if at != position)
    return not any(_WORD.search(text) and not is_missing(text) for text in others)
