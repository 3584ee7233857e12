"""The columns of some rows, by the numbers of their variables."""

import math
from collections.abc import Collection, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.data.rows import MISSING, Rows, States, state_type
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats
from bnlang.model.network import Network

LANES = 32
"""The rows that a kernel works on at once."""


class Coverage(NamedTuple):
    """Which variables some rows speak of.

    The discrete ones that are `given` have a state in some row, and those in `complete` in every row. `measured` and
    `always_measured` are the real ones that have a column, and those that have no blank.
    """

    given: tuple[int, ...]
    complete: frozenset[int]
    measured: frozenset[int]
    always_measured: frozenset[int]

    def free(self, variables: Scope) -> Scope:
        """Those that a plan must sum over, in the order of its leaves' axes."""
        return tuple(sorted(variable for variable in variables if variable not in self.complete))


class Columns:
    """`states` has a line for each variable that is given, with the last row repeated to fill the lanes.

    The model's own `observe` findings hold in every row.
    """

    def __init__(self, network: Network, rows: Rows) -> None:
        model, reals = network.derived(Numbered), network.derived(Reals)
        named: dict[str, NDArray[Any]] = {**rows.states, **rows.measurements}
        named |= {name: _observed_column(network, rows, name) for name in network.observed}
        discrete = {number: named[name] for name, number in model.number.items() if name in named}
        states = _padded(discrete.values(), rows.count, max(map(model.sizes.__getitem__, discrete), default=0))
        is_given, is_complete = states.max(axis=1) != MISSING, states.min(axis=1) != MISSING
        self.states = states if is_given.all() else states[is_given]
        self._measurements = {number: named[name] for name, number in reals.number.items() if name in named}
        self.coverage = Coverage(
            tuple(compress(discrete, is_given.tolist())),
            frozenset(compress(discrete, is_complete.tolist())),
            frozenset(self._measurements),
            frozenset(variable for variable, column in self._measurements.items() if not math.isnan(column.min())),
        )
        self._line = {variable: line for line, variable in enumerate(self.coverage.given)}

    def known(self, variables: Scope, rows: slice) -> dict[int, States]:
        """The states of those that are never blank."""
        return {v: self.states[self._line[v], rows] for v in variables if v in self.coverage.complete}

    def measured(self, reals: Sequence[int], rows: slice) -> Floats:
        """A line for each real variable, with NaN for a blank."""
        values = np.empty((len(reals), rows.stop - rows.start))
        for line, variable in enumerate(reals):
            values[line] = self._measurements[variable][rows] if variable in self._measurements else math.nan
        return values


def _padded(columns: Collection[States], count: int, most_states: int) -> States:
    # Kernels are compiled for each type, so there are only two.
    states = np.empty((len(columns), count + 2 * LANES), np.int8 if state_type(most_states) is np.int8 else np.int32)
    for line, column in enumerate(columns):
        states[line, :count] = column
    states[:, count:] = states[:, count - 1, None]
    return states


def _observed_column(network: Network, rows: Rows, name: str) -> NDArray[Any]:
    finding, variable = network.observed[name], network.variables[name]
    value = finding if variable.domain.is_real else variable.state_index(finding)
    clashes = np.zeros(1, bool)
    if name in rows.states:
        clashes = (rows.states[name] != value) & (rows.states[name] != MISSING)
    elif name in rows.measurements:
        clashes = (rows.measurements[name] != value) & ~np.isnan(rows.measurements[name])
    if clashes.any():
        message = f"this row conflicts with the model's own `observe` of {name} = {finding}"
        raise rows.fault(int(clashes.argmax()), message, name)
    return np.full(rows.count, value)
