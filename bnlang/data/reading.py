"""Data as a model sees it.

    data = open_data("loans-*.csv", network.variables.values(), ignore=["Defaulted"])
    data.present, data.absent                    # the variables with and without a column, in declared order
    states = data.distinct_states(open_names)    # {name: states}; one pass over the data
    data = data.with_variables(settled)          # the same variables, now that their domains are known
    for rows in data.chunks(original=True): ...  # `Rows`; as often as needed

`read_rows(data, variables)` is short for `open_data(data, variables).chunks()`.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from bnlang.data.rows import Rows, state_type
from bnlang.model.variable import Variable

DataLike = Any


class Data:
    def __init__(self, frame: pl.DataFrame, variables: Iterable[Variable], ignore: Collection[str]) -> None:
        self._frame, self._ignore = frame, ignore
        self.variables = {variable.name: variable for variable in variables}
        self.present = tuple(name for name in self.variables if name in frame.columns and name not in ignore)
        self.absent = tuple(name for name in self.variables if name not in self.present)

    def with_variables(self, variables: Iterable[Variable]) -> Data:
        return Data(self._frame, variables, self._ignore)

    def distinct_states(self, names: Iterable[str]) -> dict[str, tuple[str, ...]]:
        return {name: tuple(sorted(set(self._frame[name].drop_nulls()) - {"", "?", "NA"})) for name in names}

    def chunks(self, length: int | None = None, original: bool = False) -> Iterator[Rows]:
        """The rows in order, at most `length` at a time. No chunk is empty."""
        for frame in self._frame.iter_slices(length or 100_000):
            rows = Rows(len(frame), {}, {}, frame if original else None)
            for name in self.present:
                domain, cells = self.variables[name].domain, frame[name].fill_null("")
                if getattr(domain, "is_real", False):
                    rows.measurements[name] = cells.cast(pl.Float64, strict=False).to_numpy()
                    continue
                index = {
                    text: -1
                    if text in ("", "?", "NA") and text not in domain.index
                    else self.variables[name].state_index(text)
                    for text in cells.unique()
                }
                rows.states[name] = np.asarray(cells.replace_strict(index), state_type(len(domain)))
            yield rows


def open_data(data: DataLike, variables: Iterable[Variable], ignore: Collection[str] = ()) -> Data:
    """`data` is a path, a glob, a list of them, or a pandas or Polars frame."""
    if isinstance(data, str | os.PathLike):
        data = pl.read_csv(os.fspath(data), infer_schema=False)
    elif not isinstance(data, pl.DataFrame):
        data = pl.DataFrame(data.to_dict("list"), strict=False).fill_nan(None)
    return Data(data.cast(pl.String), variables, ignore)


def read_rows(data: DataLike, variables: Iterable[Variable], original: bool = False) -> Iterator[Rows]:
    return open_data(data, variables).chunks(original=original)
