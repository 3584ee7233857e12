"""Kernels for one variable: its weights given all the others, and the bookkeeping when it changes."""

import math

import numpy as np

from bnlang.base.compiling import inlined, subroutine
from bnlang.inference.gibbs.layout import Chain, Sites
from bnlang.inference.sparse.passes import span
from bnlang.inference.sparse.program import NONE
from bnlang.model.arrays import Floats

# Past these, a running product has lost too many digits, and is made again from the weights.
_TINY = 1e-100
_CANCELLED = 1e-7
LEAST_TOTAL = 1e-200

u = np.uintp


@inlined
def uniform(chain: Chain) -> float:
    """Steele, Lea and Flood's SplitMix64, which costs a third of a call to NumPy's generator."""
    chain.random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = chain.random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53)


@inlined
def weigh_tables(net: Sites, chain: Chain, number: int, out: Floats, at: int, in_logs: bool) -> float:
    """Writes the product of the site's tables for each state, from `out[at]` on, and gives their sum."""
    site = net.sites[u(number)]
    current, size, total = chain.states[u(site["variable"])], site["size"], 0.0
    is_clamped = chain.clamped[u(site["variable"])]
    for state in range(size):
        weight = 0.0 if in_logs else 1.0
        if not is_clamped:
            for t in span(site["first_touch"], site["last_touch"]):
                cell = u(chain.cells[u(net.touches[t]["table"])] + (state - current) * net.touches[t]["stride"])
                weight = weight + net.logs[cell] if in_logs else weight * net.numbers[cell]
        elif state != current:
            weight = -math.inf if in_logs else 0.0
        out[u(at + state)] = weight
        total += weight
    return total


@subroutine
def weigh(net: Sites, chain: Chain, number: int, out: Floats, at: int, as_logs: bool) -> float:
    """As `weigh_tables`, with the site's gates too. Weights too small for a float are worked out in logs."""
    site, in_logs = net.sites[u(number)], as_logs
    while True:
        weigh_tables(net, chain, number, out, at, in_logs)
        if not chain.clamped[u(site["variable"])]:
            _weigh_gates(net, chain, number, out, at, in_logs)
        peak, total = -math.inf, 0.0
        for slot in span(at, at + site["size"]):
            peak = max(peak, out[slot])
        for slot in span(at, at + site["size"]):
            if in_logs and not as_logs:
                out[slot] = math.exp(out[slot] - peak)
            total += out[slot]
        if in_logs or total > LEAST_TOTAL:
            return total
        in_logs = True


@inlined
def _weigh_gates(net: Sites, chain: Chain, number: int, out: Floats, at: int, in_logs: bool) -> None:
    site = net.sites[u(number)]
    variable, size, cumulative = site["variable"], site["size"], net.cumulative
    for c in span(site["first_cause"], site["last_cause"]):
        gate, effect = net.gates[u(net.causes[c]["gate"])], net.causes[c]["effect"]
        level, levels = net.level_maps[u(gate["level_map"] + chain.states[u(gate["child"])])], gate["levels"]
        # The chances that the other causes reach at most this level, and stay below it. For level 0 a scale will do.
        within, below = 1.0, 0.0
        if level > 0:
            own = effect + chain.states[u(variable)] * levels + level
            below = chain.at_most[u(gate["at"] + level - 1)] / cumulative[u(own - 1)]
            if level < levels - 1:
                within = chain.at_most[u(gate["at"] + level)] / cumulative[u(own)]
        exactly = within - below
        if level > 0 and not (exactly > _CANCELLED * within > _TINY and cumulative[u(own - 1)] > _TINY):
            fold_levels(net, chain, net.causes[c]["gate"], variable, level)
            exactly, below = chain.levels[level], 0.0
            for lower in range(level):
                below += chain.levels[lower]
        for state in range(size):
            cell = u(effect + state * levels + level)
            _include(out, at + state, exactly * cumulative[cell] + below * net.numbers[cell], in_logs)
    if site["gate"] != NONE:
        gate = net.gates[site["gate"]]
        _own_levels(net, chain, site["gate"])
        for state in range(size):
            _include(out, at + state, chain.levels[net.level_maps[gate["level_map"] + state]], in_logs)


@inlined
def _include(out: Floats, slot: int, chance: float, in_logs: bool) -> None:
    out[u(slot)] = out[u(slot)] + math.log(chance) if in_logs else out[u(slot)] * chance


@inlined
def _own_levels(net: Sites, chain: Chain, number: int) -> None:
    """The chance of each of the gate's levels, into `chain.levels`."""
    gate, below = net.gates[number], 0.0
    for level in range(gate["levels"]):
        within = chain.at_most[gate["at"] + level] if level < gate["levels"] - 1 else 1.0
        chain.levels[level] = within - below
        if within - below < _CANCELLED * within:
            fold_levels(net, chain, number, NONE, gate["levels"] - 1)
            return
        below = within


@subroutine
def fold_levels(net: Sites, chain: Chain, number: int, left_out: int, top: int) -> None:
    """The highest level of the gate's causes, in proportion and up to `top`, into `chain.levels`.

    It leaves out one parent and the members of the block being moved, and it never subtracts.
    """
    gate, levels = net.gates[number], chain.levels
    for level in range(gate["levels"]):
        levels[level] = net.numbers[gate["leak"] + level] if level <= top else 0.0
    for c in span(gate["first_cause"], gate["last_cause"]):
        parent = u(net.causes[c]["parent"])
        if net.causes[c]["parent"] != left_out and not chain.in_block[parent]:
            row = u(net.causes[c]["effect"] + chain.states[parent] * gate["levels"])
            below = total = 0.0
            for k in span(0, top + 1):
                before = levels[k]
                levels[k] = before * net.cumulative[row + k] + below * net.numbers[row + k]
                below += before
                total += levels[k]
            if 0 < total < _TINY:
                for k in span(0, top + 1):
                    levels[k] /= total


@inlined
def change(net: Sites, chain: Chain, variable: int, state: int) -> None:
    site, before = net.sites[u(variable)], chain.states[u(variable)]
    chain.states[u(variable)] = state
    for t in span(site["first_touch"], site["last_touch"]):
        chain.cells[u(net.touches[t]["table"])] += (state - before) * net.touches[t]["stride"]
    if site["first_cause"] < site["last_cause"] and state != before:
        _change_cause(net, chain, variable, before)


@subroutine
def _change_cause(net: Sites, chain: Chain, variable: int, before: int) -> None:
    for c in span(net.sites[variable]["first_cause"], net.sites[variable]["last_cause"]):
        gate = net.gates[u(net.causes[c]["gate"])]
        old = u(net.causes[c]["effect"] + before * gate["levels"])
        new = u(net.causes[c]["effect"] + chain.states[variable] * gate["levels"])
        if chain.at_most[u(gate["at"])] > LEAST_TOTAL:
            for k in span(0, gate["levels"] - 1):
                chain.at_most[u(gate["at"]) + k] *= net.cumulative[new + k] / net.cumulative[old + k]
        else:
            _refresh_gate(net, chain, net.causes[c]["gate"])


@subroutine
def _refresh_gate(net: Sites, chain: Chain, number: int) -> None:
    gate = net.gates[number]
    for level in range(gate["levels"] - 1):
        product = net.cumulative[gate["leak"] + level]
        for c in span(gate["first_cause"], gate["last_cause"]):
            row = net.causes[c]["effect"] + chain.states[u(net.causes[c]["parent"])] * gate["levels"]
            product *= net.cumulative[u(row + level)]
        chain.at_most[gate["at"] + level] = product


@subroutine
def refresh(net: Sites, chain: Chain) -> None:
    """Derives `cells` and `at_most` from the states, which also clears the rounding that they have gathered."""
    for table in range(len(chain.cells)):
        chain.cells[table] = net.table_starts[table]
    for variable in range(len(chain.states)):
        for t in span(net.sites[variable]["first_touch"], net.sites[variable]["last_touch"]):
            chain.cells[net.touches[t]["table"]] += chain.states[variable] * net.touches[t]["stride"]
    for gate in range(len(net.gates)):
        _refresh_gate(net, chain, gate)
