"""Kernels that gather each row's leaves from the tables, and hand their posteriors back as counts and beliefs."""

import math
from typing import NamedTuple

import numpy as np

from bnlang.base.compiling import inlined, subroutine
from bnlang.inference.dense.scaled import LN2, SAFE_REACH
from bnlang.inference.rows.columns import LANES
from bnlang.inference.rows.lanes import Lanes, add_at, gather, larger, load, read, spread, store, total, write
from bnlang.inference.rows.passes import Record, Workspace
from bnlang.inference.rows.slab import Slab
from bnlang.inference.sparse.passes import span
from bnlang.inference.sparse.program import NONE, Records
from bnlang.model.arrays import Floats, Ints

# A leaf has the terms from `first` to `last`, and a line in the slab's logs and beliefs, or NONE.
LEAF = np.dtype([(name, np.intp) for name in ("start", "stop", "first", "last", "weighed", "asked")])
# A term has the strides from `first` to `last`. Its value for a slot starts at `places[slot + shift]`.
TERM = np.dtype([(name, np.intp) for name in ("first", "last", "shift", "table")])
STRIDE = np.dtype([("column", np.intp), ("stride", np.float64)])


class Gathering(NamedTuple):
    """A layout's terms as arrays. `cells` gives each slot's cell within its leaf."""

    leaves: Records
    terms: Records
    strides: Records
    places: Ints
    cells: Ints


class Numbers(NamedTuple):
    """`reaches` bounds each leaf's product of terms; a leaf with NONE is folded in logs."""

    tables: Floats
    logs: Floats
    reaches: Ints
    counted: int


@inlined
def multiply_terms(leaf: Record, how: Gathering, numbers: Numbers, slab: Slab, row: int, values: Floats) -> None:
    if leaf["first"] == leaf["last"]:
        for slot in span(leaf["start"], leaf["stop"]):
            store(values, slot, spread(1.0))
    for t in span(leaf["first"], leaf["last"]):
        term = how.terms[t]
        index = _index(term, how.strides, slab, row)
        for slot in range(leaf["start"], leaf["stop"]):
            at = how.places[np.uintp(slot + term["shift"])]
            found = spread(numbers.tables[at]) if term["first"] == term["last"] else gather(numbers.tables, at, index)
            store(values, slot, found if t == leaf["first"] else found * load(values, slot))


@inlined
def fold_terms(leaf: Record, how: Gathering, numbers: Numbers, slab: Slab, row: int, folded: Floats) -> None:
    for slot in span(leaf["start"], leaf["stop"]):
        line = leaf["weighed"] + how.cells[slot]
        store(folded, slot, spread(0.0) if leaf["weighed"] == NONE else read(slab.logs, line * len(slab.weights) + row))
    for t in span(leaf["first"], leaf["last"]):
        term = how.terms[t]
        index = _index(term, how.strides, slab, row)
        for slot in range(leaf["start"], leaf["stop"]):
            at = how.places[np.uintp(slot + term["shift"])]
            store(folded, slot, load(folded, slot) + gather(numbers.logs, at, index))


@subroutine
def unfold(leaf: Record, work: Workspace) -> int:
    """Turns a folded leaf into values whose largest is 1. Gives their reach, and stops early if that is unsafe."""
    widest = 0.0
    for lane in range(LANES):
        low, high = math.inf, -math.inf
        for slot in span(leaf["start"], leaf["stop"]):
            value = work.folded[slot, lane]
            low, high = min(low, value if value > -math.inf else math.inf), max(high, value)
        widest = max(widest, high - low)
        if widest > SAFE_REACH * LN2:
            return SAFE_REACH + 1
        work.log_evidence[lane] += high
        for slot in span(leaf["start"], leaf["stop"]):
            value = work.folded[slot, lane]
            work.values[slot, lane] = 1.0 if value == high else math.exp(value - high)
    return int(widest / LN2) + 1


@inlined
def record(leaf: Record, how: Gathering, numbers: Numbers, slab: Slab, row: int, beliefs: Floats) -> None:
    weights = read(slab.weights, row)
    if leaf["asked"] != NONE:
        for slot in span(leaf["start"], leaf["stop"]):
            write(slab.beliefs, (leaf["asked"] + how.cells[slot]) * len(slab.weights) + row, load(beliefs, slot))
    for t in span(leaf["first"], leaf["last"]):
        term = how.terms[t]
        if term["table"] < numbers.counted:
            index = _index(term, how.strides, slab, row)
            for slot in range(leaf["start"], leaf["stop"]):
                at = how.places[np.uintp(slot + term["shift"])]
                if term["first"] == term["last"]:
                    slab.tallies[at] += total(load(beliefs, slot) * weights)
                else:
                    add_at(slab.tallies, at, index, load(beliefs, slot) * weights)


@inlined
def _index(term: Record, strides: Records, slab: Slab, row: int) -> Lanes:
    """The sum of state times stride. A blank, which is -1, counts as state 0 in the second half of the tables."""
    index, zero, half = spread(0.0), spread(0.0), spread(float(len(slab.tallies) // 2))
    for s in span(term["first"], term["last"]):
        state = read(slab.states, strides[s]["column"] * slab.states.shape[1] + slab.start + row)
        known = larger(state, zero)
        index += known * spread(strides[s]["stride"]) + (known - state) * half
    return index
