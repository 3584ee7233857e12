"""Polars frames and Parquet files, whose columns are typed already."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import polars as pl
import polars.selectors as cs

from bnlang.base.errors import fault
from bnlang.data.rows import Place
from bnlang.data.table import Block, PlaceOf, blocks_of, shifted

_MOST_BLOCK_BYTES = 2**26


class TypedTable:
    """What frames of any kind share. Their rows count from 1."""

    is_text = expects_decimal_commas = False
    path: str | None = None

    def __init__(self, name: str, headings: list[str]) -> None:
        self.name, self.headings = name, headings
        self._place_of: PlaceOf = partial(_place, name, headings)

    def place_of_heading(self, column: int | None) -> Place:
        return self.name


class PolarsTable(TypedTable):
    def __init__(self, frame: pl.DataFrame) -> None:
        super().__init__("the frame", frame.columns)
        self._frame = frame

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        return blocks_of(self._frame, range(self._frame.width), length, self._place_of)


class LazyTable(TypedTable):
    def __init__(self, frame: pl.LazyFrame, name: str = "the frame", path: str | None = None) -> None:
        self._frame, self.path = frame, path
        with _reading(name):
            super().__init__(name, frame.collect_schema().names())

    def blocks(self, wanted: Sequence[int], length: int) -> Iterator[Block]:
        wanted, start = wanted or [0], 0  # A frame with no columns has no rows either.
        with _reading(self.name):
            for part in self._frame.select(pl.nth(wanted)).collect_batches(chunk_size=length):
                yield from blocks_of(part, wanted, min(length, _most_rows(part)), shifted(self._place_of, start))
                start += part.height


def parquet_table(path: str) -> LazyTable:
    full = os.path.abspath(path)
    return LazyTable(pl.scan_parquet(full, glob=False, hive_partitioning=False), path, full)


def _most_rows(frame: pl.DataFrame) -> int:
    """A long text that repeats is stored once, and takes its full room only when its rows are worked on."""
    longest = frame.select(cs.string().str.len_bytes().max(), (cs.categorical() | cs.enum()).cat.len_bytes().max())
    return 1 + _MOST_BLOCK_BYTES // (1 + sum(filter(None, longest.row(0) if longest.width else ())))


def _place(name: str, headings: Sequence[str], row: int, column: int | None) -> Place:
    return f"{name}, row {row + 1}" + ("" if column is None else f", column '{headings[column]}'")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise fault(f"cannot read {name}: {str(error).partition(chr(10))[0]}") from None
