"""Real variables that depend on each other: a correlated group, or a part of a linear model between measurements.

Each family gives equations in how far the unknown variables lie from a centre, which starts at their prior means. A
variable that only some rows measure stays an unknown in all of them, pinned to 0 where it is measured; so rows with
different blanks are solved together.
"""

import graphlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.inference.gaussian.moments import Moments
from bnlang.inference.gaussian.piece import HALF_LOG_TAU, Cells, Conditional, Piece, combinations
from bnlang.inference.gaussian.reals import Family
from bnlang.inference.gaussian.triangle import Equation, Triangle, places
from bnlang.inference.planning.elimination import Elimination
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats, Ints, Mask

# A centre this many times further from the data than the solution is has cost digits, and is moved to the solution.
_POOR_CENTRE = 1e4
_MOST_RECENTRINGS = 25


class _Numbers(NamedTuple):
    """A family's numbers by cell. `whitening` turns its members' noise into independent standard normals."""

    chosen: Ints
    intercepts: Floats
    slopes: Floats
    whitening: Floats
    norm: Floats


class Linked(Piece):
    """`families` holds parents first, and names their members and inputs by line."""

    def __init__(self, families: Sequence[Family], wanted: Collection[int], complete: Collection[int]) -> None:
        self.discrete = tuple(sorted({parent for family in families for parent in family.discrete}))
        self.reals = sorted({variable for family in families for variable in family.members + family.inputs})
        line = {variable: at for at, variable in enumerate(self.reals)}
        self.families = [
            Family(tuple(line[v] for v in f.members), *f[1:4], tuple(line[v] for v in f.inputs))
            for f in _parents_first(families)
        ]
        self.wanted = [member for family in families for member in family.members if member in wanted]
        self.lines = [line[variable] for variable in self.wanted]
        self.tallied = [at for at, family in enumerate(self.families) if self.reals[family.members[0]] in wanted]
        scopes = [[v for v in f.members[::-1] + f.inputs if self.reals[v] not in complete] for f in self.families]
        self.order = scopes[0] if len(scopes) == 1 else _elimination_order(scopes, len(line))
        self.floats = 6 * len(line) + 4 * sum(len(scope) ** 2 for scope in scopes)
        self.steps = 60 * len(families) + 20 * sum(len(scope) ** 2 for scope in scopes)

    def given(self, cells: Cells, count: int, values: Floats) -> Conditional:
        return _Given(self, [_numbers(f, combinations(f, cells, count)) for f in self.families], values)

    def tallies(self) -> list[tuple[Scope, Moments]]:
        families = [self.families[at] for at in self.tallied]
        return [
            (
                tuple(self.reals[line] for line in f.members),
                Moments.none(len(f.normal.intercepts), len(f.inputs), len(f.members), f.normal.is_diagonal),
            )
            for f in families
        ]

    def apart(self, values: Floats) -> Mask | None:
        """Rows with blanks of their own need their own rotations, which the others need not wait for."""
        blanks = np.isnan(values[self.order])
        return np.asarray(blanks[~blanks.all(axis=1)].any(axis=0)) if self.order else None


def _parents_first(families: Sequence[Family]) -> list[Family]:
    owner = {member: at for at, family in enumerate(families) for member in family.members}
    above = {at: [owner[v] for v in family.inputs if v in owner] for at, family in enumerate(families)}
    return [families[at] for at in graphlib.TopologicalSorter(above).static_order()]


def _elimination_order(scopes: list[list[int]], count: int) -> list[int]:
    graph = Elimination(scopes, [1] * count, [1] * count)
    graph.remove_simplicial(list(graph.neighbours))
    graph.remove_greedily(dict.fromkeys(graph.neighbours, 0.0), 0, math.inf)
    return graph.order


def _numbers(family: Family, chosen: Ints) -> _Numbers:
    normal, columns = family.normal, np.array(family.columns)
    at = chosen[:, None], columns
    if normal.is_diagonal:
        whitening = 1 / normal.roots[at][:, None]
    else:
        covariances = normal.covariances[chosen[:, None, None], columns[:, None], columns]
        sds = np.sqrt(covariances.diagonal(axis1=1, axis2=2))[:, None]
        whitening = np.linalg.inv(np.linalg.cholesky(covariances / sds / sds.swapaxes(1, 2))) / sds
    norm = np.log(whitening.diagonal(axis1=1, axis2=2)).sum(axis=1) - len(columns) * HALF_LOG_TAU
    return _Numbers(chosen, normal.intercepts[at][..., None], normal.slopes[at], whitening, norm[:, None])


class _Given(Conditional):
    """`centres` is [cell, line, row]. An unknown's `doubt` is 1 in the rows where it is blank, and else 0."""

    def __init__(self, piece: Linked, numbers: list[_Numbers], values: Floats) -> None:
        self._piece, self._numbers = piece, numbers
        blanks = np.isnan(values[piece.order])
        is_ever = np.asarray(blanks.any(axis=1))
        self._lines = [line for line, ever in zip(piece.order, is_ever, strict=True) if ever]
        self._unknown = {line: unknown for unknown, line in enumerate(self._lines)}
        self._doubt = blanks[is_ever, : 1 if blanks[is_ever].all() else None].astype(np.float64)
        self._centres = self._prior_centres(values)
        self._triangle = triangle = self._solve()
        self.norms = sum(own.norm for own in numbers) + HALF_LOG_TAU * self._doubt.sum(axis=0)
        for pivot in triangle.pivots:
            self.norms = self.norms - np.log(np.abs(pivot.coefficients[0]))

    def residuals(self, rows: Ints) -> Floats:
        return np.array([leftover[:, rows] for leftover in self._triangle.leftovers])

    def strangest(self, row: int) -> int:
        distances = np.zeros(len(self._piece.reals))
        for family, own in zip(self._piece.families, self._numbers, strict=True):
            gaps = self._gaps(family, own)[..., row] * own.whitening.diagonal(axis1=1, axis2=2)
            distances[list(family.members)] = np.fmin(np.abs(gaps).min(axis=0), math.inf)
        distances[[line for line, doubt in zip(self._lines, self._doubt, strict=True) if doubt[row % len(doubt)]]] = -1
        return self._piece.reals[distances.argmax()]

    def wanted(self) -> tuple[Floats, Floats]:
        sds = np.zeros((len(self._piece.reals), len(self._centres), self._doubt.shape[1]))
        for clique, root in self._triangle.roots():
            sds[self._lines[clique[0]]] = np.hypot.reduce(root[0], initial=0.0) * self._doubt[clique[0]]
        return self._centres[:, self._piece.lines].swapaxes(0, 1), sds[self._piece.lines]

    def tally(self, weights: Floats, into: list[Moments]) -> None:
        piece = self._piece
        by_first: dict[int | None, list[tuple[int, Moments]]] = defaultdict(list)
        for at, moments in zip(piece.tallied, into, strict=True):
            lines = piece.families[at].inputs + piece.families[at].members
            by_first[min((self._unknown[v] for v in lines if v in self._unknown), default=None)].append((at, moments))
        for at, moments in by_first[None]:
            self._tally(at, (), np.empty(0), weights, moments)
        for clique, root in self._triangle.roots():
            for at, moments in by_first[clique[0]]:
                self._tally(at, clique, root, weights, moments)

    def _tally(self, at: int, clique: Scope, root: Floats, weights: Floats, into: Moments) -> None:
        family, chosen = self._piece.families[at], self._numbers[at].chosen
        lines = family.inputs + family.members
        unsure = [position for position, line in enumerate(lines) if line in self._unknown]
        unknowns = tuple(self._unknown[lines[position]] for position in unsure)
        doubts = np.zeros((len(chosen), len(lines), len(lines)))
        if unsure:
            shares = weights if self._doubt.shape[1] > 1 else weights.sum(axis=1, keepdims=True)
            own = root[places(unknowns, clique)] * self._doubt[list(unknowns), None, None] * np.sqrt(shares)
            own = own.transpose(2, 0, 1, 3).reshape(len(chosen), len(unsure), -1)
            doubts[:, np.array(unsure)[:, None], unsure] = own @ own.swapaxes(1, 2)
        for cell, combination in enumerate(chosen.tolist()):
            doubt = doubts[cell, 0] if len(lines) == 1 and family.normal.is_diagonal else doubts[cell]
            into.add_cases(combination, self._centres[cell, list(lines)], weights[cell], doubt)

    def _prior_centres(self, values: Floats) -> Floats:
        shape = len(self._numbers[0].chosen), *values.shape
        if not self._lines:
            return np.broadcast_to(values, shape)
        centres = np.tile(values, (shape[0], 1, 1))
        for family, own in zip(self._piece.families, self._numbers, strict=True):
            means = own.intercepts + own.slopes @ centres[:, family.inputs]
            for position, line in enumerate(family.members):
                if line in self._unknown:
                    centres[:, line] = np.where(self._doubt[self._unknown[line]], means[:, position], values[line])
        return centres

    def _solve(self) -> Triangle:
        """Sets `squares`, and leaves the centres at the posterior means."""
        zero, worst = np.zeros(self._centres.shape[::2]), math.inf
        for _ in range(_MOST_RECENTRINGS):
            equations = list(self._equations(zero))
            triangle = Triangle(equations, len(self._lines))
            self.squares = sum((leftover * leftover for leftover in triangle.leftovers), zero)
            if not self._lines:
                break
            self._centres[:, self._lines] += np.stack(triangle.solution(), axis=1)
            furthest = np.abs([equation.residual for equation in equations]).max(axis=0)
            is_poor = furthest > _POOR_CENTRE * (1 + np.sqrt(self.squares))
            # Rounding in a poor centre swells the squares too, so a large residual is always worth one more try.
            is_poor |= furthest > _POOR_CENTRE**2
            if not is_poor.any() or furthest[is_poor].max() > worst / 2:
                break
            worst = furthest[is_poor].max()
        return triangle

    def _gaps(self, family: Family, own: _Numbers) -> Floats:
        gaps = self._centres[:, family.members] - own.intercepts
        return gaps - own.slopes @ self._centres[:, family.inputs] if family.inputs else gaps

    def _equations(self, zero: Floats) -> Iterator[Equation]:
        for family, own in zip(self._piece.families, self._numbers, strict=True):
            residuals = own.whitening @ self._gaps(family, own)
            lines = family.inputs + family.members
            unknowns = sorted((self._unknown[line], at) for at, line in enumerate(lines) if line in self._unknown)
            effects = np.concatenate([-own.whitening @ own.slopes, own.whitening], axis=2).T
            for member in range(len(family.members)):
                # The whitening is triangular, so a member's equation holds no later member.
                held = [pair for pair in unknowns if pair[1] <= len(family.inputs) + member]
                scope, columns = [unknown for unknown, _ in held], [at for _, at in held]
                coefficients = effects[columns, member, :, None] * self._doubt[scope, None]
                yield Equation(tuple(scope), coefficients, residuals[:, member])
        for unknown in np.flatnonzero(~self._doubt.all(axis=1)).tolist():
            yield Equation((unknown,), (1 - self._doubt[unknown] + zero)[None], zero)
