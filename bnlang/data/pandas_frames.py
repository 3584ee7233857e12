"""pandas frames, converted by hand: Polars would need pyarrow for it, and would copy every string."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas
import polars as pl
from numpy.typing import NDArray

from bnlang.data.frames import TypedTable
from bnlang.data.rows import States
from bnlang.data.spellings import text_of
from bnlang.data.table import Block, Cells, PlaceOf, shifted

_Array = Any
"""A column, as a NumPy array if it is one underneath, and else as pandas holds it."""

_FIRST_LOOK = 1024
_FEW_CELLS = 200
_MANY_COLUMNS, _SHORT_COLUMN = 64, 4096
_FLOAT = np.dtype(np.float64)


class PandasTable(TypedTable):
    def __init__(self, frame: pandas.DataFrame) -> None:
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        super().__init__("the frame", list(map(str, frame.columns.tolist())))
        self._size = len(frame)
        self._arrays = _arrays_of(frame)

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        for start in range(0, self._size, length):
            yield _PandasBlock(self._arrays, start, min(start + length, self._size), self._place_of)


class _PandasBlock(Block):
    def __init__(self, arrays: Sequence[_Array], start: int, stop: int, place_of: PlaceOf) -> None:
        super().__init__(stop - start, range(len(arrays)), shifted(place_of, start))
        self._arrays, self._rows = arrays, slice(start, stop)

    def cell(self, row: int, position: int) -> object:
        return self._arrays[position][self._rows.start + row]

    def _type_of(self, position: int) -> Hashable:
        array = self._arrays[position]
        return array.dtype.str if isinstance(array, np.ndarray) else position

    def _joined(self, positions: Sequence[int]) -> Cells:
        arrays = [self._arrays[position][self._rows] for position in positions]
        return _cells_of(np.concatenate(arrays) if len(arrays) > 1 else arrays[0])


def _arrays_of(frame: pandas.DataFrame) -> list[_Array]:
    """pandas takes as long to hand out a column as to copy thousands of numbers, so many short ones go together."""
    if frame.shape[1] < _MANY_COLUMNS or len(frame) > _SHORT_COLUMN:
        return [_unwrapped(column.array) for _, column in frame.items()]
    is_float = np.array([dtype is _FLOAT for dtype in frame.dtypes.tolist()])
    floats, others = iter(frame.iloc[:, is_float].to_numpy().T), iter(frame.iloc[:, ~is_float].items())
    return [next(floats) if own else _unwrapped(next(others)[1].array) for own in is_float.tolist()]


def _unwrapped(array: Any) -> _Array:
    is_numpy = isinstance(array, pandas.arrays.NumpyExtensionArray) or isinstance(array.dtype, np.dtype)
    return np.asarray(array) if is_numpy else array


def _cells_of(array: _Array) -> Cells:
    kind = array.dtype.kind
    if isinstance(array, np.ndarray):
        if kind in "biuf":
            return Cells(pl.Series(array, nan_to_null=True))
        if kind in "mM":
            return Cells(pl.Series(array.astype(f"{kind}8[us]")))
        if len(array) <= _FEW_CELLS:
            return Cells(_texts(array))
        return _coded(*_factorized(array.astype(object, copy=False)))
    if isinstance(array, pandas.arrays.SparseArray):
        return _cells_of(np.asarray(array))
    if isinstance(array, pandas.Categorical):
        return _coded(array.codes, array.categories)
    if kind in "biuf":
        values = pl.Series(array.to_numpy(array.dtype.numpy_dtype, na_value=0))
        return Cells(values.scatter(np.flatnonzero(array.isna()), None))
    return _coded(*array.factorize())


def _factorized(objects: NDArray[np.object_]) -> tuple[States, NDArray[np.object_]]:
    """A column usually repeats a few string objects, whose addresses are far quicker to compare than their text."""
    addresses = np.frombuffer(objects.tobytes(), np.intp)
    if len(pandas.unique(addresses[:_FIRST_LOOK])) > _FIRST_LOOK // 4:
        with suppress(TypeError):  # A list has no hash.
            codes, distinct = pandas.factorize(objects)
            if pandas.api.types.infer_dtype(distinct) == "string":  # Among other objects, True would pass for 1.
                return codes, distinct
    codes, distinct = pandas.factorize(addresses, size_hint=_FIRST_LOOK)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, objects[examples]


def _coded(codes: States, distinct: Any) -> Cells:
    """Code -1, which pandas gives a blank, picks the null at the end."""
    values = _cells_of(np.asarray(distinct)).values if distinct.dtype.kind in "biuf" else _texts(distinct)
    return Cells(values.clone().append(pl.Series([None], dtype=values.dtype)), codes)


def _texts(values: Any) -> pl.Series:
    pairs = zip(values.tolist(), pandas.isna(values).tolist(), strict=True)
    return pl.Series([None if is_blank else text_of(value) for value, is_blank in pairs], dtype=pl.String)
