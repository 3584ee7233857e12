"""The factors that some rows need, all as plain tables."""

import math
from collections.abc import Sequence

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
        plain = [factor for own in emitted for factor in own if not isinstance(factor, Highest)]
        needed = _BYTES_PER_ENTRY * sum(math.prod([space.sizes[v] for v in factor.scope]) for factor in plain)
        if needed > memory:
            raise TooLarge(needed)
        noisy = [factor for own in emitted for factor in own if isinstance(factor, Highest)]
        orders = iter(
            chain_orders([(*gate.effects,) for gate in noisy], [f.scope for f in plain], known) if noisy else ()
        )
        self._parts = [[Gate(f, next(orders), space) if isinstance(f, Highest) else f for f in own] for own in emitted]
        self.sizes = tuple(space.sizes)
        self.factors: list[Factor] = []
        self._add(self._parts[: len(counted)])
        self.counted = len(self.factors)
        self._add(self._parts[len(counted) :])
        del self._parts[len(counted) :]

    def split(self, counts: Floats) -> list[list[Floats | Drawn]]:
        """For each counted variable, the counts of each factor that it emitted, from counts laid end to end."""
        tables, start = [], 0
        for _, values in self.factors[: self.counted]:
            tables.append(counts[start : start + values.size].reshape(values.shape))
            start += values.size
        following = iter(tables)
        return [
            [p.drawn([next(following) for _ in p.factors]) if isinstance(p, Gate) else next(following) for p in own]
            for own in self._parts
        ]

    def _add(self, parts: list[list[Gate | Factor | Link]]) -> None:
        for own in parts:
            for part in own:
                if isinstance(part, Gate):
                    self.factors += part.factors
                else:
                    self.factors.append(part.as_factor(self.sizes[part.scope[-1]]) if isinstance(part, Link) else part)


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
