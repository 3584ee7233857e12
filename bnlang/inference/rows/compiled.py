"""Runs a layout as a compiled program, a block of lanes at a time. Importing this imports Numba."""

from __future__ import annotations

import numpy as np

from bnlang.base.compiling import lean_kernel, subroutine
from bnlang.inference.dense.scaled import LN2, SAFE_REACH
from bnlang.inference.rows.columns import LANES
from bnlang.inference.rows.lanes import load, spread, store, write
from bnlang.inference.rows.layout import Layout
from bnlang.inference.rows.leaves import (
    LEAF,
    STRIDE,
    TERM,
    Gathering,
    Numbers,
    fold_terms,
    multiply_terms,
    record,
    unfold,
)
from bnlang.inference.rows.passes import Workspace, backward, forward, run_in_logs
from bnlang.inference.rows.slab import Slab
from bnlang.inference.sparse.passes import SCALE, span
from bnlang.inference.sparse.program import NONE, Program, build_program
from bnlang.model.arrays import Floats, Ints, Mask, logs_of

_MOST_PRODUCTS = 3_000_000
_MOST_LEAF_REACH = SAFE_REACH // 2


class Compiled:
    """The program for a layout, without the cells that are zero in every row. It holds no numbers."""

    def __init__(self, layout: Layout, program: Program, cells: list[Ints], counted: int) -> None:
        self.program = program
        self.bytes = 3 * 8 * LANES * program.slots
        self._layout = layout
        self._counted = counted
        self._wanted = np.array(layout.wanted(counted))
        self._gathering = _gathering(layout, program, cells)
        self._leaf_of_term = np.repeat(np.arange(program.leaves), [len(terms) for terms in layout.terms])

    @classmethod
    def build(cls, layout: Layout, possible: Mask, counted: int) -> Compiled | None:
        """`possible` marks the entries of the tables that may be nonzero. None if the program would be too long."""
        cells = []
        for terms, entries in zip(layout.terms, layout.plan.entries, strict=False):
            kept = np.arange(entries)
            for term in terms:
                if not term.strides:
                    kept = kept[possible[term.start + term.offsets[kept]]]
            cells.append(kept)
        program = build_program(layout.plan, cells, _MOST_PRODUCTS)
        return program and cls(layout, program, cells, counted)

    def numbers(self, tables: Floats) -> Numbers:
        layout, logs = self._layout, logs_of(tables)
        distances = np.where(tables > 0, np.abs(logs), 0).reshape(2, -1).max(axis=0)
        by_table = np.maximum.reduceat(distances, layout.starts[:-1]) / LN2
        by_leaf = np.bincount(self._leaf_of_term, by_table[self._gathering.terms["table"]], self.program.leaves)
        is_folded = (by_leaf > _MOST_LEAF_REACH) | (self._gathering.leaves["weighed"] != NONE)
        return Numbers(tables, logs, np.where(is_folded, NONE, by_leaf.astype(np.intp) + 1), self._counted)

    def run(self, numbers: Numbers, slab: Slab) -> None:
        slots = self.program.slots
        # Each vector then lies within one cache line.
        memory = np.empty(3 * (slots + 1) * LANES + 8)
        values, gradients, folded = memory[-memory.ctypes.data % 64 // 8 :][: len(memory) - 8].reshape(3, -1, LANES)
        work = Workspace(values, gradients, folded, np.zeros(len(self.program.tensors), SCALE), np.empty(LANES))
        _run(self.program, self._gathering, numbers, self._wanted, work, slab)


def _gathering(layout: Layout, program: Program, cells: list[Ints]) -> Gathering:
    terms: list[tuple[int, int, int, int]] = []
    strides: list[tuple[int, int]] = []
    leaves, places = [], [np.empty(0, np.intp)]
    placed = 0
    for leaf, (own, kept, start) in enumerate(
        zip(layout.terms, cells, program.tensors["start"].tolist(), strict=False)
    ):
        lines = [scopes[leaf].start if leaf in scopes else NONE for scopes in (layout.weighed, layout.asked)]
        leaves.append((start, start + len(kept), len(terms), len(terms) + len(own), *lines))
        for term in own:
            terms.append((len(strides), len(strides) + len(term.strides), placed - start, term.table))
            strides += term.strides
            places.append(term.start + term.offsets[kept])
            placed += len(kept)
    records = np.array(leaves, LEAF), np.array(terms, TERM), np.array(strides, STRIDE)
    return Gathering(*records, np.concatenate(places), np.concatenate(cells))


@lean_kernel
def _run(program: Program, how: Gathering, numbers: Numbers, wanted: Mask, work: Workspace, slab: Slab) -> None:
    for row in range(0, slab.rows, LANES):
        store(work.log_evidence, 0, spread(0.0))
        is_safe = True
        for number, leaf in enumerate(how.leaves):
            reach = numbers.reaches[number]
            if reach == NONE:
                fold_terms(leaf, how, numbers, slab, row, work.folded)
                reach = unfold(leaf, work)
            else:
                multiply_terms(leaf, how, numbers, slab, row, work.values)
            work.scales[number]["reach"] = reach
            is_safe &= reach <= SAFE_REACH
        if not (is_safe and forward(program, work) and backward(program, work, wanted)):
            _leaves_in_logs(how, numbers, slab, row, work)
            for lane in range(LANES):
                run_in_logs(program, work, wanted, lane)
        write(slab.log_evidence, row, load(work.log_evidence, 0))
        for number, leaf in enumerate(how.leaves):
            if wanted[number]:
                record(leaf, how, numbers, slab, row, work.gradients)


@subroutine
def _leaves_in_logs(how: Gathering, numbers: Numbers, slab: Slab, row: int, work: Workspace) -> None:
    for number, leaf in enumerate(how.leaves):
        if numbers.reaches[number] != NONE:
            fold_terms(leaf, how, numbers, slab, row, work.folded)
        for slot in span(leaf["start"], leaf["stop"]):
            store(work.values, slot, load(work.folded, slot))
