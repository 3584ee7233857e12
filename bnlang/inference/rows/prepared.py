"""All that a question about rows needs before it sees their cells. A network keeps its latest, for the next chunk."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gaussian.splitting import pieces_for
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import TooLarge
from bnlang.inference.planning.plan import Scope
from bnlang.inference.rows.columns import Coverage
from bnlang.inference.rows.layout import Shapes
from bnlang.inference.rows.runners import runners_for
from bnlang.inference.rows.tables import Tables
from bnlang.model.network import Network


class Question(NamedTuple):
    """The counts of the `counted` discrete variables, the posterior over `asked` scopes, and the `wanted` reals."""

    counted: tuple[int, ...] = ()
    asked: tuple[Scope, ...] = ()
    wanted: frozenset[int] = frozenset()


class Prepared:
    """`asked` are the scopes whose posteriors the plan gives. The `pieces` take `floats` numbers for each row."""

    def __init__(self, model: Numbered, reals: Reals, question: Question, coverage: Coverage, memory: int) -> None:
        self.pieces = pieces = pieces_for(reals, coverage.measured, coverage.always_measured, question.wanted)
        self.floats = sum(p.floats * math.prod(model.sizes[v] for v in coverage.free(p.discrete)) for p in pieces)
        if 8 * self.floats > memory:
            raise TooLarge(8 * self.floats)
        weighed = _free_scopes(coverage, [piece.discrete for piece in pieces])
        self.asked = _free_scopes(coverage, [*question.asked, *(piece.discrete for piece in pieces if piece.wanted)])
        in_scopes = [variable for scope in weighed + self.asked for variable in scope]
        others = {*model.ancestry([*question.counted, *coverage.given, *in_scopes])} - {*question.counted}
        self.tables = tables = Tables(model, question.counted, sorted(others), coverage.complete, memory)
        scopes = tuple(factor.scope for factor in tables.factors)
        self.runners = runners_for(Shapes(tables.sizes, scopes, coverage.given, coverage.complete, weighed, self.asked))
        self.layout = self.runners.layout
        self.numbers = self.layout.tables([factor.values for factor in tables.factors])


def prepare(network: Network, question: Question, coverage: Coverage, memory: int) -> Prepared:
    """Raises `TooLarge` if the tables do not fit in memory, or there is no plan."""
    return network.derived(_preparer)(question, coverage, memory)


def _preparer(network: Network) -> Callable[[Question, Coverage, int], Prepared]:
    return lru_cache(maxsize=2)(partial(Prepared, network.derived(Numbered), network.derived(Reals)))


def _free_scopes(coverage: Coverage, scopes: Iterable[Scope]) -> tuple[Scope, ...]:
    return tuple(dict.fromkeys(filter(None, map(coverage.free, scopes))))
