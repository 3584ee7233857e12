"""The plan for rows with given columns, and how each row's leaves are gathered. It depends on shapes alone.

All factors lie end to end in one array of tables. A second half repeats it, with each entry replaced by the sum along
its factor's last axis: a blank in a variable that no other factor holds just looks there.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from bnlang.base.progress import task
from bnlang.inference.outcome import TooLarge
from bnlang.inference.planning.ordering import find_order
from bnlang.inference.planning.plan import Plan, Scope
from bnlang.model.arrays import Floats, Ints

_EXPECTED_RUNS = 100


class Shapes(NamedTuple):
    """Each variable that is `given` has a column, in that order. `weighed` are the scopes of each row's own logs."""

    sizes: tuple[int, ...]
    factors: tuple[Scope, ...]
    given: tuple[int, ...]
    complete: frozenset[int]
    weighed: tuple[Scope, ...]
    asked: tuple[Scope, ...]


class Term(NamedTuple):
    """One table in a leaf. A row's value for a cell is `tables[start + offsets[cell] + sum of state * stride]`."""

    table: int
    start: int
    offsets: Ints
    strides: list[tuple[int, int]]


class Layout:
    """A leaf is the product of its `terms` and, where it is in `weighed`, of the row's own logs at that place.

    The rows' logs, and the beliefs that are `asked` for, are matrices with a line for each cell of each scope.
    """

    def __init__(self, shapes: Shapes) -> None:
        placed = _Placement(shapes)
        self.starts, self.half = np.array(placed.starts), placed.starts[-1]
        self._indicators = placed.indicators
        widths = np.array(placed.widths, np.intp)
        self._row_lengths = np.repeat(widths, np.diff(self.starts) // widths)
        self._row_starts = np.cumsum(self._row_lengths) - self._row_lengths

        self.plan = _plan(list(placed.terms), shapes.sizes)
        self.terms = [*placed.terms.values(), *([] for _ in range(self.plan.leaves - len(placed.terms)))]
        self.products = sum(map(self.plan.products, self.plan.steps))
        self.lookups = sum(len(terms) * entries for terms, entries in zip(self.terms, self.plan.entries, strict=False))
        self.leaf_of = {scope: leaf for leaf, scope in enumerate(placed.terms)}
        self.weighed, self.weighed_lines = self._lines(shapes.weighed)
        self.asked, self.asked_lines = self._lines(shapes.asked)

    def tables(self, factors: Sequence[Floats]) -> Floats:
        first = np.concatenate([np.empty(0), *(values.ravel() for values in factors), *self._indicators])
        return np.concatenate([first, self._row_sums(first)])

    def counts(self, tables: Floats, tallies: Floats) -> Floats:
        """The expected counts of the first half: what fell on a sum is shared out among the entries of that sum."""
        half = self.half
        shares = np.divide(tables[:half], tables[half:], out=np.zeros(half), where=tables[half:] > 0)
        return tallies[:half] + shares * self._row_sums(tallies[half:])

    def wanted(self, counted: int) -> list[bool]:
        """The tensors on the way down to a leaf that is asked for, or that holds one of the first `counted` tables."""
        wanted = [leaf in self.asked or any(t.table < counted for t in terms) for leaf, terms in enumerate(self.terms)]
        for step in self.plan.steps:
            wanted.append(wanted[step.left] or wanted[step.right])
        return wanted

    def _row_sums(self, entries: Floats) -> Floats:
        sums: Floats = np.add.reduceat(entries, self._row_starts)
        return sums.repeat(self._row_lengths)

    def _lines(self, scopes: Sequence[Scope]) -> tuple[dict[int, slice], int]:
        bounds = [0, *accumulate(map(self.plan.count, scopes))]
        return {self.leaf_of[scope]: slice(*bounds[at : at + 2]) for at, scope in enumerate(scopes)}, bounds[-1]


class _Placement:
    """Gives each table its place in the array, and its term in the leaf of the variables that it leaves free.

    A table runs from one of `starts` to the next, in rows of its `widths`. The `indicators` follow the factors.
    """

    def __init__(self, shapes: Shapes) -> None:
        self.terms: dict[Scope, list[Term]] = {scope: [] for scope in (*shapes.weighed, *shapes.asked, ())}
        self.starts = [0]
        self.widths: list[int] = []
        self._sizes = shapes.sizes
        self._column = {variable: column for column, variable in enumerate(shapes.given)}
        self._offsets = cache(_offsets)
        uses = _uses([*shapes.factors, *self.terms])
        for scope in shapes.factors:
            is_childless = scope and uses[scope[-1]] == 1 and scope[-1] in self._column
            self._add_factor(scope, {*shapes.complete.intersection(scope), *(scope[-1:] if is_childless else ())})
        self.indicators = [self._add_indicator(variable) for variable in _uses(self.terms) if variable in self._column]

    def _add_factor(self, scope: Scope, looked_up: set[int]) -> None:
        sizes, strides, entries = self._sizes, {}, 1
        for variable in reversed(scope):
            strides[variable] = entries
            entries *= sizes[variable]
        free = tuple(sorted(strides.keys() - looked_up))
        offsets = self._offsets(tuple([(sizes[variable], strides[variable]) for variable in free]))
        term = Term(len(self.widths), self.starts[-1], offsets, [(self._column[v], strides[v]) for v in looked_up])
        self._add(free, term, entries, sizes[scope[-1]] if scope else 1)

    def _add_indicator(self, variable: int) -> Floats:
        """A single 1 among zeros, read at cell minus state. Its sum is 1, which is what a blank gives every cell."""
        size = self._sizes[variable]
        term = Term(len(self.widths), self.starts[-1] + size - 1, np.arange(size), [(self._column[variable], -1)])
        self._add((variable,), term, 2 * size - 1, 2 * size - 1)
        return np.eye(1, 2 * size - 1, size - 1).ravel()

    def _add(self, scope: Scope, term: Term, entries: int, width: int) -> None:
        self.terms.setdefault(scope, []).append(term)
        self.starts.append(self.starts[-1] + entries)
        self.widths.append(width)


def _plan(scopes: list[Scope], sizes: Sequence[int]) -> Plan:
    """A variable that stands in only one leaf gets another, of ones, to be summed against."""
    scopes = [*scopes, *((variable,) for variable, count in _uses(scopes).items() if count == 1)]
    with task("Planning"):
        order = find_order(scopes, sizes, _EXPECTED_RUNS)
    if order.variables is None:
        raise TooLarge(order.cost, is_lower_bound=True)
    return Plan(scopes, sizes, order.variables)


def _uses(scopes: Iterable[Scope]) -> Counter[int]:
    return Counter(chain.from_iterable(scopes))


def _offsets(axes: tuple[tuple[int, int], ...]) -> Ints:
    offsets = np.zeros(1, np.intp)
    for size, stride in axes:
        offsets = np.add.outer(offsets, np.arange(size) * stride).ravel()
    return offsets
