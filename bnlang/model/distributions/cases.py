"""A table of patterns: wildcards, and a distribution of any kind in each row."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.limits import MOST_REGIONS, MOST_ROW_MATCHES
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.base import Distribution, Part
from bnlang.model.factor import AnyFactor, Factor, FactorSpace

Pattern = Mapping[int, frozenset[int]]
"""The states allowed for some parents, by position. Any other parent is a wildcard."""

_ALWAYS_DENSE = 1 << 14


class Region(NamedTuple):
    """Parent states that all fall to one row, or to none."""

    pattern: Pattern
    row: int | None


def regions(patterns: Sequence[Pattern], parent_sizes: Sequence[int]) -> Iterator[Region]:
    """Cut the parents' combinations into disjoint regions by the first pattern that matches."""
    pending: list[tuple[dict[int, frozenset[int]], list[int]]] = [({}, list(range(len(patterns))))]
    matches = 0
    for _ in range(MOST_REGIONS):
        if not pending:
            return
        chosen, alive = pending.pop()
        undecided = [parent for parent in patterns[alive[0]] if parent not in chosen] if alive else []
        if not undecided:
            yield Region(chosen, alive[0] if alive else None)
            continue
        # The parent that most rows name is the root of the tree that the rows came from, if there is one.
        parent = max(undecided, key=lambda candidate: sum(candidate in patterns[row] for row in alive))
        every_state = range(parent_sizes[parent])
        matches += len(every_state) + sum(len(patterns[row].get(parent, every_state)) for row in alive)
        if matches > MOST_ROW_MATCHES:
            raise fault(f"sorting the rows of this table is past the limit of {MOST_ROW_MATCHES:,} matches")
        rows_of_state: list[list[int]] = [[] for _ in every_state]
        for row in alive:
            for state in patterns[row].get(parent, every_state):
                rows_of_state[state].append(row)
        states_of_rows: dict[tuple[int, ...], list[int]] = {}
        for state, rows in enumerate(rows_of_state):
            states_of_rows.setdefault(tuple(rows), []).append(state)
        for surviving, states in reversed(states_of_rows.items()):
            pending.append((chosen | {parent: frozenset(states)}, list(surviving)))
    raise fault(f"the rows of this table overlap in more than {MOST_REGIONS:,} ways")


@dataclass(frozen=True, eq=False)
class Cases(Distribution):
    """The first pattern that matches picks the row. Every combination of parent states matches one."""

    parent_sizes: tuple[int, ...]
    patterns: tuple[Pattern, ...]
    rows: tuple[Part, ...]

    @property
    def size(self) -> int:
        return self.rows[0].distribution.size

    @cached_property
    def is_learned(self) -> bool:
        return all(row.distribution.is_learned for row in self.rows)

    def row_for(self, parents: Sequence[Ints]) -> Ints:
        chosen = np.zeros((), np.intp)
        for row in reversed(range(len(self.rows))):
            matches = np.ones((), bool)
            for parent, states in self.patterns[row].items():
                matches = matches & self._mask(parent, states)[parents[parent]].astype(bool)
            chosen = np.where(matches, row, chosen)
        return chosen

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        shape = np.broadcast_shapes(*{np.shape(states) for states in parents})
        chosen = np.broadcast_to(self.row_for(parents), shape)
        result = np.empty((*shape, self.size))
        for row, (inputs, distribution) in enumerate(self.rows):
            where = chosen == row
            result[where] = distribution.probabilities([np.broadcast_to(parents[i], shape)[where] for i in inputs])
        return result

    def with_rows(self, rows: tuple[Part, ...]) -> "Cases":
        """The same patterns with other rows. Their regions are not worked out again."""
        changed = Cases(self.parent_sizes, self.patterns, rows)
        if "_regions" in vars(self):
            vars(changed)["_regions"] = self._regions
        return changed

    @property
    def is_dense(self) -> bool:
        """Whether its one factor is the full table. If not, its last factor has a row for each region."""
        entries = math.prod(self.parent_sizes) * self.size
        return entries <= _ALWAYS_DENSE or entries <= len(self._regions) * (sum(self.parent_sizes) + self.size)

    @property
    def row_of_region(self) -> Ints:
        return np.array([row for _, row in self._regions])

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        if self.is_dense:
            return [Factor((*parents, child), self._table)]
        # A helper names the region. Regions are disjoint, so the parents allow exactly one of its states.
        region = space.helper(len(self._regions), is_determined=True)
        factors: list[AnyFactor] = []
        for parent in sorted({parent for pattern in self.patterns for parent in pattern}):
            allowed = [self._mask(parent, pattern.get(parent)) for pattern, _ in self._regions]
            factors.append(Factor((region, parents[parent]), np.array(allowed)))
        row_of_region = self.row_of_region
        constant = np.ones((len(self._regions), self.size))
        for row, (inputs, distribution) in enumerate(self.rows):
            if not inputs:
                constant[row_of_region == row] = distribution.probabilities(())
                continue
            draw = space.helper(self.size)
            factors += distribution.factors(draw, [parents[i] for i in inputs], space)
            copy_if_chosen = np.where((row_of_region == row)[:, None, None], np.eye(self.size), 1.0)
            factors.append(Factor((region, draw, child), copy_if_chosen))
        return [*factors, Factor((region, child), constant)]

    @cached_property
    def _regions(self) -> list[Region]:
        return list(regions(self.patterns, self.parent_sizes))

    @cached_property
    def _table(self) -> Floats:
        return self.dense(self.parent_sizes)

    def _mask(self, parent: int, states: frozenset[int] | None) -> Floats:
        mask = np.zeros(self.parent_sizes[parent])
        mask[slice(None) if states is None else list(states)] = 1
        return mask
