"""Chunks of rows as learning counts them, and a place to keep them between passes."""

from __future__ import annotations

import pickle
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO, NamedTuple

import numpy as np

from bnlang.data.rows import Rows
from bnlang.model.arrays import Floats

# Merging equal rows is kept only where it leaves at most this share of them.
_WORTH_MERGING = 0.8


class Batch(NamedTuple):
    """With `weights`, each row stands for that many."""

    rows: Rows
    weights: Floats | None = None

    @property
    def nbytes(self) -> int:
        columns = (*self.rows.states.values(), *self.rows.measurements.values(), self.weights)
        return sum(column.nbytes for column in columns if column is not None)

    def merged(self) -> Batch:
        """Discrete rows that are equal, as one. Rows with too many possible forms to number seldom repeat."""
        rows = self.rows
        if rows.measurements or self.weights is not None:
            return self
        keys, forms = np.zeros(rows.count, np.int64), 1
        for states in rows.states.values():
            low, high = int(states.min()), int(states.max())
            forms *= high - low + 1
            if forms >= 2**63:
                return self
            keys = keys * (high - low + 1) + states - low
        _, firsts, times = np.unique(keys, return_index=True, return_counts=True)
        order = np.argsort(firsts)
        if len(firsts) > _WORTH_MERGING * rows.count:
            return self
        return Batch(rows.take(firsts[order]), times[order].astype(np.float64))

    def unmerged(self) -> Rows:
        """Each row as often as it came, since each needs a draw of its own."""
        if self.weights is None:
            return self.rows
        return self.rows.take(np.repeat(np.arange(self.rows.count), self.weights.astype(np.intp)))


class Shelf:
    """The first batches stay in at most `room` bytes of memory. The rest go to a temporary file that has no name."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._in_memory: list[Batch] = []
        self._on_disk: list[tuple[int, Rows]] = []
        """Where each batch's cells start, and the batch without them."""
        self._file: IO[bytes] | None = None

    def add(self, batch: Batch) -> bool:
        """False if the disk has no room to spare. The shelf is then of no use."""
        self._room -= batch.nbytes
        if self._room >= 0 or not self._in_memory:  # One batch is in memory in any case, while it is counted.
            self._in_memory.append(batch)
            return True
        with suppress(OSError):
            file, (rows, weights) = self._file or self._opened(), batch
            if shutil.disk_usage(tempfile.gettempdir()).free > file.tell() + batch.nbytes:
                self._on_disk.append((file.tell(), replace(rows, states={}, measurements={})))
                pickle.dump((rows.states, rows.measurements, weights), file, pickle.HIGHEST_PROTOCOL)
                file.flush()
                return True
        return False

    def batches(self) -> Iterator[Batch]:
        yield from self._in_memory
        for start, rows in self._on_disk:
            assert self._file
            self._file.seek(start)
            states, measurements, weights = pickle.load(self._file)
            yield Batch(replace(rows, states=states, measurements=measurements), weights)

    def _opened(self) -> IO[bytes]:
        self._file = tempfile.TemporaryFile(prefix="bnlang-")  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        return self._file


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries once more to write what a full disk refused.
        file.close()
