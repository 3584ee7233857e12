"""The stand-in for a distribution that cannot be built until data gives the states of an open domain."""

from collections.abc import Sequence

from bnlang.base.errors import Error, fault
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.base import Distribution
from bnlang.model.factor import AnyFactor, FactorSpace


class Awaited(Distribution):
    @property
    def size(self) -> int:
        return 0

    @property
    def is_learned(self) -> bool:
        return False

    def probabilities(self, parents: Sequence[Ints]) -> Floats:
        raise _no_states()

    def factors(self, child: int, parents: Sequence[int], space: FactorSpace) -> list[AnyFactor]:
        raise _no_states()


def _no_states() -> Error:
    return fault("the states of this model are not learned yet", hint="run `bnlang learn` on data")
