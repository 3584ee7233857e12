"""Tables whose columns are typed already: Polars frames, pandas frames and Parquet files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bnlang.base.errors import fault
from bnlang.data.rows import Place, States
from bnlang.data.spellings import text_of
from bnlang.data.table import Block, Column, blocks_of, shifted

_FIRST_LOOK = 1024
_FEW_CELLS = 100


class _Typed:
    expects_decimal_commas = False
    path: str | None = None

    def __init__(self, name: str, headings: list[str]) -> None:
        self.name, self.headings = name, headings

    def place_of_heading(self, column: int | None) -> Place:
        return self.name


def _place(name: str, headings: Sequence[str], row: int, column: int | None) -> Place:
    return f"{name}, row {row + 1}" + ("" if column is None else f", column '{headings[column]}'")


class PolarsTable(_Typed):
    def __init__(self, frame: pl.DataFrame | pl.LazyFrame, name: str = "the frame", path: str | None = None) -> None:
        self._frame, self.path = frame, path
        with _reading(name):
            super().__init__(name, frame.collect_schema().names())

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        wanted = wanted or [0]  # A frame with no columns has no rows either.
        place_of, start = partial(_place, self.name, self.headings), 0
        with _reading(self.name):
            for part in self._parts(wanted, length):
                yield from blocks_of(part, wanted, length, shifted(place_of, start))
                start += part.height

    def _parts(self, wanted: Sequence[int], length: int) -> Iterator[pl.DataFrame]:
        if isinstance(self._frame, pl.DataFrame):
            columns = self._frame.get_columns()
            yield pl.DataFrame({self.headings[at]: columns[at] for at in wanted})
        else:
            yield from self._frame.select(pl.nth(wanted)).collect_batches(chunk_size=length)


def parquet_table(path: str) -> PolarsTable:
    full = os.path.abspath(path)
    return PolarsTable(pl.scan_parquet(full, glob=False, hive_partitioning=False), path, full)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise fault(f"cannot read {name}: {str(error).partition(chr(10))[0]}") from None


class PandasTable(_Typed):
    """Converted by hand, since Polars would need pyarrow for it, and would copy every string."""

    def __init__(self, frame: Any) -> None:
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        super().__init__("the frame", [str(name) for name in frame.columns])
        self._size = len(frame)
        self._arrays = [column.array for _, column in frame.items()]

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        place_of = partial(_place, self.name, self.headings)
        for start in range(0, self._size, length):
            columns = {at: _column_of(self._arrays[at][start : start + length]) for at in wanted}
            yield Block(min(length, self._size - start), columns, shifted(place_of, start))


def _column_of(array: Any) -> Column:
    import pandas

    if isinstance(array, pandas.Categorical):
        return _coded(array.codes, array.categories)
    if array.dtype.kind in "biuf":
        if isinstance(array, pandas.arrays.NumpyExtensionArray):
            return Column(pl.Series(np.asarray(array), nan_to_null=True))
        values = pl.Series(array.to_numpy(array.dtype.numpy_dtype, na_value=0))
        return Column(values.scatter(np.flatnonzero(array.isna()), None))
    if isinstance(array, pandas.arrays.NumpyExtensionArray):
        objects = np.asarray(array, object)
        if len(objects) <= _FEW_CELLS:
            return Column(pl.Series(_texts(objects), dtype=pl.String))
        return _coded(*_factorized(objects))
    if array.dtype.kind in "mM" and isinstance(array.dtype, np.dtype):
        return Column(pl.Series(np.asarray(array, f"{array.dtype.kind}8[us]")))
    return _coded(*array.factorize())


def _factorized(objects: NDArray[np.object_]) -> tuple[States, NDArray[np.object_]]:
    """A column usually repeats a few string objects, whose addresses are far quicker to compare than their text."""
    import pandas

    addresses = np.frombuffer(objects.tobytes(), np.intp)
    if len(pandas.unique(addresses[:_FIRST_LOOK])) > _FIRST_LOOK // 4:
        codes, distinct = pandas.factorize(objects)
        return codes, distinct
    codes, distinct = pandas.factorize(addresses, size_hint=_FIRST_LOOK)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, objects[examples]


def _coded(codes: States, distinct: Any) -> Column:
    """Code -1, which pandas gives a blank, picks the null at the end."""
    import pandas

    if distinct.dtype.kind in "biuf":
        return Column(_column_of(pandas.array(distinct)).values.extend_constant(None, 1), codes)
    return Column(pl.Series([*_texts(distinct), None], dtype=pl.String), codes)


def _texts(values: Any) -> list[str | None]:
    import pandas

    return [None if blank else text_of(value) for value, blank in zip(values, pandas.isna(values), strict=True)]
