"""Sparse least squares by Givens rotations, for many cells and rows at once.

An equation says that `coefficients @ unknowns + residual` is a standard normal. Rotations never square a coefficient,
so variances that are many orders of magnitude apart keep their digits. Unknowns are eliminated from 0 up.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats


class Equation(NamedTuple):
    """`scope` is in order. `coefficients` is [unknown, cell, row], with one row if all rows are alike."""

    scope: Scope
    coefficients: Floats
    residual: Floats

    def over(self, scope: Scope) -> Floats:
        if scope == self.scope:
            return self.coefficients
        wider = np.zeros((len(scope), *self.coefficients.shape[1:]))
        wider[places(self.scope, scope)] = self.coefficients
        return wider


class Triangle:
    """`pivots` has an equation that starts at each unknown. `leftovers` are residuals that no unknown absorbs."""

    def __init__(self, equations: Iterable[Equation], unknowns: int) -> None:
        found: dict[int, Equation] = {}
        self.leftovers: list[Floats] = []
        # In this order an equation meets few pivots on its way, so a chain takes linear time.
        for equation in sorted(equations, key=lambda equation: equation.scope[:1]):
            while equation.scope and equation.scope[0] in found:
                first = equation.scope[0]
                found[first], equation = _rotated(found[first], equation)
            if equation.scope:
                found[equation.scope[0]] = equation
            else:
                self.leftovers.append(equation.residual)
        self.pivots = [found[unknown] for unknown in range(unknowns)]

    def solution(self) -> list[Floats]:
        """The mean of each unknown."""
        means = [np.empty(0)] * len(self.pivots)
        for scope, coefficients, residual in reversed(self.pivots):
            for unknown, coefficient in zip(scope[1:], coefficients[1:], strict=True):
                residual = residual + coefficient * means[unknown]
            means[scope[0]] = -residual / coefficients[0]
        return means

    def roots(self) -> Iterator[tuple[Scope, Floats]]:
        """From the last unknown down: a clique that starts at it, and a square root of that clique's covariance.

        A root is [unknown, noise, cell, row]. Any equation's scope lies within the clique of its first unknown.
        """
        cliques, last_child = self._cliques()
        kept: dict[int, Floats] = {}
        for first in reversed(range(len(cliques))):
            clique, coefficients = cliques[first], self.pivots[first].over(cliques[first])
            above = np.zeros((0, 0, *coefficients.shape[1:]))
            if clique[1:]:
                parent = clique[1]
                above = kept.pop(parent) if last_child[parent] == first else kept[parent]
                above = _narrowed(above[places(clique[1:], cliques[parent])])
            batch = np.broadcast_shapes(above.shape[2:], coefficients.shape[1:])
            root = np.zeros((len(clique), above.shape[1] + 1, *batch))
            root[1:, :-1] = above
            root[0, :-1] = -(coefficients[1:, None] * above).sum(axis=0) / coefficients[0]
            root[0, -1] = 1 / coefficients[0]
            if first in last_child:
                kept[first] = root
            yield clique, root

    def _cliques(self) -> tuple[list[Scope], dict[int, int]]:
        members = [set(pivot.scope) for pivot in self.pivots]
        cliques: list[Scope] = []
        last_child: dict[int, int] = {}
        for first, own in enumerate(members):
            cliques.append(clique := tuple(sorted(own)))
            if clique[1:]:
                members[clique[1]].update(clique[1:])
                last_child.setdefault(clique[1], first)
        return cliques, last_child


def _rotated(pivot: Equation, other: Equation) -> tuple[Equation, Equation]:
    """Two equations that say the same, of which the second lacks the first unknown."""
    scope = pivot.scope if pivot.scope == other.scope else tuple(sorted({*pivot.scope, *other.scope}))
    upper, lower = pivot.over(scope), other.over(scope)
    length = np.hypot(upper[0], lower[0])
    is_zero = length == 0
    length += is_zero
    cos, sin = upper[0] / length + is_zero, lower[0] / length
    return (
        Equation(scope, cos * upper + sin * lower, cos * pivot.residual + sin * other.residual),
        Equation(scope[1:], cos * lower[1:] - sin * upper[1:], cos * other.residual - sin * pivot.residual),
    )


def _narrowed(root: Floats) -> Floats:
    """A root of the same covariance, with no more columns than it needs once they have piled up."""
    if root.shape[1] <= 2 * len(root) + 8:
        return root
    return np.asarray(np.linalg.qr(root.transpose(2, 3, 1, 0), mode="r")).transpose(3, 2, 0, 1)


def places(part: Scope, whole: Scope) -> list[int]:
    place = {unknown: at for at, unknown in enumerate(whole)}
    return [place[unknown] for unknown in part]
