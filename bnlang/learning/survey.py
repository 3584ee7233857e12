"""The rows to learn from: what one pass finds out about them, and the rows again as often as they are needed."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.base.progress import task
from bnlang.data.rows import MISSING, Rows
from bnlang.model.arrays import Floats, Mask
from bnlang.model.network import Network

_GLIMPSE = 256
_MOST_GLIMPSES = 16
_LARGEST = 1e140
# Merging equal rows is kept only where it leaves at most this share of them.
_WORTH_MERGING = 0.8


class Batch(NamedTuple):
    """With `weights`, each row stands for that many."""

    rows: Rows
    weights: Floats | None = None

    def unmerged(self) -> Rows:
        """Each row as often as it came, since each needs a draw of its own."""
        if self.weights is None:
            return self.rows
        return self.rows.take(np.repeat(np.arange(self.rows.count), self.weights.astype(np.intp)))


class Survey:
    """Rows are kept between passes while they fit in `room` bytes, and else read again.

    `glimpses` has some values of each real column, and `varied` names those that are not constant. `seen` tells which
    states each discrete column has. `distinct` counts the rows that are left once equal ones are merged.
    """

    def __init__(self, chunks: Callable[[], Iterable[Rows]], network: Network, room: int) -> None:
        self.count = self.distinct = 0
        self.with_blanks: set[str] = set()
        self.varied: set[str] = set()
        self.glimpses: dict[str, list[Floats]] = {}
        self.seen: dict[str, Mask] = {}
        self._chunks, self._variables, self._room = chunks, network.variables, room
        self._merges = False
        self._kept: list[Batch] | None = None
        with task("Reading rows") as reading:
            for rows, _ in self._keeping(map(Batch, chunks())):
                self._note(rows)
                reading.update(self.count, f"{self.count:,} rows")
        self.observed = {name for name, seen in self.seen.items() if seen.any()} | self.glimpses.keys()

    @cached_property
    def scales(self) -> dict[str, tuple[float, float]]:
        """A rough mean and variance for each real column. A constant one gets a variance of 1."""
        glimpsed = {name: np.concatenate(glimpses) for name, glimpses in self.glimpses.items()}
        if huge := [name for name, values in glimpsed.items() if np.abs(values).max() > _LARGEST]:
            raise fault(f"the values of {listing(huge)} are too large to compute with", hint="change their units")
        return {
            name: (float(values.mean()), max(float(values.var()), 1e-280)) if name in self.varied else (values[0], 1.0)
            for name, values in glimpsed.items()
        }

    def batches(self) -> Iterable[Batch]:
        if self._kept is not None:
            return self._kept
        return (_merged(rows) if self._merges else Batch(rows) for rows in self._chunks())

    def some_rows(self, about: int, rng: "np.random.Generator") -> Iterator[Rows]:
        """A random sample from the whole of the data, in chunks."""
        for batch in self.batches():
            rows = batch.unmerged()
            if (is_chosen := rng.random(rows.count) < about / self.count).any():
                yield rows.take(is_chosen)

    def merge_equal_rows(self) -> None:
        """Worth its cost before many passes."""
        batches = self.batches()
        self.distinct = sum(rows.count for rows, _ in self._keeping(_merged(rows) for rows, _ in batches))
        self._merges = True

    def _keeping(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        kept, room = [], self._room
        for batch in batches:
            room -= sum(column.nbytes for column in (*batch.rows.states.values(), *batch.rows.measurements.values()))
            kept.append(batch)
            if room < 0:
                kept.clear()
            yield batch
        self._kept = kept if room >= 0 else None

    def _note(self, rows: Rows) -> None:
        self.count += rows.count
        for name, states in rows.states.items():
            if name not in self.seen:
                self.seen[name] = np.zeros(len(self._variables[name].domain), bool)
            if states.min() == MISSING:
                self.with_blanks.add(name)
            for some in (states[:_GLIMPSE], states):
                if not self.seen[name].all():
                    self.seen[name][some[some != MISSING]] = True
        for name, values in rows.measurements.items():
            if np.isnan(values.min()):
                self.with_blanks.add(name)
                values = values[~np.isnan(values)]
            if values.size:
                self._note_values(name, values)

    def _note_values(self, name: str, values: Floats) -> None:
        glimpses = self.glimpses.setdefault(name, [])
        if len(glimpses) < _MOST_GLIMPSES:
            glimpses.append(values[:: values.size // _GLIMPSE + 1].copy())
        if name not in self.varied and (values != glimpses[0][0]).any():
            self.varied.add(name)
            glimpses.append(np.array([values.min(), values.max()]))


def _merged(rows: Rows) -> Batch:
    """Discrete rows that are equal, as one. Rows with too many possible forms to number seldom repeat."""
    if rows.measurements:
        return Batch(rows)
    keys, forms = np.zeros(rows.count, np.int64), 1
    for states in rows.states.values():
        low, high = int(states.min()), int(states.max())
        forms *= high - low + 1
        if forms >= 2**63:
            return Batch(rows)
        keys = keys * (high - low + 1) + states - low
    _, firsts, times = np.unique(keys, return_index=True, return_counts=True)
    order = np.argsort(firsts)
    if len(firsts) > _WORTH_MERGING * rows.count:
        return Batch(rows)
    return Batch(rows.take(firsts[order]), times[order].astype(np.float64))
