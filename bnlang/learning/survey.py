"""The rows to learn from: what one pass finds out about them, and the rows again as often as they are needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.base.progress import task
from bnlang.data.reading import Data
from bnlang.data.rows import MISSING, Rows, States
from bnlang.learning.batches import Batch
from bnlang.learning.partitions import Cluster, partitions_of
from bnlang.model.arrays import Floats, Mask

# Reading coded rows back from disk costs far less than parsing them did, so more memory would buy little.
_MOST_KEPT_OF_FILES = 2**25
_FIRST_ROWS, _FEW_STATES = 256, 16
# A glimpse of a batch has this many rows, or fewer where the columns are many.
_GLIMPSE_ROWS, _LEAST_GLIMPSE_ROWS = 256, 32
_MOST_GLIMPSES = 16
_FLOATS_IN_CACHE = 1 << 16
_LARGEST, _LEAST_VARIANCE = 1e140, 1e-280


class _Findings(NamedTuple):
    """What one batch shows. The arrays have a line for each real column, with NaN for a blank."""

    rows: int
    with_blanks: set[str]
    seen: dict[str, Mask]
    ends: Floats
    glimpse: Floats


class Scales(NamedTuple):
    """A rough mean and variance for each real column that has values. A constant one gets a variance of 1.

    Each array has one more entry, at -1, for a variable with no values.
    """

    column: dict[str, int]
    means: Floats
    variances: Floats
    is_constant: Mask


class Survey:
    """The `partitions` are kept between passes: on the `client`'s workers, or here in at most `room` bytes of memory.

    `seen` tells which states each discrete column has, and `measured` names the real columns that have values.
    `distinct` counts the rows that are left once equal ones are merged.
    """

    def __init__(self, data: Data, room: int, client: Cluster = None) -> None:
        self.count = self.distinct = 0
        self.with_blanks: set[str] = set()
        self.seen: dict[str, Mask] = {}
        self._room = room if data.is_frames else min(room, _MOST_KEPT_OF_FILES)
        self.partitions = partitions_of(data, client, self._room)
        sizes = {name: len(variable.domain) for name, variable in data.variables.items() if not variable.domain.is_real}
        reals = [name for name in data.present if name not in sizes]
        self._ends = np.full((len(reals), 2), np.nan)
        self._glimpses: list[Floats] = []
        with task("Reading rows") as reading:
            for findings in self.partitions.map(partial(_findings, sizes, reals)):
                self._add(findings)
                reading.update(self.count, f"{self.count:,} rows")
        self._is_measured = ~np.isnan(self._ends[:, 0])
        self.measured = list(compress(reals, self._is_measured))
        self.observed = {name for name, seen in self.seen.items() if seen.any()}.union(self.measured)

    @cached_property
    def scales(self) -> Scales:
        values = np.hstack([*self._glimpses, self._ends])[self._is_measured]
        least, greatest = values[:, -2:].T
        if huge := list(compress(self.measured, np.maximum(-least, greatest) > _LARGEST)):
            raise fault(f"the values of {listing(huge)} are too large to compute with", hint="change their units")
        is_constant = least == greatest
        means = np.where(is_constant, least, np.nanmean(values, axis=1))
        variances = np.where(is_constant, 1, np.maximum(np.nanvar(values, axis=1), _LEAST_VARIANCE))
        column = {name: at for at, name in enumerate(self.measured)}
        return Scales(column, np.append(means, 0), np.append(variances, 1), np.append(is_constant, False))

    def batches(self) -> Iterable[Batch]:
        """For work that is done in this process."""
        return self.partitions

    def some_rows(self, about: int, rng: np.random.Generator) -> Iterator[Rows]:
        """A random sample from the whole of the data, in chunks."""
        for batch in self.batches():
            rows = batch.unmerged()
            if (is_chosen := rng.random(rows.count) < about / self.count).any():
                yield rows.take(is_chosen)

    def merge_equal_rows(self) -> None:
        """Worth its cost before many passes."""
        self.partitions.change(Batch.merged, self._room)
        self.distinct = sum(self.partitions.map(attrgetter("rows.count")))

    def _add(self, findings: _Findings) -> None:
        self.count += findings.rows
        self.with_blanks |= findings.with_blanks
        for name, seen in findings.seen.items():
            self.seen[name] = self.seen[name] | seen if name in self.seen else seen
        self._ends = _ends(np.hstack([self._ends, findings.ends]))
        if len(self._glimpses) < _MOST_GLIMPSES:
            self._glimpses.append(findings.glimpse)


def _findings(sizes: Mapping[str, int], reals: Sequence[str], batch: Batch) -> _Findings:
    rows = batch.rows
    seen = {name: _seen(states, sizes[name]) for name, states in rows.states.items()}
    with_blanks = {name for name, own in seen.items() if own[MISSING]}
    stride = rows.count // min(_GLIMPSE_ROWS, max(_FLOATS_IN_CACHE // (len(reals) or 1), _LEAST_GLIMPSE_ROWS)) + 1
    ends, glimpse = np.empty((len(reals), 2)), np.empty((len(reals), len(range(0, rows.count, stride))))
    width = _FLOATS_IN_CACHE // rows.count + 1
    for start in range(0, len(reals), width):
        some = slice(start, start + width)
        values = np.array([rows.measurements[name] for name in reals[some]])
        with_blanks.update(compress(reals[some], np.isnan(values.min(axis=1))))
        ends[some], glimpse[some] = _ends(values), values[:, ::stride]
    return _Findings(rows.count, with_blanks, {name: own[:MISSING] for name, own in seen.items()}, ends, glimpse)


def _ends(values: Floats) -> Floats:
    """The least and greatest of each line, blanks aside."""
    return np.column_stack([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])


def _seen(states: States, size: int) -> Mask:
    """For each state and, last, for a blank. The first rows usually show nearly all, and the rest are quick to find."""
    seen = np.zeros(size + 1, bool)
    seen[states[:_FIRST_ROWS]] = True
    if len(states) > _FIRST_ROWS:
        unseen = np.flatnonzero(~seen[:size]).tolist()
        if len(unseen) > _FEW_STATES:
            seen[states] = True
        else:
            for state in (*unseen, MISSING):
                seen[state] = (states == state).any()
    return seen
