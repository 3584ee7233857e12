"""The columns of some rows, by the numbers of their variables."""

import math
from collections.abc import Sequence
from typing import Any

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


class Columns:
    """`states[position[variable]]` is a discrete variable's column, with the last row repeated to fill the lanes.

    Those in `complete`, and the reals in `always_measured`, are never blank. The model's own `observe` findings hold
    in every row.
    """

    def __init__(self, network: Network, rows: Rows) -> None:
        model, reals = network.derived(Numbered), network.derived(Reals)
        named: dict[str, NDArray[Any]] = {**rows.states, **rows.measurements}
        named |= {name: _observed_column(network, rows, name) for name in network.observed}
        columns = [(number, named[name]) for name, number in model.number.items() if name in named]
        # Kernels are compiled for each type, so there are only two.
        kind = np.int8 if state_type(max((model.sizes[v] for v, _ in columns), default=0)) is np.int8 else np.int32
        self.states = np.empty((len(columns), rows.count + 2 * LANES), kind)
        for position, (_, column) in enumerate(columns):
            self.states[position, : rows.count] = column
        self.states[:, rows.count :] = self.states[:, rows.count - 1, None]
        lowest, highest = self.states.min(axis=1).tolist(), self.states.max(axis=1).tolist()
        self.position = {variable: at for at, (variable, _) in enumerate(columns) if highest[at] != MISSING}
        self.complete = frozenset(variable for at, (variable, _) in enumerate(columns) if lowest[at] != MISSING)
        self.measurements = {number: named[name] for name, number in reals.number.items() if name in named}
        self.always_measured = {v for v, column in self.measurements.items() if not math.isnan(column.min())}

    def free(self, variables: Scope) -> Scope:
        """Those that a plan must sum over, in the order of its leaves' axes."""
        return tuple(sorted(variable for variable in variables if variable not in self.complete))

    def known(self, variables: Scope, rows: slice) -> dict[int, States]:
        """The states of those that are never blank."""
        return {v: self.states[self.position[v], rows] for v in variables if v in self.complete}

    def measured(self, reals: Sequence[int], rows: slice) -> Floats:
        """A line for each real variable, with NaN for a blank."""
        values = np.empty((len(reals), rows.stop - rows.start))
        for line, variable in enumerate(reals):
            values[line] = self.measurements[variable][rows] if variable in self.measurements else math.nan
        return values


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
