"""Cells as real numbers, with either decimal mark."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from bnlang.base.errors import Error
from bnlang.data.spellings import DECIMAL_COMMA, WORDS_FOR_MISSING, thousands
from bnlang.model.arrays import Floats, Mask

Complaint = Callable[[str, int, str, str], Error]
"""Makes the error for a cell from its variable, its row, what is wrong with it, and a hint."""

_NUMBER_HINT = "write a plain number such as 1234.5, with no unit, or leave the cell blank"


class MeasurementReader:
    """Reads one table's real columns. It remembers whether the table has shown that its commas are decimal."""

    def __init__(self, expects_decimal_commas: bool) -> None:
        self._expects_commas = expects_decimal_commas
        self._has_shown_commas = False

    def read(self, columns: Mapping[str, pl.Series], complain: Complaint) -> dict[str, Floats]:
        typed = {name for name, cells in columns.items() if cells.dtype.is_numeric() or cells.dtype == pl.Boolean}
        found = {name: columns[name].cast(pl.Float64).to_numpy() for name in typed}
        if texts := {name: cells for name, cells in columns.items() if name not in typed}:
            found |= self._parse(texts, complain)
        for name in columns:
            if (is_infinite := np.isinf(found[name])).any():
                raise complain(
                    name, int(is_infinite.argmax()), f"is not a finite number, as {name} must be", _NUMBER_HINT
                )
        return found

    def _parse(self, columns: Mapping[str, pl.Series], complain: Complaint) -> dict[str, Floats]:
        """All the columns are read as one, since a decimal mark in any of them speaks for the rest."""
        names = list(columns)
        cells = pl.concat([c if c.dtype == pl.String else c.cast(pl.String) for c in columns.values()])

        def refuse(is_bad: Mask, reason: str, hint: str) -> None:
            if is_bad.any():
                row, column = np.argwhere(is_bad.reshape(len(names), -1).T)[0]
                raise complain(names[column], int(row), reason.format(names[column]), hint)

        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count() or self._has_shown_commas:
            cells, numbers = _tidied(cells, numbers)
            hint = "write numbers with one kind of decimal mark, and no mark between thousands"
            refuse(self._ambiguous(cells), "could be a decimal or thousands, in {}", hint)
            refuse((numbers.is_null() & cells.is_not_null()).to_numpy(), "is not a number, as {} must be", _NUMBER_HINT)
        return dict(zip(names, numbers.to_numpy().reshape(len(names), -1), strict=True))

    def _ambiguous(self, cells: pl.Series) -> Mask:
        """Cells such as 1,234 or 1.234, where the rest of the table gives reason to doubt that the mark is decimal."""
        has_comma = _matching(cells, DECIMAL_COMMA)
        if not has_comma.any() and not self._has_shown_commas:
            return has_comma
        unsure_commas, unsure_points = _matching(cells, thousands(",")), _matching(cells, thousands("."))
        self._has_shown_commas |= bool((has_comma & ~unsure_commas).any())
        has_points = _matching(cells, r"\.").any()
        if not has_points and (self._has_shown_commas or self._expects_commas):
            return unsure_points
        return unsure_commas | (unsure_points & self._has_shown_commas)


def numbers_in(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Text cells, null where blank, and their numbers, null too where a cell is not one."""
    return _tidied(cells, cells.cast(pl.Float64, strict=False))


def _tidied(cells: pl.Series, numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Have a second try at the few cells that were not plain numbers."""
    failed = (numbers.is_null() & cells.is_not_null()).arg_true()
    text = cells.gather(failed).str.strip_chars().str.replace("\u2212", "-", literal=True)
    text = text.set(text.str.to_lowercase().is_in(WORDS_FOR_MISSING), None)
    retried = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return cells.clone().scatter(failed, text), numbers.scatter(failed, retried)


def _matching(cells: pl.Series, pattern: str) -> Mask:
    return cells.str.contains(pattern).fill_null(False).to_numpy()
