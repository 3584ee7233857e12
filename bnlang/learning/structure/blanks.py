"""A graph from rows with blanks, by stochastic structural EM: fill the blanks from the graph, and choose again.

The filled cells only guide the choice. The model's numbers are learned from the rows as they were.
"""

from collections.abc import Callable

import numpy as np

from bnlang.base.progress import task
from bnlang.learning.structure.cells import Cells, Graph, Parents
from bnlang.model.arrays import Floats, Ints

_ROUNDS = 5
_SWEEPS = 12

Chooser = Callable[[Cells, Graph | None, bool], Graph]
"""Takes full cells, the graph chosen before, and whether this is the last time."""


def despite_blanks(cells: Cells, choose: Chooser, generator: np.random.Generator) -> Graph:
    blanks = {v: rows for v in range(len(cells.sizes)) if len(rows := np.flatnonzero(cells.blanks(v)))}
    if not blanks:
        return choose(cells, None, True)
    filled = Cells(cells.sizes, [column.copy() for column in cells.columns])
    for variable, rows in blanks.items():
        known = np.delete(cells.columns[variable], rows)
        filled.columns[variable][rows] = generator.choice(known, len(rows)) if len(known) else 0
    graph = choose(filled, None, False)
    with task("Filling blanks", _ROUNDS) as filling:
        for done in range(1, _ROUNDS + 1):
            for _ in range(_SWEEPS):
                _refill(filled, graph, blanks, generator)
            graph = choose(filled, graph, done == _ROUNDS)
            filling.update(done)
    return graph


def _refill(cells: Cells, graph: Graph, blanks: dict[int, Ints], generator: np.random.Generator) -> None:
    """One Metropolis step for each blank: draw it from its parents, and accept by how well its children then fit."""
    families, children = {}, {variable: list[int]() for variable in blanks}
    for child, parents in enumerate(graph):
        if child in blanks or blanks.keys() & parents:
            families[child] = (_Table if cells.sizes[child] else _Regression)(cells, child, parents)
        for parent in blanks.keys() & parents:
            children[parent].append(child)
    for variable, rows in blanks.items():
        column = cells.columns[variable]
        earlier = column[rows]
        before = sum(families[child].log_density(rows) for child in children[variable])
        column[rows] = families[variable].draw(rows, generator)
        after = sum(families[child].log_density(rows) for child in children[variable])
        is_refused = generator.exponential(size=len(rows)) < before - after
        column[rows[is_refused]] = earlier[is_refused]


class _Table:
    def __init__(self, cells: Cells, child: int, parents: Parents) -> None:
        self._cells, self._parents, self._family, size = cells, parents, (*parents, child), cells.sizes[child]
        counts = np.bincount(cells.combined(self._family), minlength=cells.combinations(self._family))
        smoothed = counts.reshape(-1, size) + 1 / size
        self._chances = smoothed / smoothed.sum(axis=1, keepdims=True)

    def log_density(self, rows: Ints) -> Floats:
        chances: Floats = self._chances.take(self._cells.combined(self._family, rows))
        return np.log(chances)

    def draw(self, rows: Ints, generator: np.random.Generator) -> Ints:
        # Each row's chances sum to 1, so the running sum over the whole table passes row r between r and r + 1.
        size, combination = self._chances.shape[1], self._cells.combined(self._parents, rows)
        entry = np.searchsorted(self._chances.cumsum(), combination + generator.random(len(rows)))
        states: Ints = np.clip(entry - combination * size, 0, size - 1)
        return states


class _Regression:
    """A ridge of one row keeps groups with few rows near the column's own mean and variance."""

    def __init__(self, cells: Cells, child: int, parents: Parents) -> None:
        self._cells, self._values = cells, cells.columns[child]
        self._discrete, self._reals = cells.split(parents)
        everything, groups = np.arange(cells.rows), cells.combinations(self._discrete)
        group, inputs = cells.combined(self._discrete), self._inputs(everything)
        terms = [*inputs, self._values]
        sums = np.array([[np.bincount(group, a * b, groups) for b in terms] for a in inputs]).transpose(2, 0, 1)
        self._weights = np.linalg.solve(sums[..., :-1] + np.eye(len(inputs)), sums[..., -1:])[..., 0]
        squares = np.bincount(group, (self._values - self._mean(everything)) ** 2, groups)
        self._sd = np.sqrt((squares + 1) / (sums[:, 0, 0] + 1))

    def log_density(self, rows: Ints) -> Floats:
        sd = self._sd[self._cells.combined(self._discrete, rows)]
        density: Floats = -0.5 * ((self._values[rows] - self._mean(rows)) / sd) ** 2 - np.log(sd)
        return density

    def draw(self, rows: Ints, generator: np.random.Generator) -> Floats:
        return np.asarray(generator.normal(self._mean(rows), self._sd[self._cells.combined(self._discrete, rows)]))

    def _inputs(self, rows: Ints) -> Floats:
        return np.array([np.ones(len(rows)), *(self._cells.columns[parent][rows] for parent in self._reals)])

    def _mean(self, rows: Ints) -> Floats:
        mean: Floats = (self._weights[self._cells.combined(self._discrete, rows)].T * self._inputs(rows)).sum(axis=0)
        return mean
