"""Gibbs moves in a network of noisy-ORs, for `LANES` rows at a time.

Each unit keeps its `failure`: the chance that every parent which is on fails to fire it. A move then costs a few
products for each child, and no logarithm.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.base.compiling import inlined, kernel, subroutine
from bnlang.inference.rows.columns import LANES
from bnlang.inference.rows.lanes import larger, load, read, spread, store, total
from bnlang.model.arrays import Floats, Ints

Positions = NDArray[np.uint32]
"""Unsigned, which spares Numba's check for an index from the end."""
Cells = NDArray[np.int8]
"""[slab, unit, lane], with these two bits."""
ON, FREE = 1, 2

MARGIN = 1e-9
"""Weights and leaks must keep this far from 0 and 1, so that a run of children cannot underflow."""
_RUN = 32

_FRACTION_BITS, _BIAS, _MOST_EXPONENT = 52, 1023, 1000
_GOLDEN, _MIX_ONE, _MIX_TWO = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


class Links(NamedTuple):
    """Unit i has the links `starts[i]:starts[i + 1]`. Unit 0 is on in every row, so its weights are the leaks.

    `odds` is `weights / (1 - weights)`.
    """

    starts: Positions
    children: Positions
    weights: Floats
    odds: Floats


class _Slab(NamedTuple):
    """`on` and `failure` are [unit, lane]. The odds of the unit being moved are `odds * 2 ** exponents`."""

    on: Floats
    failure: Floats
    odds: Floats
    exponents: Ints
    change: Floats


@kernel
def sweep(links: Links, cells: Cells, moved: Ints, sweeps: int, seed: np.uint64, shares: Floats, ons: Floats) -> None:
    """Moves the free cells of the `moved` units, and then adds the rows up.

    `ons` gains the times that each unit is on. `shares` gains, for each link, the sum of 1 / P(child is on) over the
    rows where both ends are on: times its weight, that is how often the link is expected to have fired.
    """
    slab = _new_slab(cells.shape[1])
    for own in range(len(cells)):
        _enter(links, cells[own], slab)
        for _ in range(sweeps):
            for unit in moved:
                _weigh(links, unit, slab)
                seed += _GOLDEN * np.uint64(LANES)
                if _draw(cells[own, unit], slab.on[unit], slab, seed):
                    _pass_on(links, unit, slab)
        _add_up(links, slab, shares, ons)


@kernel
def log_joints(links: Links, cells: Cells) -> Floats:
    """For each [slab, lane], the log chance of the states of all the units that have a leak."""
    slab, logs = _new_slab(cells.shape[1]), np.zeros((len(cells), LANES))
    for own in range(len(cells)):
        _enter(links, cells[own], slab)
        for unit in links.children[: links.starts[1]]:
            for lane in range(LANES):
                logs[own, lane] += math.log(abs(slab.on[unit, lane] - slab.failure[unit, lane]) + 1e-300)
    return logs


@kernel
def _new_slab(units: int) -> _Slab:
    on, failure = np.empty((units, LANES)), np.empty((units, LANES))
    return _Slab(on, failure, np.empty(LANES), np.empty(LANES, np.intp), np.empty(LANES))


@subroutine
def _enter(links: Links, cells: Cells, slab: _Slab) -> None:
    one = spread(1.0)
    for unit in range(len(cells)):
        store(slab.failure, unit, one)
        for lane in range(LANES):
            slab.on[unit, lane] = cells[unit, lane] & ON
    for unit in range(len(cells)):
        on = load(slab.on, unit)
        for link in range(links.starts[unit], links.starts[unit + 1]):
            child = links.children[link]
            store(slab.failure, child, load(slab.failure, child) * (one - on * spread(links.weights[link])))


@inlined
def _weigh(links: Links, unit: int, slab: _Slab) -> None:
    """The odds that the unit is on, given all the others."""
    one, on, failure = spread(1.0), load(slab.on, unit), load(slab.failure, unit)
    store(slab.odds, 0, (one - failure) / larger(failure, spread(1e-300)))
    slab.exponents[:] = 0
    _carry_exponents(slab)
    end = links.starts[unit + 1]
    for start in range(links.starts[unit], end, _RUN):
        if_on, if_off, all_fail = load(slab.odds, 0), one, 1.0
        for link in range(start, min(start + _RUN, end)):
            odds, child = spread(links.odds[link]), links.children[link]
            child_on = load(slab.on, child)
            # Without this unit: the chance of a child that is on, and 1 for a child that is off.
            without = one - child_on * load(slab.failure, child) * (one + on * odds)
            if_on *= without + child_on * odds
            if_off *= without
            all_fail *= 1 - links.weights[link]
        store(slab.odds, 0, if_on * spread(all_fail) / if_off)
        _carry_exponents(slab)


@inlined
def _carry_exponents(slab: _Slab) -> None:
    """`frexp`, in a form that compiles to vectors."""
    for lane in range(LANES):
        bits = np.float64(slab.odds[lane]).view(np.int64)
        exponent = (bits >> _FRACTION_BITS) - _BIAS
        slab.exponents[lane] += exponent
        slab.odds[lane] = np.int64(bits - (exponent << _FRACTION_BITS)).view(np.float64)


@inlined
def _draw(cells: Cells, on: Floats, slab: _Slab, seed: np.uint64) -> bool:
    """Whether any lane has changed."""
    changed = 0
    for lane in range(LANES):
        exponent = min(max(slab.exponents[lane], -_MOST_EXPONENT), _MOST_EXPONENT)
        odds = slab.odds[lane] * np.int64((exponent + _BIAS) << _FRACTION_BITS).view(np.float64)
        drawn = FREE + (_uniform(seed + _GOLDEN * np.uint64(lane)) * (1 + odds) < odds)
        change = drawn - cells[lane] if cells[lane] & FREE else 0
        cells[lane] += change
        slab.change[lane] = change
        changed |= change
    store(on, 0, load(on, 0) + read(slab.change, 0))
    return changed != 0


@inlined
def _uniform(counter: np.uint64) -> float:
    """SplitMix64, which needs no state, so that all lanes can draw at once."""
    bits = (counter ^ (counter >> np.uint64(30))) * _MIX_ONE
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_TWO
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53)


@inlined
def _pass_on(links: Links, unit: int, slab: _Slab) -> None:
    one, change = spread(1.0), load(slab.change, 0)
    went_on = larger(change, spread(0.0))
    went_off = went_on - change
    for link in range(links.starts[unit], links.starts[unit + 1]):
        child = links.children[link]
        factor = one - went_on * spread(links.weights[link]) + went_off * spread(links.odds[link])
        store(slab.failure, child, load(slab.failure, child) * factor)


@subroutine
def _add_up(links: Links, slab: _Slab, shares: Floats, ons: Floats) -> None:
    share = slab.failure  # Not needed again.
    for unit in range(len(ons)):
        store(share, unit, load(slab.on, unit) / larger(spread(1.0) - load(slab.failure, unit), spread(MARGIN)))
    for unit in range(len(ons)):
        on = load(slab.on, unit)
        ons[unit] += total(on)
        for link in range(links.starts[unit], links.starts[unit + 1]):
            shares[link] += total(on * load(share, links.children[link]))
