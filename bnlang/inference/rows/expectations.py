"""The E-step: what some rows say about a network's numbers, with each blank filled in by its posterior."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.data.rows import Rows
from bnlang.inference.gaussian.moments import Moments
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.numbered import Numbered
from bnlang.inference.rows.batch import Batch, Outcome
from bnlang.inference.rows.noisy import Drawn
from bnlang.inference.rows.prepared import Question
from bnlang.model.arrays import Floats
from bnlang.model.network import Network


@dataclass(frozen=True, eq=False)
class Expectations:
    """Those of several chunks add up with `+`. The log-likelihood is NaN for a network that is not learned yet.

    `counts` has, for each discrete node, an item for each factor that its distribution emits: a `Drawn` for a
    `Highest`, and else expected counts in the factor's shape. `moments` is keyed by each normal group's first member.
    """

    log_likelihood: float
    counts: dict[str, list[Floats | Drawn]]
    moments: dict[str, Moments]

    def __add__(self, other: Expectations) -> Expectations:
        return Expectations(
            self.log_likelihood + other.log_likelihood,
            {name: list(map(operator.add, own, other.counts[name])) for name, own in self.counts.items()},
            {name: own + other.moments[name] for name, own in self.moments.items()},
        )


@collector_paused()
def expect(
    network: Network,
    rows: Rows,
    names: Iterable[str],
    weights: Floats | None = None,
    memory: int = 2 * 10**9,
    most_products: float = math.inf,
    job_rows: int = 0,
) -> Expectations:
    """For the named nodes; any member names a normal group. A row counts as often as its weight says.

    There must be at least one row. Raises `TooLarge` if no exact plan fits, in memory and in `most_products`.
    """
    model, reals, named = network.derived(Numbered), network.derived(Reals), dict.fromkeys(names)
    discrete = [name for name in named if name in model.number]
    groups = {(group := network.nodes[name].group)[0]: group for name in named if name in reals.number}
    wanted = frozenset(reals.number[member] for group in groups.values() for member in group)
    question = Question(counted=tuple(model.number[name] for name in discrete), wanted=wanted)
    batch = Batch(network, rows, question, memory, most_products, job_rows)
    total, prepared = reduce(_Sums.plus, batch.map(_Sums.of, weights)), batch.prepared
    counts = prepared.tables.split(prepared.layout.counts(prepared.numbers, total.tallies))
    holders = [members for piece in prepared.pieces if piece.wanted for members, _ in piece.tallies()]
    place = {
        reals.names[member]: (moments, column)
        for members, moments in zip(holders, total.moments, strict=True)
        for column, member in enumerate(members)
    }
    return Expectations(
        math.nan if model.unlearned else total.log_likelihood,
        dict(zip(discrete, counts, strict=True)),
        {first: _of_group([place[member] for member in group]) for first, group in groups.items()},
    )


class _Sums(NamedTuple):
    log_likelihood: float
    tallies: Floats
    moments: list[Moments]

    @classmethod
    def of(cls, outcome: Outcome) -> _Sums:
        wanted = [part for part in outcome.solved if part.piece.wanted]
        moments = [own for part in wanted for own in part.tallied(outcome.beliefs[part.scope] * outcome.weights)]
        return cls(float(np.sum(outcome.log_evidence * outcome.weights)), outcome.tallies, moments)

    def plus(self, other: _Sums) -> _Sums:
        moments = [own + more for own, more in zip(self.moments, other.moments, strict=True)]
        return _Sums(self.log_likelihood + other.log_likelihood, self.tallies + other.tallies, moments)


def _of_group(members: list[tuple[Moments, int]]) -> Moments:
    whole = members[0][0]
    return Moments.of_members(members) if whole.yy.ndim == 2 else whole
