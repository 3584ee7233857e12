"""Every combination of the discrete parents, for what is held in full: a normal's numbers and a loss."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from bnlang.base.errors import Error, fault
from bnlang.base.limits import MOST_FORMULA_CELLS
from bnlang.base.source import Span
from bnlang.language.distributions import tables
from bnlang.language.distributions.family import MOST_AXES, Family
from bnlang.language.formulas.grids import Grid
from bnlang.language.syntax import tree
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.cases import Pattern

_Leaf = TypeVar("_Leaf")


class Choice(Generic[_Leaf]):
    """Tables and `if`s, nested to any depth, with what `build` makes of each expression at their ends."""

    def __init__(self, written: tree.Expression, family: Family, build: Callable[[tree.Expression], _Leaf]) -> None:
        def inner(value: tree.Expression, _: Family) -> Choice[_Leaf]:
            return Choice(value, family, build)

        self.leaves: list[_Leaf] = []
        self.patterns: Sequence[Pattern] = []
        self.rows: Sequence[Choice[_Leaf]] = []
        if isinstance(written, tree.TableText):
            self.patterns, self.rows = tables.table_rows(written, family, inner)
        elif isinstance(written, tree.Conditional):
            self.patterns, self.rows = tables.branch_rows(written, family, inner)
        else:
            self.leaves.append(build(written))


class Combinations:
    """They are numbered with the last parent fastest. Make this once every formula has named its parents."""

    def __init__(self, family: Family, span: Span, hint: str) -> None:
        self._family = family
        self.parents = [parent for parent in family.resolver.parents.values() if not parent.variable.domain.is_real]
        self.sizes = tuple(len(parent.variable.domain) for parent in self.parents)
        self.count = math.prod(self.sizes)
        if self.count > MOST_FORMULA_CELLS or len(self.sizes) >= MOST_AXES:
            raise fault(f"this reads past the limit of {MOST_FORMULA_CELLS:,} combinations of states", span, hint)
        family.budget.spend("computed entries", self.count, span)
        self._axes = {parent.slot: axis for axis, parent in enumerate(self.parents)}

    def states(self, slot: int, chosen: Ints) -> Ints:
        """The state of a parent or stage in each of the chosen combinations."""
        if slot < 0:
            inputs, function = self._family.grids.stages[slot]
            return np.broadcast_to(function.outcome[tuple(self.states(each, chosen) for each in inputs)], chosen.shape)
        axis = self._axes[slot]
        return chosen // math.prod(self.sizes[axis + 1 :]) % self.sizes[axis]

    def covered(self, choice: Choice[_Leaf], among: Ints | None = None) -> Iterator[tuple[_Leaf, Ints]]:
        """Each leaf that some combinations fall to, with those combinations."""
        left = np.arange(self.count) if among is None else among
        yield from ((leaf, left) for leaf in choice.leaves if len(left))
        for pattern, row in zip(choice.patterns, choice.rows, strict=True):
            matches = np.ones(len(left), bool)
            for slot, states in pattern.items():
                is_listed = np.zeros(self._family.sizes_of([slot]), bool)
                is_listed[list(states)] = True
                matches &= is_listed[self.states(slot, left)]
            yield from self.covered(row, left[matches])
            left = left[~matches]

    def values(self, entries: Sequence[Grid | float], chosen: Ints, span: Span) -> Floats:
        """A column for each entry, and a row for each chosen combination, or one row for all if they are alike."""
        grids = {at: entry for at, entry in enumerate(entries) if isinstance(entry, Grid)}
        constants = [0.0 if isinstance(entry, Grid) else entry for entry in entries]
        values = np.tile(np.array(constants), (len(chosen) if grids else 1, 1))
        for at, grid in grids.items():
            values[:, at] = grid.values[tuple(self.states(slot, chosen) for slot in grid.inputs)]
            if (bad := np.flatnonzero(~np.isfinite(values[:, at]))).size:
                message, place, _ = grid.flaw or ("this number is too large", span, None)
                raise self.fault(chosen[bad[0]] if grid.inputs else None, message, place)
        return values

    def fault(self, combination: int | None, message: str, span: Span | None, hint: str | None = None) -> Error:
        if combination is None or not self.parents:
            return fault(message, span, hint)
        states = map(int, np.unravel_index(combination, self.sizes))
        when = self._family.spelt_cell(zip([parent.slot for parent in self.parents], states, strict=True))
        return fault(f"when {when}, {message}", span, hint)
