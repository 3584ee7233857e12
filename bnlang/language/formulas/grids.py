"""A term's values for all states of the parents that it reads, with helper stages where that grid would be large."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnlang.base.budget import Budget
from bnlang.base.errors import Problem, fault
from bnlang.base.limits import MOST_FORMULA_CELLS
from bnlang.base.source import Span
from bnlang.language.formulas.operations import OPERATIONS, same
from bnlang.language.formulas.states import codes_of, not_a_condition
from bnlang.language.formulas.terms import REDUCTIONS, Apply, Parent, Term, is_constant, why_undefined
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.staged import Stage

_SMALL_TABLE = 8192
# However small its arrays, a step takes as long as reading this many terms.
_TERMS_FOR_A_STEP = 10
_COMPARISONS = ("==", "!=", "<", "<=")


class Grid(NamedTuple):
    """`values` has an axis for each slot of `inputs`, in rising order. `flaw` explains any NaN among them."""

    inputs: tuple[int, ...]
    values: Floats
    flaw: Problem | None = None


class Grids:
    """Works out the formulas of one distribution. Parents have slots from 0 up, and `stages` from -1 down."""

    def __init__(self, budget: Budget) -> None:
        self.stages: dict[int, Stage] = {}
        self._budget = budget
        # Keyed by identity, and each holds its key's object so that the identity stays taken.
        self._known: dict[int, tuple[Term, Grid]] = {}
        self._staged: dict[int, tuple[Grid, Grid]] = {}

    def of(self, term: Term) -> Grid:
        if isinstance(term, Parent):
            return Grid((term.slot,), codes_of(term.variable.domain))
        if not isinstance(term, Apply):
            return Grid((), np.array(float(term)))
        if id(term) not in self._known:
            self._known[id(term)] = term, self._worked_out(term)
        return self._known[id(term)][1]

    def entry(self, term: Term) -> Grid | float:
        """A constant as a plain number, and anything else as its grid."""
        return float(term) if is_constant(term) else self.of(term)

    def aligned(self, grids: Sequence[Grid], span: Span, width: int = 1) -> tuple[tuple[int, ...], list[Floats]]:
        """Shared inputs, and each grid's values shaped to broadcast over them. Each cell will take `width` entries."""
        sizes = _sizes(grids)
        if _cells(sizes) * max(width, 2) > _SMALL_TABLE:
            distinct = [_distinct(grid.values) for grid in grids]
            if math.prod(len(values) for values in distinct) < _cells(sizes):
                grids = [self._shrunk(grid, values) for grid, values in zip(grids, distinct, strict=True)]
                sizes = _sizes(grids)
        if _cells(sizes) * width > MOST_FORMULA_CELLS:
            hint = "its parts take too many different values: use fewer states, or weights with fewer digits"
            raise fault(f"this formula needs a table past the limit of {MOST_FORMULA_CELLS:,} entries", span, hint)
        self._budget.spend("computed entries", math.prod(sizes.values()) * width, span)
        self._budget.spend("terms", _TERMS_FOR_A_STEP, span)
        inputs = tuple(sorted(sizes))
        return inputs, [grid.values.reshape([sizes[s] if s in grid.inputs else 1 for s in inputs]) for grid in grids]

    def on_one_slot(self, grid: Grid) -> Grid:
        """The same values, read from a single parent or from a new stage."""
        return grid if len(grid.inputs) == 1 else self._stage(grid, _distinct(grid.values))

    def _shrunk(self, grid: Grid, distinct: Floats) -> Grid:
        return grid if len(grid.inputs) <= 1 and len(distinct) == grid.values.size else self._stage(grid, distinct)

    def _stage(self, grid: Grid, distinct: Floats) -> Grid:
        if id(grid) not in self._staged:
            slot = ~len(self.stages)
            self.stages[slot] = Stage(grid.inputs, Function(_positions(grid.values, distinct), len(distinct)))
            self._staged[id(grid)] = grid, Grid((slot,), distinct, grid.flaw)
        return self._staged[id(grid)][1]

    def _worked_out(self, term: Apply) -> Grid:
        for operand in term.operands:
            if isinstance(operand, Parent) and operand.variable.domain.is_real:
                raise not_a_condition(operand.variable, term.span)
        if term.name in (*_COMPARISONS, "min") and (capped := self._capped(term)):
            grids = capped
        else:
            grids = [self.of(operand) for operand in term.operands]
        if term.name in REDUCTIONS:
            return self._reduced(term, grids)
        if term.name != "if":
            return self._combined(term, grids)
        result = grids.pop()
        while grids:
            result = self._combined(term, [grids.pop(-2), grids.pop(), result])
        return result

    def _capped(self, term: Apply) -> list[Grid] | None:
        """The operands of `sum(X) >= 3` and the like, where counting can stop once it is past the constant."""
        bounds = [float(operand) for operand in term.operands if is_constant(operand)]
        sums = [operand for operand in term.operands if isinstance(operand, Apply) and operand.name == "sum"]
        if not len(bounds) == len(sums) == len(term.operands) / 2 == 1:
            return None
        parts = [self.of(operand) for operand in sums[0].operands]
        if not all(part.values.min() >= 0 for part in parts):
            return None
        total = self._reduced(sums[0], parts, cap=max(bounds[0], 0) * (1 + 1e-9) // 1 + 1)
        return [total if operand is sums[0] else self.of(operand) for operand in term.operands]

    def _reduced(self, term: Apply, grids: list[Grid], cap: float = math.inf) -> Grid:
        """Merge the grids over the same parents, and then all of them by a balanced tree."""

        def merged(first: Grid, second: Grid) -> Grid:
            both = self._combined(term, [first, second])
            return both if cap == math.inf else both._replace(values=np.asarray(np.minimum(both.values, cap)))

        by_inputs: dict[tuple[int, ...], Grid] = {}
        for grid in grids:
            by_inputs[grid.inputs] = merged(by_inputs[grid.inputs], grid) if grid.inputs in by_inputs else grid
        constant = by_inputs.pop((), None)
        level = list(by_inputs.values())
        while len(level) > 1:
            odd_one = level[len(level) // 2 * 2 :]
            level = [merged(first, second) for first, second in zip(level[::2], level[1::2], strict=False)] + odd_one
        return merged(level[0], constant) if level and constant else constant or level[0]

    def _combined(self, term: Apply, grids: Sequence[Grid]) -> Grid:
        inputs, arrays = self.aligned(grids, term.span)
        with np.errstate(all="ignore"):
            values = np.asarray(OPERATIONS[term.name](*arrays), np.float64)
        if not np.isnan(values).any():
            return Grid(inputs, values)
        inherited = next((grid.flaw for grid in grids if grid.flaw), None)
        overflowed = any(np.isposinf(array).any() for array in arrays)
        reason = "this number is too large" if overflowed else why_undefined(term)
        return Grid(inputs, values, inherited or Problem(reason, term.span))


def _sizes(grids: Sequence[Grid]) -> dict[int, int]:
    return {slot: size for grid in grids for slot, size in zip(grid.inputs, grid.values.shape, strict=True)}


def _cells(sizes: dict[int, int]) -> int:
    # One-state inputs count as two, which keeps a grid within NumPy's number of axes.
    return math.prod(max(size, 2) for size in sizes.values())


def _distinct(values: Floats) -> Floats:
    """In rising order and NaN last, with those that differ only by rounding taken as one."""
    ordered = np.sort(values, axis=None)
    ordered = ordered[np.append(True, (ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1]))]
    return np.compress(np.append(True, ~same(ordered[1:], ordered[:-1])), ordered)


def _positions(values: Floats, distinct: Floats) -> Ints:
    # Each distinct value is the least of those that it stands for, and NaN sorts last.
    return np.asarray(np.searchsorted(distinct, values, side="right") - 1)
