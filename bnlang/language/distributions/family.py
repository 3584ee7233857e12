"""One child and its parents, while their distribution is being built."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from bnlang.base.errors import Problem, fault, listing
from bnlang.base.source import Span
from bnlang.language.formulas.grids import Grid, Grids
from bnlang.language.formulas.resolver import CounterRead, Resolver
from bnlang.language.formulas.terms import Parent, Term
from bnlang.language.syntax.tree import Reference
from bnlang.model.arrays import Floats, Mask
from bnlang.model.distributions.base import Distribution, Part
from bnlang.model.distributions.cases import Pattern
from bnlang.model.distributions.staged import Stage, Staged
from bnlang.model.variable import Variable

Cell = tuple[int, ...]

MOST_AXES = 32
"""A full table has fewer parents than this, since NumPy broadcasts over no more axes."""


class Family:
    """`given` holds the parents after `|`, which take the first slots. A builder returns a `Part` over slots."""

    def __init__(self, child: Variable, given: Sequence[Reference], resolver: Resolver) -> None:
        self.child = child
        self.size = len(child.domain)
        self.resolver = resolver
        self.marks = resolver.symbols.marks
        self.budget = resolver.symbols.budget
        self.grids = Grids(self.budget)
        self.given: list[Parent] = []
        self._applies_in: Sequence[Pattern] = [{}]
        for reference in given:
            for parent in resolver.as_parents(reference):
                if parent.slot < len(self.given):
                    raise fault(f"{parent.variable.name} is listed twice as a parent", reference.span)
                self.given.append(parent)
        self.given_sizes = tuple([len(parent.variable.states) for parent in self.given])

    @property
    def given_domains(self) -> tuple[int, ...]:
        """A key for the domains of the parents after `|`. Equal domains are one object."""
        return tuple([id(parent.variable.domain) for parent in self.given])

    @property
    def when(self) -> str:
        """The parent states that reach the row being built."""
        regions = [self.spelt(region) for region in self._applies_in[:3]]
        return " or ".join(filter(None, regions)) + " or others" * (len(self._applies_in) > 3)

    def refits(self, reads_before: int) -> bool:
        """Whether plain numbers are to be learned. Those just read from a loop's counter are a formula, and stay."""
        if not (self.marks and self.marks.refit):
            return False
        return not any(isinstance(read, CounterRead) for read in self.resolver.reads[reads_before:])

    def filled_row(self, chance: float, span: Span) -> Floats:
        self.budget.spend("table entries", self.size, span)
        return np.full(self.size, chance)

    def sizes_of(self, slots: Sequence[int]) -> tuple[int, ...]:
        parents, stages = list(self.resolver.parents.values()), self.grids.stages
        return tuple(stages[slot].function.size if slot < 0 else len(parents[slot].variable.domain) for slot in slots)

    @contextmanager
    def only_in(self, regions: Sequence[Pattern]) -> Iterator[None]:
        """Build a row, whose formulas need to make sense only for the parent states that reach it."""
        outer = self._applies_in
        both = [{**a, **b, **{slot: a[slot] & b[slot] for slot in a.keys() & b.keys()}} for a in outer for b in regions]
        self._applies_in = [region for region in both if all(region.values())]
        try:
            yield
        finally:
            self._applies_in = outer

    def forbid(self, inputs: tuple[int, ...], faulty: Mask, problem_at: Callable[[Cell], Problem]) -> None:
        """Raise the problem of a faulty cell, if the parents can really reach one."""
        if not faulty.any():
            return
        from bnlang.language.formulas.reach import TooManyCases, reachable_cell

        faulty = np.broadcast_to(faulty, self.sizes_of(inputs))
        for region in self._applies_in:
            try:
                cell = reachable_cell(inputs, faulty, region, self.grids.stages)
            except TooManyCases:
                span = problem_at(tuple(np.argwhere(faulty)[0])).span
                hint = "keep it in range with min or max, as in min(1, ...)"
                raise fault(
                    "there are too many cases to prove that this always has a valid value", span, hint
                ) from None
            if cell is not None:
                message, span, advice = problem_at(cell)
                when = self.spelt_cell(zip(inputs, cell, strict=True))
                when = "for some states of the parents, " if min(inputs, default=0) < 0 else when and f"when {when}, "
                raise fault(when + message, span, advice)

    def require_value(self, grid: Grid) -> None:
        if flaw := grid.flaw:
            self.forbid(grid.inputs, np.isnan(grid.values), lambda cell: flaw)

    def side_by_side(self, terms: Sequence[Term], span: Span) -> tuple[tuple[int, ...], Sequence[Floats]]:
        """The inputs of a table for the child, and each term's values over them."""
        grids = [self.grids.of(term) for term in terms]
        for grid in grids:
            self.require_value(grid)
        inputs, arrays = self.grids.aligned(grids, span, self.size)
        return inputs, np.broadcast_arrays(*arrays)

    def spelt(self, pattern: Pattern) -> str:
        """As in `Rain = true, Day in {sat, sun}`."""
        parents = list(self.resolver.parents.values())
        parts = []
        for slot in sorted(slot for slot in pattern if slot >= 0):
            variable = parents[slot].variable
            states = [variable.states[state] for state in sorted(pattern[slot])]
            parts.append(
                f"{variable.name} = {states[0]}" if len(states) == 1 else f"{variable.name} in {{{listing(states)}}}"
            )
        return listing(parts)

    def spelt_cell(self, states: Iterable[tuple[int, int]]) -> str:
        """The same for pairs of a slot and its one state."""
        return self.spelt({slot: frozenset([state]) for slot, state in states})

    def condition_slot(self, grid: Grid) -> tuple[int, list[int]]:
        """A slot, and those of its states in which the condition holds."""
        self.require_value(grid)
        (slot,), values, _ = self.grids.on_one_slot(grid)
        return slot, np.flatnonzero(values == 1).tolist()

    def require_bool(self, what: str, span: Span, hint: str) -> None:
        if not self.child.domain.is_bool:
            raise fault(
                f"{what} is for a bool, but {self.child.name} has the states {listing(self.child.states)}", span, hint
            )

    def finished(self, part: Part) -> Distribution:
        """The part as a distribution over all the parents, with the stages that it reads."""
        count = len(self.resolver.parents)
        if not self.grids.stages and part.inputs == tuple(range(count)):
            return part.distribution

        def placed(slots: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(count + ~slot if slot < 0 else slot for slot in slots)

        stages = tuple(Stage(placed(inputs), function) for inputs, function in self.grids.stages.values())
        return Staged(stages, Part(placed(part.inputs), part.distribution))


def numbered(slots: Sequence[int]) -> Mapping[int, int]:
    """A position for each distinct slot: parents in their order, and then stages."""
    return {slot: at for at, slot in enumerate(sorted(set(slots), key=lambda slot: (slot < 0, abs(slot))))}
