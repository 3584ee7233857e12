"""Normal distributions: a prior's made-up cases are pooled with the data's, and a line and covariance fitted to all."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.base.source import Span
from bnlang.inference.gaussian.moments import Moments
from bnlang.language.marks import Marks, NormalMark, Site
from bnlang.language.table_text import Rows, all_labels, spell_table
from bnlang.learning.kinds.base import Edit, Parameters, described
from bnlang.learning.kinds.covariances import Pool, log_density, smoothing_for
from bnlang.learning.kinds.normal_rows import Line, NormalFit, NormalRow, Smoothing, rows_of
from bnlang.learning.kinds.normal_text import Spelling
from bnlang.learning.kinds.regression import Sample, overall_sample, shaped
from bnlang.learning.kinds.stacks import normal_of, stacked_marks, unstacked
from bnlang.model.arrays import Ints
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Node

if TYPE_CHECKING:
    from bnlang.learning.starts import Start

_UNREACHED = 1e-12


class _Place(NamedTuple):
    """Where a row stands in a distribution: its combinations, and its regressors among the real parents."""

    number: int
    combinations: Ints
    columns: list[int]


class Normals(Parameters[list[Sample], NormalFit]):
    def __init__(self, sites: Sequence[Site], estimate_name: str, marks: Marks) -> None:
        super().__init__(sites, estimate_name)
        self._marks, self._names = marks, self.site.nodes[0].group
        self._rows: list[NormalRow] = []
        self._numbers: dict[tuple[int, int], int] = {}
        self._places: dict[Normal, list[_Place]] = {}
        for at, node in enumerate(self.site.nodes):
            if normal_of(node) not in self._places:
                found = stacked_marks([site.nodes[at] for site in sites], marks)
                self._places[normal_of(node)] = list(self._placed(node, found))
        self._uses_prior = estimate_name != "ml"
        spreads = [number for number, row in enumerate(self._rows) if row.learns_spread]
        pools = [[number] for number in spreads if not self._rows[number].bell.is_shared]
        pools.append([number for number in spreads if self._rows[number].bell.is_shared])
        self._pools = [Pool(numbers, self._rows, self._uses_prior) for numbers in pools if numbers]
        self._smoothed = {number for pool in self._pools if pool.is_smoothed for number in pool.numbers}

    def _placed(self, node: Node, marks: Iterable[tuple[NormalMark, list[Span]]]) -> Iterator[_Place]:
        """A row that an earlier pass had keeps its number."""
        for mark, spans in marks:
            for at, (row, combinations) in enumerate(rows_of(mark, spans, normal_of(node), node.parents)):
                number = self._numbers.setdefault((mark.bell.span.start, at), len(self._rows))
                if number == len(self._rows):
                    self._rows.append(row)
                elif not row.is_like(self._rows[number]):
                    raise self.differs_by_pass(mark.bell.span)
                yield _Place(number, combinations, mark.columns)

    def parted(self, never_blank: Set[str]) -> Sequence[Normals]:
        if len(self.sites) == 1 or all(never_blank >= set(node.group) for node in self.site.nodes):
            return [self]
        whole: list[Site] = []
        apart: list[Site] = []
        for site in self.sites:
            (whole if all(node.name in never_blank for node in site.nodes) else apart).append(site)
        parts = [whole, *([site] for site in apart)]
        return [Normals(sites, self.estimate_name, self._marks) for sites in parts if sites]

    @property
    def is_empty(self) -> bool:
        return not self._rows

    @property
    def free(self) -> int:
        members = len(self._names)
        means = sum(members + row.line.slopes.size for row in self._rows if row.learns_mean)
        return means + sum(members if pool.is_diagonal else members * (members + 1) // 2 for pool in self._pools)

    @property
    def worths(self) -> list[float]:
        written = {row.bell.span: row for row in self._rows}.values()
        return [(row.bell.mean if row.learns_mean else row.bell.spread).worth for row in written]

    def start(self, start: Start) -> NormalFit:
        _, variances = start.scales(self._names)
        lines, covariances = [], []
        for number, row in enumerate(self._rows):
            is_open = row.bell.mean.worth == 0 and (np.isnan(row.line.intercepts[0]) or not start.is_first)
            is_alike = start.generator and number and np.array_equal(row.line.intercepts, self._rows[0].line.intercepts)
            moves = row.learns_mean and (is_open or is_alike)
            lines.append(Line(*start.line(self._names, row.regressors, number)) if moves else row.line)
            is_open = row.bell.spread.worth == 0 and (np.isnan(row.covariance.flat[0]) or not start.is_first)
            covariances.append(shaped(variances, row.bell.is_diagonal) if is_open else row.covariance)
        is_constant = start.is_constant(self._names) & (not any(row.prior.weight for row in self._rows))
        cases, weights = [row.prior for row in self._rows], [0.0] * len(self._rows)
        smoothing = Smoothing(np.tile(variances, (len(cases), 1)), is_constant, start.generator is not None)
        return NormalFit(lines, covariances, cases, weights, smoothing)

    def start_from(self, counted: list[Sample], fit: NormalFit) -> NormalFit:
        rows = zip(self._rows, counted, fit.lines, strict=True)
        return fit._replace(
            lines=[
                Line(*(row.prior + data).regression()) if row.learns_mean and data.weight else line
                for row, data, line in rows
            ]
        )

    def nodes(self, fit: NormalFit) -> Iterator[Node]:
        filled = {normal: self._filled(normal, fit) for normal in self._places}
        for node in self.site.nodes:
            yield from _members(node, filled[normal_of(node)])

    def learned_nodes(self, fit: NormalFit) -> Iterator[Node]:
        parts = {normal: list(unstacked(self._filled(normal, fit), len(self.sites))) for normal in self._places}
        for at, site in enumerate(self.sites):
            for node, stack in zip(site.nodes, self.site.nodes, strict=True):
                yield from _members(node, parts[normal_of(stack)][at])

    def _filled(self, normal: Normal, fit: NormalFit) -> Normal:
        intercepts, slopes, covariances = normal.intercepts.copy(), normal.slopes.copy(), normal.covariances.copy()
        for number, combinations, columns in self._places[normal]:
            if self._rows[number].learns_mean:
                intercepts[combinations] = fit.lines[number].intercepts
                for column, values in zip(columns, fit.lines[number].slopes.T, strict=True):
                    slopes[combinations, :, column] = values
            covariances[combinations] = shaped(fit.covariances[number], normal.is_diagonal)
        if not normal.is_diagonal:
            covariances = (covariances + covariances.swapaxes(1, 2)) / 2
        return Normal(normal.parent_sizes, intercepts, slopes, covariances, normal.has_prior and self.keeps_worth)

    def count(self, found: Iterable[tuple[Node, Moments]], fit: NormalFit) -> list[Sample]:
        nothing = [Sample.none(row.prior.x.size, len(self._names), row.bell.is_diagonal) for row in self._rows]
        counted = list(nothing)
        for node, moments in found:
            normal = normal_of(node)
            for number, combinations, columns in self._places[normal]:
                row = self._rows[number]
                for at in combinations.tolist():
                    cases = Sample.of(moments, at)
                    cases = replace(cases, yy=shaped(cases.yy, row.bell.is_diagonal))
                    line = normal.intercepts[at], normal.slopes[at]
                    counted[number] += cases.on(columns) if row.learns_mean else cases.residuals(*line)
        return [cases if cases.weight > _UNREACHED else none for cases, none in zip(counted, nothing, strict=True)]

    def blended(self, first: list[Sample], second: list[Sample], share: float) -> list[Sample]:
        return [own.scaled(1 - share) + other.scaled(share) for own, other in zip(first, second, strict=True)]

    def estimate(self, counted: list[Sample], previous: NormalFit | None = None) -> NormalFit:
        pairs, uses_prior = list(zip(self._rows, counted, strict=True)), self._uses_prior
        cases = [row.prior + data if uses_prior else data for row, data in pairs]
        weights = [data.weight + (row.bell.spread.worth if uses_prior else 0) for row, data in pairs]
        lines = [self._line(row, own, cases) for row, own in zip(self._rows, cases, strict=True)]
        scatters = [own.scatter_about(*line) for own, line in zip(cases, lines, strict=True)]
        spreads = [pool.spread(scatters, weights) for pool in self._pools]
        smoothing = smoothing_for(spreads, cases, previous and previous.smoothing)
        covariances = [row.covariance for row in self._rows]
        for spread in spreads:
            covariance = spread.covariance(smoothing)
            spread.pool.require_density(covariance, cases, self._names)
            for number in spread.pool.numbers:
                covariances[number] = covariance
        return NormalFit(lines, covariances, cases, weights, smoothing)

    @staticmethod
    def _line(row: NormalRow, own: Sample, cases: Sequence[Sample]) -> Line:
        """A class with no cases keeps a prior's line, or else takes the mean of all the others."""
        if row.learns_mean and own.weight:
            return Line(*own.regression())
        if not row.learns_mean or row.prior.weight:
            return row.line
        return Line(overall_sample(cases).y, np.zeros_like(row.line.slopes))

    def log_likelihood(self, counted: list[Sample], fit: NormalFit) -> float:
        rows = zip(counted, fit.lines, fit.covariances, strict=True)
        return sum(log_density(covariance, data.scatter_about(*line), data.weight) for data, line, covariance in rows)

    def log_prior(self, fit: NormalFit) -> float:
        if not self._uses_prior:
            return 0.0
        rows = zip(self._rows, fit.lines, fit.covariances, strict=True)
        found = sum(log_density(cov, row.prior.scatter_about(*line), 0) for row, line, cov in rows if row.prior.weight)
        for pool in self._pools:
            covariance = fit.covariances[pool.numbers[0]]
            found += log_density(covariance, pool.scatter, pool.weight)
            found += float(pool.log_smoothing(covariance, fit.smoothing).sum())
        return found

    def unreached(self, counted: list[Sample]) -> tuple[int, Iterable[str]]:
        empty = [row for row, data in zip(self._rows, counted, strict=True) if not data.weight]
        return len(self.sites) * len(empty), (described(site, row.when) for site in self.sites for row in empty)

    def can_do_without_data(self) -> bool:
        if not all(normal.is_learned for normal in self._places):
            message = f"the data says nothing about {self.site.target}, so its normal cannot be learned"
            raise fault(message, self.site.statement.span, "give it a column, or write numbers in place of ?")
        return False

    def notices(self, fit: NormalFit) -> Iterator[str]:
        if flat := [self._names[member] for member in np.flatnonzero(fit.smoothing.is_flat).tolist()]:
            yield f"the data shows no spread in {listing(flat)}, so the sd is a stand-in"

    def edits(self, fit: NormalFit, precision: float) -> Iterator[tuple[Site, Edit]]:
        spelling = Spelling(fit, len(self.sites), precision, self.keeps_worth)
        for _, alike in itertools.groupby(enumerate(self._rows), lambda numbered: numbered[1].bell.span):
            numbered = list(alike)
            texts = [spelling.of_row(row, number, self._shows_smoothing(number, fit)) for number, row in numbered]
            domains = [parent.domain for parent in numbered[0][1].mark.over]
            labels = all_labels(domains)
            for site, span, *own in zip(self.sites, numbered[0][1].spans, *texts, strict=True):
                yield site, Edit(span, spell_table(labels, Rows(own)) if domains else own[0])

    def _shows_smoothing(self, number: int, fit: NormalFit) -> list[bool]:
        """For each site. One diagonal covariance is its own pooled variances, so smoothing leaves it as it is."""
        is_alone = len(self._pools) == 1 and self._pools[0].is_diagonal
        has_flat = np.any(fit.smoothing.is_flat.reshape(len(self.sites), -1), axis=1)
        return [number in self._smoothed and bool(is_flat or not is_alone) for is_flat in has_flat]


def _members(node: Node, normal: Normal) -> list[Node]:
    return [Node(name, node.parents, normal, node.span, node.group) for name in node.group]
