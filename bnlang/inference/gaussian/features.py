"""Real variables that are independent given the same discrete parents, as in Gaussian Naive Bayes."""

from collections.abc import Collection, Sequence

import numpy as np

from bnlang.inference.gaussian.moments import Moments
from bnlang.inference.gaussian.piece import HALF_LOG_TAU, Cells, Conditional, Piece, combinations
from bnlang.inference.gaussian.reals import Family
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats, Ints

_FLOATS_IN_CACHE = 1 << 15


class Features(Piece):
    """However many there are, they are worked on as one array."""

    def __init__(self, families: Sequence[Family], wanted: Collection[int], complete: Collection[int]) -> None:
        self._first = families[0]
        self.discrete = tuple(sorted(self._first.discrete))
        self.reals = [family.members[0] for family in families]
        self.lines = [line for line, variable in enumerate(self.reals) if variable in wanted]
        self.wanted = [self.reals[line] for line in self.lines]
        self.has_blanks = any(variable not in complete for variable in self.reals)
        self.floats, self.steps = len(families), 40 + len(families) // 2
        self._means = np.array([family.normal.intercepts[:, family.columns[0]] for family in families])
        self._sds = np.sqrt([_variances(family) for family in families])

    def given(self, cells: Cells, count: int, values: Floats) -> Conditional:
        chosen = combinations(self._first, cells, count)
        return _Given(self, chosen, self._means[:, chosen], self._sds[:, chosen], values)

    def tallies(self) -> list[tuple[Scope, Moments]]:
        return [(tuple(self.wanted), Moments.none(self._means.shape[1], 0, len(self.wanted), is_diagonal=True))]


def _variances(family: Family) -> Floats:
    covariances, (column,) = family.normal.covariances, family.columns
    return covariances[:, column] if family.normal.is_diagonal else covariances[:, column, column]


class _Given(Conditional):
    def __init__(self, piece: Features, chosen: Ints, means: Floats, sds: Floats, values: Floats) -> None:
        self._piece, self._chosen, self._means, self._sds = piece, chosen, means, sds
        self._seen = ~np.isnan(values) if piece.has_blanks else None
        self._values = values if self._seen is None else np.where(self._seen, values, means[:, :1])
        norms = -(np.log(sds) + HALF_LOG_TAU).T
        self.norms = norms.sum(axis=1, keepdims=True) if self._seen is None else norms @ self._seen
        self.squares = np.zeros((len(chosen), values.shape[1]))
        stride = max(1, _FLOATS_IN_CACHE // values.shape[1])
        for start in range(0, len(values), stride):
            for cell, squares in enumerate(self.squares):
                scores = self._scores(slice(start, start + stride), cell, slice(None))
                squares += np.einsum("mr,mr->r", scores, scores)

    def residuals(self, rows: Ints) -> Floats:
        return np.stack([self._scores(slice(None), cell, rows) for cell in range(len(self._chosen))], axis=1)

    def strangest(self, row: int) -> int:
        return self._piece.reals[int(np.abs(self.residuals(np.array([row]))).min(axis=1).argmax())]

    def wanted(self) -> tuple[Floats, Floats]:
        lines = self._piece.lines
        seen = np.True_ if self._seen is None else self._seen[lines, None]
        means = np.where(seen, self._values[lines, None], self._means[lines, :, None])
        return means, np.where(seen, 0, self._sds[lines, :, None])

    def tally(self, weights: Floats, into: list[Moments]) -> None:
        lines = slice(None) if len(self._piece.lines) == len(self._values) else np.array(self._piece.lines)
        values, means, sds = self._values[lines], self._means[lines], self._sds[lines]
        for cell, (combination, own) in enumerate(zip(self._chosen.tolist(), weights, strict=True)):
            if self._seen is None:
                into[0].add_cases(combination, values, own)
            else:
                filled = np.where(self._seen[lines], values, means[:, cell, None])
                into[0].add_cases(combination, filled, own, sds[:, cell] ** 2 * (~self._seen[lines] @ own))

    def _scores(self, lines: slice, cell: int, rows: slice | Ints) -> Floats:
        scores = self._values[lines, rows] - self._means[lines, cell, None]
        if self._seen is not None:
            scores *= self._seen[lines, rows]
        scores *= 1 / self._sds[lines, cell, None]
        return scores
