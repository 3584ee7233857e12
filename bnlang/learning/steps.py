"""The two steps that all learning is made of: count under some values, and estimate new ones from the counts."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.data.rows import Rows
from bnlang.inference.rows.expectations import Expectations, expect
from bnlang.learning.barren import EVEN, Flags, is_given
from bnlang.learning.batches import Batch
from bnlang.learning.survey import Survey
from bnlang.learning.unknowns import Fits, Unknowns
from bnlang.model.network import Network, Node


class Count(NamedTuple):
    """What the rows say under `fits`: the statistics of each of the parameters, and the log-likelihood."""

    fits: Fits
    statistics: list[Any]
    log_likelihood: float


class _EStep(NamedTuple):
    """All that is needed to count a batch, and so all that a pass sends to a cluster."""

    network: Network
    flags: Flags
    names: list[str]
    memory: int
    job_rows: int
    most_products: float = math.inf

    def of(self, batch: Batch, complete: Callable[[Rows], Rows] | None = None) -> Expectations:
        rows = self.flags.set_in(batch.rows)
        if complete:
            rows = replace(rows, states=rows.states | complete(batch.rows).states)
        return expect(self.network, rows, self.names, batch.weights, self.memory, self.most_products, self.job_rows)

    def of_rows_with(self, given: Collection[str], batch: Batch) -> Expectations | None:
        rows, weights = batch
        has_all = np.ones(rows.count, bool)
        for name in given:
            has_all &= is_given(rows, name)
        if not has_all.any():
            return None
        return self.of(Batch(rows.take(has_all), None if weights is None else weights[has_all]))


class Steps:
    def __init__(self, unknowns: Unknowns, survey: Survey, memory: int) -> None:
        self.unknowns, self.survey, self.memory = unknowns, survey, memory
        self.relevant = unknowns.ancestry(survey.observed)
        """The variables that the rows say something about. Counting any other would only echo its prior."""
        self.never_blank = survey.observed - survey.with_blanks
        self.parameters = [
            part
            for each in unknowns.parameters
            for part in each.parted(self.never_blank)
            if any(node.name in self.relevant for node in part.site.nodes) or part.can_do_without_data()
        ]
        self._nodes = [[n for n in each.site.nodes if n.name in self.relevant] for each in self.parameters]
        self._counted = [node for nodes in self._nodes for node in nodes]
        self._flags = Flags(unknowns.network, self.relevant - unknowns.ancestry(self.never_blank), self._counted)

    @property
    def is_complete(self) -> bool:
        """Whether the statistics are the same under any values, so that one count settles all."""
        return not self.filled_in

    @functools.cached_property
    def filled_in(self) -> set[str]:
        """The variables whose statistics hold cases that the E-step has to guess."""
        parents = {parent for name in self.relevant for parent in self.unknowns.network.nodes[name].parents}
        # A blank in a variable with no children only takes the row out of that variable's count.
        leaves = {node.name for node in self._counted if len(node.group) == 1} & self._flags.flag_of.keys() - parents

        def is_seen(node: Node) -> bool:
            has_values = node.name in leaves or self.never_blank.issuperset(node.group)
            return has_values and self.never_blank.issuperset(node.parents)

        guessed = {name for each in self.parameters if not each.is_countable for name in each.names}
        return guessed.union(*(node.group for node in self._counted if not is_seen(node)))

    @collector_paused()
    def count(
        self,
        fits: Fits,
        batches: Iterable[Batch] | None = None,
        complete: Callable[[Rows], Rows] | None = None,
        most_products: float = math.inf,
    ) -> Count:
        """Of all the rows, or of `batches` at hand. The log-likelihood of only some is right up to a constant.

        `complete` fills in rows before they are counted. `most_products` bounds the plan for one row.
        """
        of = functools.partial(self._e_step(fits)._replace(most_products=most_products).of, complete=complete)
        parts = self.survey.partitions.map(of) if batches is None else map(of, batches)
        total = functools.reduce(operator.add, parts)
        log_likelihood = total.log_likelihood - self._flags.log_chance * self.survey.count
        return Count(fits, self._statistics(total, fits), log_likelihood)

    def count_complete_rows(self, fits: Fits) -> list[Any] | None:
        """The statistics of the rows that have no blank, if there are any."""
        of = functools.partial(self._e_step(fits).of_rows_with, self.survey.with_blanks & self.survey.observed)
        parts = filter(None, self.survey.partitions.map(of))
        first = next(parts, None)
        return None if first is None else self._statistics(functools.reduce(operator.add, parts, first), fits)

    def count_without(self, bools: Collection[str], fits: Fits) -> list[Any]:
        """The statistics of all but these variables, which the rest may depend on only where they are never blank."""
        total = Expectations(math.nan, {}, {})
        if names := [node.name for node in self._counted if node.name not in bools]:
            e_step = self._e_step(fits)
            network = e_step.network.with_nodes(Node(name, (), EVEN) for name in bools)
            parts = map(e_step._replace(network=network, names=names).of, self.survey.batches())
            total = functools.reduce(operator.add, parts)
        return self._statistics(total, fits, bools)

    def _e_step(self, fits: Fits) -> _EStep:
        network = self._flags.added_to(self.unknowns.network_with(self.parameters, fits))
        names = [node.name for node in self._counted]
        return _EStep(network, self._flags, names, self.memory, self.survey.distinct or self.survey.count)

    def _statistics(self, total: Expectations, fits: Fits, left_out: Collection[str] = ()) -> list[Any]:
        flagged = self._flags.flag_of
        return [
            each.count(((n, _found(total, n, n.name in flagged)) for n in nodes if n.name not in left_out), fit)
            for each, nodes, fit in zip(self.parameters, self._nodes, fits, strict=True)
        ]

    def estimate(self, count: Count, within_em: bool) -> Fits:
        triples = zip(self.parameters, count.statistics, count.fits, strict=True)
        return [each.estimate(counted, fit if within_em else None) for each, counted, fit in triples]

    def objective(self, count: Count) -> float:
        return count.log_likelihood + sum(
            each.log_prior(fit) for each, fit in zip(self.parameters, count.fits, strict=True)
        )

    def learned_share(self, count: Count, fits: Fits) -> float:
        """For complete rows, the part of the log-likelihood under `fits` that the learned numbers decide."""
        triples = zip(self.parameters, count.statistics, fits, strict=True)
        return float(sum(each.log_likelihood(counted, fit) for each, counted, fit in triples))


def _found(total: Expectations, node: Node, is_flagged: bool) -> Any:
    """A normal's moments, or the counts of a discrete node's last factor. Unflagged rows come first in both."""
    if node.name in total.moments:
        return total.moments[node.name]
    counts = total.counts[node.name][-1]
    return counts[0] if is_flagged else counts
