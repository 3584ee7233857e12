"""Lays out one sweep over a field: a move for each block, and a single move for each variable in none."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from bnlang.inference.dense.scaled import LN2, SAFE_REACH
from bnlang.inference.gibbs.block import Block
from bnlang.inference.gibbs.field import Field, LogTable
from bnlang.inference.gibbs.layout import BLOCK, CAUSE, GATE, PICK, SITE, SLICE, TOUCH, Blocks, Chain, Sites
from bnlang.inference.sparse.passes import SCALE
from bnlang.inference.sparse.program import NONE, TENSOR, Program, build_program
from bnlang.model.arrays import Floats, Ints, logs_of

Row = tuple[int, ...]


class _Pool:
    """Tables of logarithms, laid end to end."""

    def __init__(self) -> None:
        self._parts: list[Floats] = [np.empty(0)]
        self._length = 0

    def add(self, logs: Floats) -> int:
        self._parts.append(np.ravel(logs))
        self._length += logs.size
        return self._length - logs.size

    def logs(self) -> Floats:
        return np.concatenate(self._parts)


class Schedule:
    """`work` estimates one sweep's time in nanoseconds, so that decisions need no clock."""

    def __init__(self, field: Field, blocks: Sequence[Block], fixed: Collection[int] = ()) -> None:
        self.field = field
        in_blocks = {member for block in blocks for member in block.members}
        singles = [variable for variable in field.free if variable not in in_blocks and variable not in fixed]
        sites = _SiteRows(field)
        block_rows = _BlockRows(sites)
        for block in blocks:
            block_rows.add(block)
        self.sites = sites.arrays(singles)
        self.blocks = block_rows.arrays()
        self._programs = block_rows.programs
        moved = self.sites.sites[[*singles, *range(len(field.sizes), len(self.sites.sites))]]
        terms = moved["last_touch"] - moved["first_touch"] + 2 * (moved["last_cause"] - moved["first_cause"])
        self.work = 50 + float((10 + moved["size"] * (1 + terms)).sum())
        self.work += 2.5 * len(self.blocks.products) + 40 * len(self.blocks.tensors)

    def chain(self, states: Ints, seed: np.random.SeedSequence) -> Chain:
        field = self.field
        slots = max((program.slots for program in self._programs), default=0)
        tensors = max((len(program.tensors) for program in self._programs), default=0)
        levels = [len(gate.leak) for gate in field.gates]
        return Chain(
            states=np.array(states, np.intp),
            clamped=np.zeros(len(states), bool),
            in_block=np.zeros(len(states), bool),
            cells=np.zeros(len(field.tables), np.intp),
            at_most=np.zeros(sum(levels)),
            levels=np.zeros(max(levels, default=0)),
            chances=np.zeros(field.starts[-1]),
            # The spare words keep two threads' generators out of one cache line.
            random=np.asarray(seed.generate_state(16, np.uint64), np.uint64),
            values=np.zeros(slots),
            gradients=np.zeros(slots),
            scales=np.zeros(tensors, SCALE),
            chosen=np.zeros(tensors, np.intp),
        )


class _SiteRows:
    def __init__(self, field: Field) -> None:
        self.field = field
        self.sites: list[Row] = []
        self._pool = _Pool()
        self._touches: list[Row] = []
        self._causes: list[Row] = []
        self._gates: list[Row] = []
        self._level_maps: list[int] = []
        self._effects: dict[tuple[int, int], int] = {}
        self._level_tables: dict[int, Floats] = {}
        self._table_starts = [self._pool.add(table.logs) for table in field.tables]
        at = 0
        for number, gate in enumerate(field.gates):
            first = len(self._causes)
            for parent, effect in gate.effects.items():
                self._effects[number, parent] = self._add_levels(effect)
                self._causes.append((number, parent, self._effects[number, parent]))
            leak = self._add_levels(gate.leak)
            self._gates.append((gate.child, len(self._level_maps), len(gate.leak), leak, at, first, len(self._causes)))
            self._level_maps += gate.level_of_state.tolist()
            at += len(gate.leak)
        for variable in range(len(field.sizes)):
            self.add(variable, (), (), True)

    def add(
        self, variable: int, tables_left_out: Collection[int], gates_left_out: Collection[int], reported: bool
    ) -> None:
        field, first_touch, first_cause, own_gate = self.field, len(self._touches), len(self._causes), NONE
        for number in field.tables_of[variable]:
            if number not in tables_left_out:
                scope, logs = field.tables[number]
                self._touches.append((number, math.prod(logs.shape[scope.index(variable) + 1 :])))
        for number in field.gates_of[variable]:
            if number not in gates_left_out:
                if field.gates[number].child == variable:
                    own_gate = number
                else:
                    self._causes.append((number, variable, self._effects[number, variable]))
        ranges = (first_touch, len(self._touches), first_cause, len(self._causes))
        self.sites.append((variable, field.sizes[variable], field.starts[variable], *ranges, own_gate, reported))

    def arrays(self, singles: list[int]) -> Sites:
        logs = self._pool.logs()
        numbers, cumulative = np.exp(logs), np.zeros(len(logs))
        for start, levels in self._level_tables.items():
            numbers[start : start + levels.size] = levels.ravel()
            cumulative[start : start + levels.size] = np.cumsum(levels, axis=-1).ravel()
        return Sites(
            sites=np.array(self.sites, SITE),
            touches=np.array(self._touches, TOUCH),
            causes=np.array(self._causes, CAUSE),
            gates=np.array(self._gates, GATE),
            level_maps=np.array(self._level_maps, np.intp),
            table_starts=np.array(self._table_starts, np.intp),
            numbers=numbers,
            logs=logs,
            cumulative=cumulative,
            singles=np.array(singles, np.intp),
        )

    def _add_levels(self, levels: Floats) -> int:
        start = self._pool.add(logs_of(levels))
        self._level_tables[start] = levels
        return start


class _BlockRows:
    def __init__(self, sites: _SiteRows) -> None:
        self.programs: list[Program] = []
        self._sites = sites
        self._pool = _Pool()
        self._blocks: list[Row] = []
        self._gates: list[int] = []
        self._slices: list[Row] = []
        self._picks: list[Row] = []
        self._reported: set[int] = set()
        self._tensors = self._products = 0

    def add(self, block: Block) -> None:
        before = self._lengths()
        tables, gates = set(block.joining_tables), set(block.joining_gates)
        for member in block.members:
            self._sites.add(member, tables, gates, member not in self._reported)
        self._reported.update(block.members)
        self._gates += block.joining_gates
        whole = [np.arange(entries) for entries in block.plan.entries[: len(block.members) + len(gates)]]
        program = build_program(block.plan, whole + [self._add_slice(table, block) for table in block.tables])
        assert program is not None
        self.programs.append(program)
        self._tensors += len(program.tensors)
        self._products += len(program.products)
        ranges = [bound for pair in zip(before, self._lengths(), strict=True) for bound in pair]
        in_logs = any(_reach_at(self._sites.field, member) > SAFE_REACH for member in block.members)
        self._blocks.append((*ranges, in_logs or any(_reach(table.logs) > SAFE_REACH for table in block.tables)))

    def arrays(self) -> Blocks:
        logs = self._pool.logs()
        return Blocks(
            blocks=np.array(self._blocks, BLOCK),
            gates=np.array(self._gates, np.intp),
            slices=np.array(self._slices, SLICE),
            picks=np.array(self._picks, PICK),
            numbers=np.exp(logs),
            logs=logs,
            tensors=np.concatenate([np.empty(0, TENSOR), *(program.tensors for program in self.programs)]),
            products=np.concatenate([np.empty((0, 3), np.uint32), *(program.products for program in self.programs)]),
        )

    def _lengths(self) -> Row:
        return len(self._sites.sites), len(self._gates), len(self._slices), self._tensors, self._products

    def _add_slice(self, table: LogTable, block: Block) -> Ints:
        """Stores a row for each combination of states outside. Gives the cells that are nonzero in some row."""
        inside = block.inside(table.scope)
        outside = [variable for variable in table.scope if variable not in inside]
        rows = table.logs.transpose([table.scope.index(variable) for variable in (*outside, *inside)])
        rows = rows.reshape(-1, block.plan.count(inside))
        cells = np.flatnonzero((rows > -math.inf).any(axis=0))
        first_pick, stride = len(self._picks), len(cells)
        for variable in reversed(outside):
            self._picks.append((variable, stride))
            stride *= block.sizes[variable]
        self._slices.append((self._pool.add(rows[:, cells]), first_pick, len(self._picks), _reach(rows)))
        return cells


def _reach(logs: Floats) -> int:
    return math.ceil(min(-float(logs[logs > -math.inf].min(initial=0)) / LN2, 2 * SAFE_REACH))


def _reach_at(field: Field, variable: int) -> int:
    """How far apart, in powers of two, the variable's tables and gates can push its states."""
    gates = (field.gates[number] for number in field.gates_of[variable])
    levels = (np.vstack([gate.leak, gate.effects.get(variable, gate.leak)]) for gate in gates)
    tables = (field.tables[number].logs for number in field.tables_of[variable])
    return sum(map(_reach, (*tables, *map(logs_of, levels))))
