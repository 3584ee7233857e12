"""Rows of probabilities and noisy-OR weights. Each has a Dirichlet prior, which counts simply add to."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bnlang.inference.rows.noisy import Drawn
from bnlang.language.marks import Mark, Marks, Site
from bnlang.learning.kinds.base import Edit, Parameters, condition, described
from bnlang.learning.kinds.bindings import Binding, Placement, bound
from bnlang.learning.kinds.dirichlet_text import spell_mark
from bnlang.model.arrays import Floats, Mask
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.noisy import NoisyOr
from bnlang.model.distributions.table import Table
from bnlang.model.network import Node
from bnlang.model.variable import Domain

if TYPE_CHECKING:
    from bnlang.learning.starts import Start

_UNREACHED = 1e-9
_LEAST_DRAWN = 0.1
# Starts: the weight that is spread over all states, and how closely a random one keeps to its numbers.
_NUDGE_TO_PRIOR, _NUDGE_TO_PLAIN = 1e-9, 1e-3
_SURENESS_OF_OPEN, _SURENESS_OF_PLAIN = 2.0, 1000.0
# Weak weights leave room for every cause to grow, where strong ones would explain all rows at once.
FIRST_WEIGHTS = 0.05, 0.15


class RowFit(NamedTuple):
    """Each row's probabilities, and the counts that they are in proportion to."""

    values: Floats
    counts: Floats


class _Piece(NamedTuple):
    """The rows that one mark stands for. `given` has the numbers as written, and NaN for `?`."""

    mark: Mark
    rows: slice
    given: Floats
    worth: Floats


class DirichletRows(Parameters[Floats, RowFit]):
    """`prior` has the counts behind each row: 1 for each state of a `?`."""

    def __init__(self, site: Site, estimate_name: str, marks: Marks, domain: Domain) -> None:
        super().__init__([site], estimate_name)
        self.domain, self._marks = domain, marks
        self._pieces: dict[int, _Piece] = {}
        self._length = 0
        self._bindings: dict[object, Binding | None] = {}
        for node in site.nodes:
            if node.distribution not in self._bindings and isinstance(node.distribution, Distribution):
                self._bindings[node.distribution] = bound(node.distribution, self._place, site.statement.span)
        pieces = self._pieces.values()
        self.given = np.concatenate([np.empty((0, len(domain))), *(piece.given for piece in pieces)])
        self.worth = np.concatenate([np.empty(0), *(piece.worth for piece in pieces)])[:, None]
        self.prior: Floats = np.where(self.worth > 0, self.given * self.worth, 1.0)
        self._is_weight = np.repeat([bool(p.mark.causes) for p in pieces], [len(p.worth) for p in pieces]).astype(bool)
        self.is_countable = not self._is_weight.any()
        self._exponents = {"ml": np.zeros_like(self.prior), "map": self.prior - 1}.get(estimate_name, self.prior)

    def _place(self, holder: Table | NoisyOr) -> Placement | None:
        """Give rows to the marks of a table or gate. A mark that an earlier pass had keeps its rows."""
        if not (marks := self._marks.discrete.get(holder)) or holder.worth is None:
            return None
        given = holder.values.reshape(-1, holder.size) if isinstance(holder, Table) else holder.levels[:, ::-1]
        rows = []
        for mark in marks:
            at = slice(mark.positions.start, mark.positions.stop)
            fresh = slice(self._length, self._length + len(mark.positions))
            piece = _Piece(mark, fresh, given[at], holder.worth.reshape(-1)[at])
            first = self._pieces.setdefault(mark.span.start, piece)
            if first is piece:
                self._length = fresh.stop
            elif not _is_alike(first, piece):
                raise self.differs_by_pass(mark.span)
            rows.append(np.arange(first.rows.start, first.rows.stop))
        return np.concatenate([np.arange(m.positions.start, m.positions.stop) for m in marks]), np.concatenate(rows)

    def placement(self, node: Node) -> Placement | None:
        """For a node of the site that is one table or one gate."""
        return self._place(node.distribution) if isinstance(node.distribution, Table | NoisyOr) else None

    @property
    def is_empty(self) -> bool:
        return not self._length

    @property
    def free(self) -> int:
        return self._length * (len(self.domain) - 1)

    @property
    def worths(self) -> list[float]:
        return [float(piece.worth.max(initial=0)) for piece in self._pieces.values()]

    def start(self, start: Start) -> RowFit:
        states, generator = len(self.domain), start.generator
        is_open = np.isnan(self.given[:, 0]) | ((self.worth[:, 0] == 0) & (not start.is_first))
        # EM never leaves a probability of 0, and leaves a tiny one slowly.
        nudges = np.where(self.worth > 0, _NUDGE_TO_PRIOR, _NUDGE_TO_PLAIN) / states
        counts = np.where(is_open[:, None], 1.0, self.given + nudges)
        if generator:
            sureness = np.where(self.worth > 0, self.worth + states, _SURENESS_OF_PLAIN)
            sureness[is_open] = _SURENESS_OF_OPEN
            counts = generator.gamma(counts * sureness) + _NUDGE_TO_PLAIN * counts
        if (weights := is_open & self._is_weight).any():
            chances = generator.uniform(*FIRST_WEIGHTS, weights.sum()) if generator else FIRST_WEIGHTS[1]
            counts[weights, 0], counts[weights, 1] = chances, 1 - chances
        return _fit(counts)

    def start_from(self, counted: Floats, fit: RowFit) -> RowFit:
        return _fit(counted + fit.values * np.maximum(self.worth, 1))

    def nodes(self, fit: RowFit) -> Iterator[Node]:
        return self._nodes(fit.values, None)

    def learned_nodes(self, fit: RowFit) -> Iterator[Node]:
        return self._nodes(fit.values, fit.counts.sum(axis=1) if self.keeps_worth else None)

    def _nodes(self, values: Floats, worths: Floats | None) -> Iterator[Node]:
        filled = {key: binding.filled(values, worths) for key, binding in self._bindings.items() if binding}
        learned = (node for node in self.site.nodes if node.distribution in filled)
        return (Node(node.name, node.parents, filled[node.distribution], node.span, node.group) for node in learned)

    def count(self, found: Iterable[tuple[Node, Floats | Drawn]], fit: RowFit) -> Floats:
        # The passes of a loop share a distribution, and adding their counts is quicker than placing each.
        totals: dict[object, Any] = {}
        for node, counts in found:
            totals[node.distribution] = totals[node.distribution] + counts if node.distribution in totals else counts
        counted = np.zeros_like(self.prior)
        for distribution, counts in totals.items():
            if binding := self._bindings[distribution]:
                binding.add_counts(counts, fit.values, counted)
        return counted

    def blended(self, first: Floats, second: Floats, share: float) -> Floats:
        return first + share * (second - first)

    def kept_open(self, counted: Floats) -> Floats:
        return np.where(self.prior > 0, np.maximum(counted, _LEAST_DRAWN - self._exponents), counted)

    def estimate(self, counted: Floats, previous: RowFit | None = None) -> RowFit:
        """A row with no mode, or no data for maximum likelihood, takes the mean of what is known."""
        counts = np.maximum(counted + self._exponents, 0)
        return _fit(np.where(counts.sum(axis=1, keepdims=True) > _UNREACHED, counts, self.prior + counted))

    def log_likelihood(self, counted: Floats, fit: RowFit) -> float:
        with np.errstate(divide="ignore"):
            return float(np.vdot(counted[counted > 0], np.log(fit.values[counted > 0])))

    def log_prior(self, fit: RowFit) -> float:
        return float(np.vdot(self._exponents[fit.values > 0], np.log(fit.values[fit.values > 0])))

    def log_marginal_likelihood(self, counted: Floats) -> float | None:
        possible = self.prior > 0
        if counted[~possible].any():
            return None
        gained = _log_gamma_ratio(self.prior[possible], counted[possible])
        return gained - _log_gamma_ratio(self.prior.sum(axis=1), counted.sum(axis=1))

    def unreached(self, counted: Floats) -> tuple[int, Iterable[str]]:
        is_empty = counted.sum(axis=1) < _UNREACHED
        return int(np.count_nonzero(is_empty)), (described(self.site, when) for _, when in self.conditions(is_empty))

    def conditions(self, wanted: Mask) -> Iterator[tuple[int, str]]:
        """The wanted rows, with words for when each applies."""
        for mark, rows, _, _ in self._pieces.values():
            for at in np.flatnonzero(wanted[rows]).tolist():
                cause = [f"the cause is {mark.causes[at]}"] if mark.causes else []
                own = condition(mark.over, at) if mark.over else mark.when
                yield rows.start + at, " and ".join(filter(None, [own, *cause]))

    def edits(self, fit: RowFit, precision: float) -> Iterator[tuple[Site, Edit]]:
        for mark, rows, _, _ in self._pieces.values():
            text = spell_mark(mark, fit.counts[rows], self.domain, self.keeps_worth, precision)
            yield self.site, Edit(mark.span, text)


def _fit(counts: Floats) -> RowFit:
    return RowFit(counts / counts.sum(axis=1, keepdims=True), counts)


def _is_alike(first: _Piece, second: _Piece) -> bool:
    shapes = [(piece.mark.causes, [parent.domain for parent in piece.mark.over]) for piece in (first, second)]
    same_numbers = np.array_equal(first.given, second.given, equal_nan=True) and (first.worth == second.worth).all()
    return shapes[0] == shapes[1] and bool(same_numbers)


def _log_gamma_ratio(prior: Floats, counts: Floats) -> float:
    pairs = zip(prior[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True)
    return math.fsum(math.lgamma(before + count) - math.lgamma(before) for before, count in pairs)
