"""The rows to learn from: what one pass finds out about them, and the rows again as often as they are needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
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

_GLIMPSE = 256
_MOST_GLIMPSES = 16
_LARGEST = 1e140
_FEW_STATES = 16


class _Findings(NamedTuple):
    """What one batch shows. `reals` has a glimpse of each real column's values, and their least and greatest."""

    rows: int
    with_blanks: set[str]
    seen: dict[str, Mask]
    reals: dict[str, tuple[Floats, Floats]]


class Survey:
    """The `partitions` are kept between passes: on the `client`'s workers, or here in at most `room` bytes of memory.

    `glimpses` has some values of each real column, and `varied` names those that are not constant. `seen` tells which
    states each discrete column has. `distinct` counts the rows that are left once equal ones are merged.
    """

    def __init__(self, data: Data, room: int, client: Cluster = None) -> None:
        self.count = self.distinct = 0
        self.with_blanks: set[str] = set()
        self.varied: set[str] = set()
        self.glimpses: dict[str, list[Floats]] = {}
        self.seen: dict[str, Mask] = {}
        self.partitions, self._room = partitions_of(data, client, room), room
        sizes = {name: len(variable.domain) for name, variable in data.variables.items() if not variable.domain.is_real}
        with task("Reading rows") as reading:
            for findings in self.partitions.map(partial(_findings, sizes)):
                self._add(findings)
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
        for name, (glimpse, ends) in findings.reals.items():
            glimpses = self.glimpses.setdefault(name, [])
            if len(glimpses) < _MOST_GLIMPSES:
                glimpses.append(glimpse)
            if name not in self.varied and (ends != glimpses[0][0]).any():
                self.varied.add(name)
                glimpses.append(ends)


def _findings(sizes: Mapping[str, int], batch: Batch) -> _Findings:
    found = _Findings(batch.rows.count, set(), {}, {})
    for name, states in batch.rows.states.items():
        found.seen[name] = _seen(states, sizes[name])
        if states.min() == MISSING:
            found.with_blanks.add(name)
    for name, values in batch.rows.measurements.items():
        if np.isnan(values.min()):
            found.with_blanks.add(name)
            values = values[~np.isnan(values)]
        if values.size:
            found.reals[name] = values[:: values.size // _GLIMPSE + 1].copy(), np.array([values.min(), values.max()])
    return found


def _seen(states: States, size: int) -> Mask:
    """The first rows usually show nearly every state, and the few others are quick to look for."""
    seen = np.zeros(size + 1, bool)  # A blank marks the spare place at the end.
    seen[states[:_GLIMPSE]] = True
    unseen = np.flatnonzero(~seen[:size]).tolist()
    if len(unseen) > _FEW_STATES:
        seen[states] = True
    else:
        for state in unseen:
            seen[state] = state in states
    return seen[:size]
