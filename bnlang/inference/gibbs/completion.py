"""Fills in the blanks of many rows by Gibbs moves, with a chain for each row: EM's E-step where no plan fits."""

import dataclasses

import numpy as np

from bnlang.base.compiling import entry_point
from bnlang.base.errors import fault
from bnlang.base.progress import task
from bnlang.data.rows import MISSING, Rows, States, state_type
from bnlang.inference.findings import Findings
from bnlang.inference.gibbs.blocking import Blocking
from bnlang.inference.gibbs.field import Field
from bnlang.inference.gibbs.schedule import Schedule
from bnlang.inference.gibbs.starts import Starts
from bnlang.inference.gibbs.sweep import sweep
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.rows.batch import impossible_row
from bnlang.model.arrays import Ints
from bnlang.model.network import Network

_BLOCK_PRODUCTS = 5000
_WARM_UP_SWEEPS = 10


def complete(
    network: Network, rows: Rows, chains: Ints | None, sweeps: int, rng: np.random.Generator, memory: int
) -> tuple[Rows, Ints]:
    """The rows with every discrete variable drawn, and the chains' states, to pass back with the same rows."""
    model = network.derived(Numbered)
    reduced = Reduced.of(model, Findings({}, {}), range(len(model.sizes)))
    field = Field(reduced, range(len(reduced.sizes)), memory)
    columns = {name: field.local[number] for name, number in model.number.items() if number in field.local}
    seen = np.full((rows.count, len(field.sizes)), MISSING, np.int32)
    for name in columns.keys() & rows.states.keys():
        seen[:, columns[name]] = rows.states[name]
    is_seen = seen != MISSING
    fixed = set(np.flatnonzero(is_seen.all(axis=0)).tolist())
    _require_no_measured_children(network, rows, {name for name, column in columns.items() if column not in fixed})

    blocking = Blocking(field, fixed)
    blocks = blocking.ties_only(_BLOCK_PRODUCTS, _BLOCK_PRODUCTS * 20)
    schedule = Schedule(field, blocking.everything(_BLOCK_PRODUCTS, lambda: None) if blocks is None else blocks, fixed)
    if chains is None:
        chains, sweeps = _starting_states(reduced, field, rows, seen, rng), sweeps + _WARM_UP_SWEEPS
    chain = schedule.chain(chains[0], np.random.SeedSequence(int(rng.integers(2**62))))
    unused = np.zeros((2, len(chain.chances))), np.empty(0, np.intp), np.empty((sweeps, 0), np.intp)
    with task("Filling in rows by sampling", rows.count) as progress:
        run = entry_point(sweep, schedule.sites, schedule.blocks, chain, *unused)
        for row in range(rows.count):
            chain.states[:], chain.clamped[:] = chains[row], is_seen[row]
            if not run(schedule.sites, schedule.blocks, chain, *unused):
                raise impossible_row(rows, row)
            chains[row] = chain.states
            progress.update(row)
    states = {
        name: (chains[:, columns[name]] if name in columns else np.zeros(rows.count)).astype(state_type(size))
        for name, size in zip(model.names, model.sizes, strict=True)
    }
    return dataclasses.replace(rows, states=states), chains


def _starting_states(reduced: Reduced, field: Field, rows: Rows, seen: States, rng: np.random.Generator) -> Ints:
    states = np.where(seen == MISSING, rng.integers(field.sizes, size=seen.shape), seen)
    gates_allow_all = all(g.leak.all() and all(e[:, 0].all() for e in g.effects.values()) for g in field.gates)
    if not (gates_allow_all and all(np.isfinite(table.logs).all() for table in field.tables)):
        starts = Starts(reduced, lambda: None)
        for row, known in enumerate(seen.tolist()):
            wishes = [(v, state) for v, state in zip(field.originals, known, strict=True) if state != MISSING]
            states[row], granted, _ = starts.near(field.originals, states[row], wishes)
            if len(granted) < len(wishes):
                raise impossible_row(rows, row)
    return states.astype(state_type(max(field.sizes, default=1)))


def _require_no_measured_children(network: Network, rows: Rows, drawn: set[str]) -> None:
    pending, visited = list(rows.measurements), set(rows.measurements)
    while pending:
        name = pending.pop()
        for parent in set(network.nodes[name].parents) - visited:
            visited.add(parent)
            if network.variables[parent].domain.is_real:
                pending.append(parent)
            elif parent in drawn:
                message = f"no exact plan fits, and sampling cannot fill in {parent}, since {name} is real"
                raise fault(message, hint=f"raise --memory, or give {parent} in every row")
