"""Runs a question over a chunk of rows, in slabs that share the cores."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from bnlang.base.cores import cores
from bnlang.base.errors import Error
from bnlang.data.rows import Rows
from bnlang.inference.dense.threads import one_blas_thread
from bnlang.inference.gaussian.piece import Piece
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gaussian.solved import CONFLICT, LEAST_LOG_EVIDENCE, Solved, TooFar
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import TooLarge
from bnlang.inference.planning.plan import Scope
from bnlang.inference.rows.columns import LANES, Columns
from bnlang.inference.rows.prepared import Question, prepare
from bnlang.inference.rows.slab import Slab
from bnlang.model.arrays import Floats
from bnlang.model.network import Network

_Result = TypeVar("_Result")

# Rough times in nanoseconds. A slab is long enough to hide its setup, and short enough for Ctrl-C and the caches.
_SLAB_SETUP = 100e3
_ARRAY_STEP = 1e3
_ARRAY_ENTRY = 1.5
_SETUPS_IN_A_SLAB = 15
_MOST_SLAB_BYTES = 100_000_000


class Outcome(NamedTuple):
    """What one slab of rows gives. `beliefs` has the posterior of each [cell, row] of each scope that was asked for."""

    rows: slice
    weights: Floats
    log_evidence: Floats
    beliefs: dict[Scope, Floats]
    solved: list[Solved]
    tallies: Floats


class Batch:
    """Raises `TooLarge` if even one row's plan does not fit in memory, or has more than `most_products`.

    `job_rows` counts the rows of all the chunks, where that is known.
    """

    def __init__(
        self,
        network: Network,
        rows: Rows,
        question: Question,
        memory: int,
        most_products: float = math.inf,
        job_rows: int = 0,
    ) -> None:
        self._network, self._rows, self._memory = network, rows, memory
        self.columns = Columns(network, rows)
        self.prepared = prepared = prepare(network, question, self.columns.coverage, memory)
        if prepared.layout.products > most_products:
            raise TooLarge(8 * max(prepared.layout.plan.entries))
        self.runner = prepared.runners.choose(prepared.numbers, prepared.tables.counted, rows.count, memory, job_rows)
        self._row_bytes = 8 * (prepared.floats + prepared.layout.asked_lines + prepared.layout.weighed_lines + 2)

    def map(self, finish: Callable[[Outcome], _Result], weights: Floats | None = None) -> Iterator[_Result]:
        """`finish` of each slab's outcome, in order. The slabs do not depend on the number of cores."""
        count, length = self._rows.count, self._slab_length()
        starts = range(0, count, length)
        threads = min(len(starts), cores(), self._memory // (self.runner.bytes + length * self._row_bytes))

        def work(start: int) -> _Result:
            return finish(self._outcome(slice(start, min(start + length, count)), weights))

        if threads <= 1:
            yield from map(work, starts)
        else:
            with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
                yield from pool.map(work, starts)

    def _slab_length(self) -> int:
        """Slabs are about equal, and hold whole lanes."""
        count, prepared, runner = self._rows.count, self.prepared, self.runner
        setup = _SLAB_SETUP + runner.setup + _ARRAY_STEP * sum(piece.steps for piece in prepared.pieces)
        worthwhile = _SETUPS_IN_A_SLAB * setup / (runner.per_row + _ARRAY_ENTRY * prepared.floats)
        fitting = min(self._memory, _MOST_SLAB_BYTES) // self._row_bytes
        longest = max(1, min(max(LANES, int(worthwhile)), fitting, runner.most_rows))
        length = math.ceil(count / math.ceil(count / longest))
        return length + -length % LANES if length > LANES else length

    def _outcome(self, rows: slice, weights: Floats | None) -> Outcome:
        layout, count = self.prepared.layout, rows.stop - rows.start
        solved = [self._solved(piece, rows) for piece in self.prepared.pieces]
        slab = self._slab(rows, weights, solved)
        self.runner.run(slab)
        log_evidence = slab.log_evidence[:count]
        self._require_possible(log_evidence, rows.start)
        for part in solved:
            log_evidence += part.base if part.scope else part.base + part.logs[0]
        beliefs = {scope: slab.beliefs[layout.asked[layout.leaf_of[scope]], :count] for scope in self.prepared.asked}
        beliefs[()] = np.ones((1, count))
        return Outcome(rows, slab.weights[:count], log_evidence, beliefs, solved, slab.tallies)

    def _solved(self, piece: Piece, rows: slice) -> Solved:
        known, values = self.columns.known(piece.discrete, rows), self.columns.measured(piece.reals, rows)
        try:
            return Solved(piece, self._network.derived(Numbered).sizes, known, values)
        except TooFar as far:
            names = self._network.derived(Reals).names
            raise self._rows.fault(rows.start + far.row, far.message(names), names[far.variable], far.HINT) from None

    def _slab(self, rows: slice, weights: Floats | None, solved: list[Solved]) -> Slab:
        layout, count = self.prepared.layout, rows.stop - rows.start
        padded = count + -count % LANES
        slab = Slab(
            self.columns.states,
            rows.start,
            count,
            weights=np.zeros(padded),
            log_evidence=np.zeros(padded),
            logs=np.zeros((layout.weighed_lines, padded)),
            beliefs=np.zeros((layout.asked_lines, padded)),
            tallies=np.zeros(len(self.prepared.numbers)),
        )
        slab.weights[:count] = 1 if weights is None else weights[rows]
        for part in solved:
            if part.scope:
                slab.logs[layout.weighed[layout.leaf_of[part.scope]], :count] += part.logs
        slab.logs[:, count:] = slab.logs[:, count - 1, None]
        return slab

    def _require_possible(self, log_evidence: Floats, start: int) -> None:
        if not (is_weighable := log_evidence > LEAST_LOG_EVIDENCE).all():
            row = int(is_weighable.argmin())
            if log_evidence[row] > -math.inf:
                raise self._rows.fault(start + row, CONFLICT, hint=TooFar.HINT)
            raise impossible_row(self._rows, start + row)


def impossible_row(rows: Rows, row: int) -> Error:
    hint = "correct the row, or replace a zero in the model with a small probability"
    return rows.fault(row, "this row is impossible: the model gives it probability 0", hint=hint)
