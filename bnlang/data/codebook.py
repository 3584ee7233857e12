"""Cells to small integers, at a few nanoseconds each. Python sees each distinct value once."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bnlang.data.rows import States
from bnlang.data.table import Cells

_Hashes = NDArray[np.uint64]
_MOST_SLOT_BITS = 16
_FIRST_LOOK = 256
_FEW_CELLS = 2000


class Codebook:
    """Gives each cell the number `code_of(its value)`."""

    def __init__(self, code_of: Callable[[object], int], code_type: type[np.signedinteger[Any]]) -> None:
        self._lookups: defaultdict[pl.DataType, _Lookup] = defaultdict(lambda: _Lookup(code_of, code_type))

    def encode(self, cells: Cells) -> States:
        codes = self._lookups[cells.values.dtype].codes(cells.values)
        return codes if cells.codes is None else codes.take(cells.codes)


class _Lookup:
    """The values of one type seen so far, known by their 64-bit hashes.

    Most cells are answered by a table indexed by the hash's top bits, and the rest by binary search. A few cells of
    text would not repay that table, and go one by one.
    """

    def __init__(self, code_of: Callable[[object], int], code_type: type[np.signedinteger[Any]]) -> None:
        self._code_of = code_of
        self._code_of_text = lru_cache(_FEW_CELLS)(code_of)
        self._hashes: _Hashes = np.empty(0, np.uint64)
        self._codes: States = np.empty(0, code_type)

    def codes(self, cells: pl.Series) -> States:
        if cells.dtype == pl.Float32:  # Widened, 0.1 would become 0.10000000149.
            cells = cells.cast(pl.String)
        if len(cells) <= _FEW_CELLS and cells.dtype == pl.String:
            return np.fromiter(map(self._code_of_text, cells.to_list()), self._codes.dtype, len(cells))
        hashes = cells.hash().to_numpy()
        if not len(self._hashes):
            self._learn(cells, hashes, np.arange(0, len(cells), 1 + len(cells) // _FIRST_LOOK))
        slots = (hashes >> self._shift).view(np.intp)
        codes: States = self._slot_codes.take(slots, mode="wrap")
        missed = np.flatnonzero(self._slot_hashes.take(slots, mode="wrap") != hashes)
        if len(missed):
            self._learn(cells, hashes, missed)
            codes[missed] = self._codes[np.searchsorted(self._hashes, hashes[missed])]
        return codes

    def _learn(self, cells: pl.Series, hashes: _Hashes, positions: NDArray[np.intp]) -> None:
        distinct = positions[pl.Series(hashes[positions]).arg_unique().to_numpy()]
        new = distinct[~np.isin(hashes[distinct], self._hashes, assume_unique=True)]
        if not len(new):
            return
        codes = np.array([self._code_of(value) for value in cells.gather(new).to_list()], self._codes.dtype)
        known = np.concatenate([self._hashes, hashes[new]])
        order = np.argsort(known)
        self._hashes, self._codes = known[order], np.concatenate([self._codes, codes])[order]
        self._fill_slots()

    def _fill_slots(self) -> None:
        # Neighbours in sorted order share the most leading bits, so the closest pair says how many tell all apart.
        closest = int((self._hashes[1:] ^ self._hashes[:-1]).min(initial=2**63))
        bits = min(65 - closest.bit_length(), _MOST_SLOT_BITS)
        self._shift = np.uint64(64 - bits)
        owner = np.zeros(2**bits, np.intp)
        owner[self._hashes >> self._shift] = np.arange(len(self._hashes))
        self._slot_hashes, self._slot_codes = self._hashes[owner], self._codes[owner]
