"""A distribution reached through intermediate values, so that a formula over many parents needs no full table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.base import Distribution, Part
from bnlang.model.distributions.function import Function
from bnlang.model.factor import AnyFactor, FactorSpace


class Stage(NamedTuple):
    inputs: tuple[int, ...]
    function: Function


@dataclass(frozen=True, eq=False)
class Staged(Distribution):
    """Positions count the parents first and then the stages. A stage reads only what stands before it."""

    stages: tuple[Stage, ...]
    result: Part

    @property
    def size(self) -> int:
        return self.result.distribution.size

    @property
    def is_learned(self) -> bool:
        return self.result.distribution.is_learned

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        states = list(parents)
        for inputs, function in self.stages:
            states.append(function.outcome[tuple(states[i] for i in inputs)])
        return self.result.distribution.probabilities([states[i] for i in self.result.inputs])

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        links, inputs = self.stage_factors(parents, space)
        return links + self.result.distribution.factors(child, inputs, space)

    def stage_factors(self, parents: Sequence[int], space: FactorSpace) -> tuple[list[AnyFactor], list[int]]:
        """The stages' factors, and the variables that the result reads."""
        variables = list(parents)
        factors = []
        for inputs, function in self.stages:
            variables.append(space.helper(function.size, is_determined=True))
            factors += function.factors(variables[-1], [variables[i] for i in inputs], space)
        return factors, [variables[i] for i in self.result.inputs]
