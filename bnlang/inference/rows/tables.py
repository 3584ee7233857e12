"""The factors that some rows need, all as plain tables."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import TooLarge
from bnlang.inference.planning.chaining import chain_orders
from bnlang.inference.rows.noisy import Drawn, Gate
from bnlang.model.arrays import Floats
from bnlang.model.factor import AnyFactor, Factor, FactorSpace, Highest, Link

_BYTES_PER_ENTRY = 100


class Tables:
    """The first `counted` of `factors` are those of the variables whose counts are wanted.

    Numbers that are not learned yet get a stand-in, which changes no count of a family without blanks.
    """

    def __init__(
        self, model: Numbered, counted: Sequence[int], others: Sequence[int], known: frozenset[int], memory: int
    ) -> None:
        space = FactorSpace(list(model.sizes))
        emitted = [_factors(model, variable, space) for variable in (*counted, *others)]
        flat = list(chain.from_iterable(emitted))
        entries = sum(f.values.size if isinstance(f, Factor) else _entries(f, space) for f in flat)
        if _BYTES_PER_ENTRY * entries > memory:
            raise TooLarge(_BYTES_PER_ENTRY * entries)
        parts = _tabulated(flat, space, known)
        self._lengths = list(map(len, emitted[: len(counted)]))
        self._counted_parts = parts[: sum(self._lengths)]
        self.sizes = tuple(space.sizes)
        self.factors = _factors_of(self._counted_parts)
        self.counted = len(self.factors)
        self.factors += _factors_of(parts[len(self._counted_parts) :])

    def split(self, counts: Floats) -> list[list[Floats | Drawn]]:
        """For each counted variable, the counts of each factor that it emitted, from counts laid end to end."""
        tables = _shaped(counts, self.factors)
        parts = [
            part.drawn([next(tables) for _ in part.factors]) if isinstance(part, Gate) else next(tables)
            for part in self._counted_parts
        ]
        return [parts[start:stop] for start, stop in pairwise(accumulate(self._lengths, initial=0))]


def _entries(factor: Link | Highest, space: FactorSpace) -> int:
    """Of its full table. A gate's tables are kept small."""
    return 0 if isinstance(factor, Highest) else math.prod(space.sizes[variable] for variable in factor.scope)


def _tabulated(factors: list[AnyFactor], space: FactorSpace, known: frozenset[int]) -> list[Factor | Gate]:
    parents = [tuple(factor.effects) for factor in factors if isinstance(factor, Highest)]
    orders = iter(
        chain_orders(parents, [f.scope for f in factors if not isinstance(f, Highest)], known) if parents else ()
    )

    def tabulated(factor: Link | Highest) -> Factor | Gate:
        if isinstance(factor, Highest):
            return Gate(factor, next(orders), space)
        return factor.as_factor(space.sizes[factor.scope[-1]])

    return [factor if isinstance(factor, Factor) else tabulated(factor) for factor in factors]


def _factors_of(parts: list[Factor | Gate]) -> list[Factor]:
    return [factor for part in parts for factor in (part.factors if isinstance(part, Gate) else (part,))]


def _shaped(counts: Floats, factors: list[Factor]) -> Iterator[Floats]:
    start = 0
    for _, values in factors:
        yield counts[start : start + values.size].reshape(values.shape)
        start += values.size


def _factors(model: Numbered, variable: int, space: FactorSpace) -> list[AnyFactor]:
    distribution = model.distributions[variable]
    factors = distribution.factors(variable, model.parents[variable], space)
    return factors if distribution.is_learned else list(map(_stood_in, factors))


def _stood_in(factor: AnyFactor) -> AnyFactor:
    if isinstance(factor, Highest):
        return factor._replace(leak=_even(factor.leak), effects={p: _even(e) for p, e in factor.effects.items()})
    return Factor(factor.scope, _even(factor.values)) if isinstance(factor, Factor) else factor


def _even(values: Floats) -> Floats:
    return np.where(np.isnan(values), 1 / values.shape[-1], values)
