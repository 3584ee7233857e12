"""Runs a question over a chunk of rows, in slabs that share the cores."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from bnlang.base.cores import cores
from bnlang.base.errors import Error
from bnlang.data.rows import Rows
from bnlang.inference.dense.threads import one_blas_thread
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gaussian.solved import CONFLICT, LEAST_LOG_EVIDENCE, Solved, TooFar
from bnlang.inference.gaussian.splitting import pieces_for
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import TooLarge
from bnlang.inference.planning.plan import Scope
from bnlang.inference.rows.columns import LANES, Columns
from bnlang.inference.rows.layout import Shapes
from bnlang.inference.rows.runners import runners_for
from bnlang.inference.rows.slab import Slab
from bnlang.inference.rows.tables import Tables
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
    """The counts of the `counted` discrete variables, the posterior over `asked` scopes, and the `wanted` reals.

    Raises `TooLarge` if even one row's plan does not fit in memory, or has more than `most_products`.
    """

    def __init__(
        self,
        network: Network,
        rows: Rows,
        memory: int,
        counted: Sequence[int] = (),
        asked: Sequence[Scope] = (),
        wanted: Collection[int] = (),
        most_products: float = math.inf,
        job_rows: int = 0,
    ) -> None:
        self._rows, self._reals = rows, network.derived(Reals)
        self._model = model = network.derived(Numbered)
        self.columns = columns = Columns(network, rows)
        self.pieces = pieces_for(self._reals, columns.measurements, columns.always_measured, wanted)
        weighed = _distinct(columns, [piece.discrete for piece in self.pieces])
        self._asked = _distinct(columns, [*asked, *(piece.discrete for piece in self.pieces if piece.wanted)])
        relevant = model.ancestry([*counted, *columns.position, *(v for scope in weighed + self._asked for v in scope)])
        self._floats = sum(piece.floats * self._cells(columns.free(piece.discrete)) for piece in self.pieces)
        if 8 * self._floats > memory:
            raise TooLarge(8 * self._floats)
        self.tables = tables = Tables(model, counted, sorted({*relevant} - {*counted}), columns.complete, memory)
        scopes = tuple(factor.scope for factor in tables.factors)
        positions = tuple(columns.position.items())
        runners = runners_for(Shapes(tables.sizes, scopes, positions, columns.complete, weighed, self._asked))
        self.layout = runners.layout
        if self.layout.products > most_products:
            raise TooLarge(8 * max(self.layout.plan.entries))
        self.numbers = self.layout.tables([factor.values for factor in tables.factors])
        self._runner = runners.choose(self.numbers, tables.counted, rows.count, memory, job_rows)
        self._memory = memory

    def map(self, finish: Callable[[Outcome], _Result], weights: Floats | None = None) -> Iterator[_Result]:
        """`finish` of each slab's outcome, in order. The slabs do not depend on the number of cores."""
        count, runner = self._rows.count, self._runner
        row_bytes = 8 * (self._floats + self.layout.asked_lines + self.layout.weighed_lines + 2)
        setup = _SLAB_SETUP + runner.setup + _ARRAY_STEP * sum(piece.steps for piece in self.pieces)
        worthwhile = _SETUPS_IN_A_SLAB * setup / (runner.per_row + _ARRAY_ENTRY * self._floats)
        fitting = min(self._memory, _MOST_SLAB_BYTES) // row_bytes
        length = max(1, min(max(LANES, int(worthwhile)), fitting, runner.most_rows))
        slabs = math.ceil(count / length)
        length = min(length, math.ceil(count / slabs))
        length += -length % LANES if length > LANES else 0
        starts = range(0, count, length)
        threads = min(len(starts), cores(), self._memory // (runner.bytes + length * row_bytes))

        def work(start: int) -> _Result:
            return finish(self._outcome(slice(start, min(start + length, count)), weights))

        if threads <= 1:
            yield from map(work, starts)
        else:
            with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
                yield from pool.map(work, starts)

    def _outcome(self, rows: slice, weights: Floats | None) -> Outcome:
        layout, count = self.layout, rows.stop - rows.start
        padded = count + -count % LANES
        slab = Slab(
            self.columns.states,
            rows.start,
            count,
            weights=np.zeros(padded),
            log_evidence=np.zeros(padded),
            logs=np.zeros((layout.weighed_lines, padded)),
            beliefs=np.zeros((layout.asked_lines, padded)),
            tallies=np.zeros(len(self.numbers)),
        )
        slab.weights[:count] = 1 if weights is None else weights[rows]
        solved = self._solved(rows)
        for part in solved:
            if part.scope:
                slab.logs[layout.weighed[layout.leaf_of[part.scope]], :count] += part.logs
        slab.logs[:, count:] = slab.logs[:, count - 1, None]
        self._runner.run(slab)
        log_evidence = slab.log_evidence[:count]
        if not log_evidence.min() > LEAST_LOG_EVIDENCE:
            row = int((~(log_evidence > LEAST_LOG_EVIDENCE)).argmax())
            if log_evidence[row] > -math.inf:
                raise self._rows.fault(rows.start + row, CONFLICT, hint=TooFar.HINT)
            raise impossible_row(self._rows, rows.start + row)
        for part in solved:
            log_evidence += part.base if part.scope else part.base + part.logs[0]
        beliefs = {scope: slab.beliefs[layout.asked[layout.leaf_of[scope]], :count] for scope in self._asked}
        beliefs[()] = np.ones((1, count))
        return Outcome(rows, slab.weights[:count], log_evidence, beliefs, solved, slab.tallies)

    def _solved(self, rows: slice) -> list[Solved]:
        columns, solved = self.columns, []
        for piece in self.pieces:
            known = columns.known(piece.discrete, rows)
            try:
                solved.append(Solved(piece, self._model.sizes, known, columns.measured(piece.reals, rows)))
            except TooFar as far:
                names = self._reals.names
                raise self._rows.fault(
                    rows.start + far.row, far.message(names), names[far.variable], far.HINT
                ) from None
        return solved

    def _cells(self, scope: Scope) -> int:
        return math.prod(self._model.sizes[variable] for variable in scope)


def _distinct(columns: Columns, scopes: Sequence[Scope]) -> tuple[Scope, ...]:
    return tuple(dict.fromkeys(filter(None, map(columns.free, scopes))))


def impossible_row(rows: Rows, row: int) -> Error:
    hint = "correct the row, or replace a zero in the model with a small probability"
    return rows.fault(row, "this row is impossible: the model gives it probability 0", hint=hint)
