"""From what a user passes as data to the tables in it."""

import glob
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Collection
from typing import Any

import polars as pl

from bnlang.base.errors import fault
from bnlang.base.files import plain_suffix
from bnlang.data.delimited import Delimited
from bnlang.data.frames import LazyTable, PolarsTable, parquet_table
from bnlang.data.names import name_key
from bnlang.data.spellings import natural_order
from bnlang.data.table import Table

DataLike = Any
"""A path, a glob, a pandas or Polars frame, or a list of these."""

PARQUET_SUFFIXES = (".parquet", ".pq")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def open_tables(data: DataLike, names: Collection[str] = ()) -> list[Table]:
    """The `names` of the variables sought show where a file's header is."""
    if isinstance(data, str | os.PathLike):
        keys = set(map(name_key, names))
        return [_open_file(path, keys) for path in _paths(os.fspath(data))]
    if isinstance(data, pl.DataFrame):
        return [PolarsTable(data)]
    if isinstance(data, pl.LazyFrame):
        return [LazyTable(data)]
    if is_pandas_frame(data):
        from bnlang.data.pandas_frames import PandasTable

        return [PandasTable(data)]
    if isinstance(data, list | tuple) and data:
        return [table for part in data for table in open_tables(part, names)]
    kind = "an empty list" if isinstance(data, list | tuple) else f"a value of type {type(data).__name__}"
    raise fault(f"cannot read data from {kind}", hint="give a path, a list of paths, or a pandas or Polars frame")


def is_pandas_frame(data: DataLike) -> bool:
    """Told without importing pandas, which is optional."""
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def _paths(pattern: str) -> list[str]:
    if os.path.isdir(pattern):
        raise fault(f"{pattern} is a folder", hint=f"name its files, as in '{os.path.join(pattern, '*.csv')}'")
    if os.path.exists(pattern):
        return [pattern]
    if found := [path for path in glob.glob(pattern, recursive=True) if os.path.isfile(path)]:
        return sorted(found, key=natural_order)
    raise fault(f"no file matches {pattern}" if glob.has_magic(pattern) else f"cannot read {pattern}: no such file")


def _open_file(path: str, keys: Collection[str]) -> Table:
    if not os.path.isfile(path):
        return _open_pipe(path, keys)
    if plain_suffix(path) in PARQUET_SUFFIXES:
        return parquet_table(path)
    if plain_suffix(path) in SHEET_SUFFIXES:
        from bnlang.data.sheets import Sheet

        return Sheet(path, keys)
    return Delimited(path, path, keys)


def _open_pipe(path: str, keys: Collection[str]) -> Table:
    """Data is read more than once, so what comes through a pipe is kept in a file for as long as its table lives."""
    handle, copy = tempfile.mkstemp(prefix="bnlang-")
    try:
        with open(handle, "wb") as target, open(path, "rb") as pipe:
            shutil.copyfileobj(pipe, target)
        table = Delimited(copy, path, keys)
    except BaseException as error:
        os.unlink(copy)
        if isinstance(error, OSError):
            raise fault(f"cannot read {path}: {error.strerror}") from None
        raise
    weakref.finalize(table, os.unlink, copy)
    return table
