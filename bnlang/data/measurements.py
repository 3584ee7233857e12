"""Cells as real numbers, with either decimal mark."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import polars as pl

from bnlang.base.errors import Error
from bnlang.data.spellings import DECIMAL_COMMA, WORDS_FOR_MISSING, thousands
from bnlang.data.table import Bundle
from bnlang.model.arrays import Floats, Mask

Complaint = Callable[[str, int, str, str], Error]
"""Makes the error for a cell from its variable, its row, what is wrong with it, and a hint."""

_NUMBER_HINT = "write a plain number such as 1234.5, with no unit, or leave the cell blank"


class MeasurementReader:
    """Reads one table's real columns. It remembers whether the table has shown that its commas are decimal."""

    def __init__(self, expects_decimal_commas: bool) -> None:
        self._expects_commas = expects_decimal_commas
        self._has_shown_commas = False

    def read(self, bundles: Iterable[Bundle], complain: Complaint) -> dict[str, Floats]:
        found: dict[str, Floats] = {}
        text_names, texts = [], []
        for names, cells in bundles:
            series = cells.series()
            if series.dtype.is_numeric() or series.dtype == pl.Boolean:
                found |= _columns(names, _as_type(series, pl.Float64()), complain)
            else:
                text_names += names
                texts.append(_as_type(series, pl.String()))
        if texts:  # They are read as one, since a decimal mark in any of them speaks for the rest.
            found |= _columns(text_names, self._parsed(text_names, pl.concat(texts), complain), complain)
        return found

    def _parsed(self, names: list[str], cells: pl.Series, complain: Complaint) -> pl.Series:
        refuse = partial(_refuse, names, complain)
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count() or self._has_shown_commas:
            cells, numbers = _tidied(cells, numbers)
            hint = "write numbers with one kind of decimal mark, and no mark between thousands"
            refuse(self._ambiguous(cells), "could be a decimal or thousands, in {}", hint)
            refuse((numbers.is_null() & cells.is_not_null()).to_numpy(), "is not a number, as {} must be", _NUMBER_HINT)
        return numbers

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


def _as_type(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    """A cast that changes nothing still costs more than reading a short column."""
    return cells if cells.dtype == dtype else cells.cast(dtype)


def _columns(names: list[str], numbers: pl.Series, complain: Complaint) -> dict[str, Floats]:
    values = numbers.to_numpy()
    _refuse(names, complain, np.isinf(values), "is not a finite number, as {} must be", _NUMBER_HINT)
    return dict(zip(names, values.reshape(len(names), -1), strict=True))


def _refuse(names: list[str], complain: Complaint, is_bad: Mask, reason: str, hint: str) -> None:
    """Of these columns, end to end, the bad cell in the earliest row."""
    if is_bad.any():
        row, column = np.argwhere(is_bad.reshape(len(names), -1).T)[0]
        raise complain(names[column], int(row), reason.format(names[column]), hint)


def _tidied(cells: pl.Series, numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Have a second try at the few cells that were not plain numbers."""
    failed = (numbers.is_null() & cells.is_not_null()).arg_true()
    text = cells.gather(failed).str.strip_chars().str.replace("\u2212", "-", literal=True)
    text = text.set(text.str.to_lowercase().is_in(WORDS_FOR_MISSING), None)
    retried = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return cells.clone().scatter(failed, text), numbers.scatter(failed, retried)


def _matching(cells: pl.Series, pattern: str) -> Mask:
    return cells.str.contains(pattern).fill_null(False).to_numpy()
