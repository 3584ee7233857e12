"""Where the rows that are learned sit in a discrete distribution: to put values in, and to take counts out.

All of a site's rows are held as one matrix, with a column for each state. A noisy-OR weight is a row of two.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.source import Span
from bnlang.inference.rows.noisy import Drawn
from bnlang.model.arrays import Floats, Ints, Mask
from bnlang.model.distributions.base import Distribution, Part
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.noisy import NoisyOr
from bnlang.model.distributions.staged import Staged
from bnlang.model.distributions.table import Table

Placement = tuple[Ints, Ints]
"""Positions among a table's rows or a gate's weights, and the row of the matrix for each."""


class Binding(ABC):
    @abstractmethod
    def filled(self, values: Floats, worths: Floats | None = None) -> Distribution:
        """Without `worths`, which has one for each row, all its numbers are fixed."""

    @abstractmethod
    def add_counts(self, counts: Floats | Drawn, values: Floats, into: Floats) -> None:
        """`counts` are those of the distribution's last factor or of its full table, as found under `values`."""


def bound(
    distribution: Distribution, place: Callable[[Table | NoisyOr], Placement | None], span: Span
) -> Binding | None:
    """None if nothing in the distribution is learned."""
    if isinstance(distribution, Table | NoisyOr):
        if (placement := place(distribution)) is None:
            return None
        return (
            _InTable(distribution, *placement) if isinstance(distribution, Table) else _InGate(distribution, *placement)
        )
    if isinstance(distribution, Staged):
        result = bound(distribution.result.distribution, place, span)
        return result and _InStaged(distribution, result)
    if not isinstance(distribution, Cases):
        return None
    found = {row: bound(part.distribution, place, span) for row, part in enumerate(distribution.rows)}
    rows = {row: binding for row, binding in found.items() if binding}
    if not distribution.is_dense and any(distribution.rows[row].inputs for row in rows):
        hint = "write it as one table with plain rows, or as one noisy_or with conditions for causes"
        raise fault(
            "with this many parents, a row that is itself a table, `if` or noisy_or cannot be learned", span, hint
        )
    return _InCases(distribution, rows) if rows else None


@dataclass
class _InTable(Binding):
    table: Table
    positions: Ints
    rows: Ints

    def filled(self, values: Floats, worths: Floats | None = None) -> Distribution:
        rows = self.table.values.reshape(-1, self.table.size).copy()
        rows[self.positions] = values[self.rows]
        return Table(rows.reshape(self.table.values.shape), _worth(self.table, self.positions, self.rows, worths))

    def add_counts(self, counts: Floats | Drawn, values: Floats, into: Floats) -> None:
        assert not isinstance(counts, Drawn)
        into[self.rows] += counts.reshape(-1, self.table.size)[self.positions]


@dataclass
class _InGate(Binding):
    """A weight's row counts the times that its cause was on and fired, and on and failed."""

    gate: NoisyOr
    positions: Ints
    rows: Ints

    def filled(self, values: Floats, worths: Floats | None = None) -> NoisyOr:
        weights = self.gate.weights.copy()
        weights[self.positions] = values[self.rows, 0]
        worth = _worth(self.gate, self.positions, self.rows, worths)
        return NoisyOr(self.gate.parent_sizes, self.gate.causes, weights, worth)

    def add_counts(self, counts: Floats | Drawn, values: Floats, into: Floats) -> None:
        gate = self.filled(values)
        shares, trials = _from_levels(gate, counts) if isinstance(counts, Drawn) else _from_table(gate, counts)
        fired = np.minimum(gate.weights * shares, trials)
        into[self.rows] += np.column_stack([fired, trials - fired])[self.positions]


def _worth(holder: Table | NoisyOr, positions: Ints, rows: Ints, worths: Floats | None) -> Floats | None:
    if worths is None or holder.worth is None:
        return None
    worth = holder.worth.copy()
    worth.flat[positions] = worths[rows]
    return worth


def _shares(times_on: Floats, chance: Floats) -> Floats:
    """Of the times that an effect of this chance came about, a cause of weight w fired in w / chance."""
    return np.divide(times_on, chance, out=np.zeros(np.shape(times_on)), where=chance > 1e-300)


def _from_levels(gate: NoisyOr, drawn: Drawn) -> tuple[Floats, Floats]:
    counts = dict(zip(gate.effects, drawn.effects, strict=True))
    of_parent = {parent: _shares(counts[parent][:, 1], effect[:, 1]) for parent, effect in gate.effects.items()}
    shares = [sum(of_parent[parent][state] for state in states) for parent, states in gate.causes]
    trials = [sum(counts[parent][state].sum() for state in states) for parent, states in gate.causes]
    return np.append(shares, _shares(drawn.leak[1], gate.weights[-1])), np.append(trials, drawn.leak.sum())


def _from_table(gate: NoisyOr, counts: Floats) -> tuple[Floats, Floats]:
    sizes = counts.shape[:-1]
    shares, trials = _shares(counts[..., 0], gate.dense(sizes)[..., 0]), counts.sum(axis=-1)
    states = np.indices(sizes)
    is_on: list[Mask] = [*(np.isin(states[parent], on) for parent, on in gate.causes), np.ones(sizes, bool)]
    return np.array([np.sum(shares, where=on) for on in is_on]), np.array([np.sum(trials, where=on) for on in is_on])


@dataclass
class _InStaged(Binding):
    staged: Staged
    result: Binding

    def filled(self, values: Floats, worths: Floats | None = None) -> Distribution:
        return replace(self.staged, result=Part(self.staged.result.inputs, self.result.filled(values, worths)))

    def add_counts(self, counts: Floats | Drawn, values: Floats, into: Floats) -> None:
        self.result.add_counts(counts, values, into)


@dataclass
class _InCases(Binding):
    cases: Cases
    rows: dict[int, Binding]

    def filled(self, values: Floats, worths: Floats | None = None) -> Distribution:
        parts = list(self.cases.rows)
        for row, binding in self.rows.items():
            parts[row] = Part(parts[row].inputs, binding.filled(values, worths))
        return self.cases.with_rows(tuple(parts))

    def add_counts(self, counts: Floats | Drawn, values: Floats, into: Floats) -> None:
        assert not isinstance(counts, Drawn)
        sizes = self.cases.parent_sizes
        is_full = self.cases.is_dense or (counts.shape[:-1] == sizes and len(sizes) > 1)
        states = np.indices(sizes, sparse=True) if is_full else ()
        row_of = np.broadcast_to(self.cases.row_for(states), sizes) if is_full else self.cases.row_of_region
        for row, binding in self.rows.items():
            inputs, chosen = self.cases.rows[row].inputs, row_of == row
            of_row = np.zeros((*(sizes[parent] for parent in inputs), self.cases.size))
            if inputs:
                np.add.at(of_row, tuple(np.broadcast_to(states[at], sizes)[chosen] for at in inputs), counts[chosen])
            else:
                of_row += counts[chosen].sum(axis=0)
            binding.add_counts(of_row, values, into)
