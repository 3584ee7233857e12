"""A piece solved for some rows: its factor over the discrete parents, and the mixture that their posterior gives."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bnlang.data.rows import States
from bnlang.inference.gaussian.moments import Moments
from bnlang.inference.gaussian.piece import Conditional, Piece
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats, Ints, Mask

# Sums of squared scores: past the first they swamp small differences, and past the second no digits are left.
_FAR = 1e5
_TOO_FAR = 1e24
# A cell this far below the nearest counts only if all nearer ones are ruled out, which the log-evidence then shows.
_LEAST_LOG = -1e12
LEAST_LOG_EVIDENCE = _LEAST_LOG / 100
CONFLICT = "these measurements are too far from every class that is possible to be weighed"


class TooFar(Exception):
    """A measurement is so far out that floating point cannot weigh one explanation against another."""

    HINT = "check the value and its unit, or widen the model's sd"

    def __init__(self, row: int, variable: int) -> None:
        super().__init__(row, variable)
        self.row = row
        self.variable = variable

    def message(self, names: Sequence[str]) -> str:
        return f"{names[self.variable]} is over 1e12 standard deviations from its mean in every class: too far to weigh"


class Solved:
    """A row's log-density is `base[row] + logs[cell, row]`, for each cell of `scope`: the parents not `known`."""

    def __init__(self, piece: Piece, sizes: Sequence[int], known: Mapping[int, States], values: Floats) -> None:
        self.piece = piece
        self.scope: Scope = tuple(parent for parent in piece.discrete if parent not in known)
        shape = [sizes[parent] for parent in self.scope]
        count = math.prod(shape)
        cells = dict(zip(self.scope, np.indices(shape).reshape(len(shape), count), strict=True))
        fixed = {parent: known[parent] for parent in piece.discrete if parent in known}
        self.logs, self.base = np.empty((count, values.shape[1])), np.empty(values.shape[1])
        self._parts: list[tuple[Ints | slice, Conditional]] = []
        for rows in _alike(list(fixed.values()), piece.apart(values)):
            cells |= {parent: np.full(count, column[rows][0], np.intp) for parent, column in fixed.items()}
            with np.errstate(over="ignore", invalid="ignore"):
                given = piece.given(cells, count, values if isinstance(rows, slice) else values.take(rows, axis=1))
                self.logs[:, rows], self.base[rows] = _weighed(given, rows)
            self._parts.append((rows, given))

    def mixed(self, beliefs: Floats) -> tuple[Floats, Floats]:
        """[wanted variable, row]: the means and standard deviations, given the posterior of each [cell, row]."""
        means, sds = np.empty((2, len(self.piece.wanted), len(self.base)))
        for rows, given in self._parts:
            chances, (centres, spreads) = beliefs[:, rows], given.wanted()
            likeliest = np.take_along_axis(centres, chances.argmax(axis=0)[None, None] % centres.shape[1], axis=1)
            gaps = centres - likeliest
            shift = (chances * gaps).sum(axis=1, keepdims=True)
            means[:, rows] = (likeliest + shift)[:, 0]
            sds[:, rows] = np.hypot.reduce(np.sqrt(chances) * np.hypot(spreads, gaps - shift), axis=1)
        return means, sds

    def components(self) -> tuple[Floats, Floats]:
        """[wanted variable, cell]: the means and standard deviations, for a single row."""
        shape = (len(self.piece.wanted), len(self.logs), 1)
        means, sds = (np.broadcast_to(values, shape)[..., 0] for values in self._parts[0][1].wanted())
        return means, sds

    def tallied(self, weights: Floats) -> list[Moments]:
        """The moments in `piece.tallies`, given the weight of each [cell, row]."""
        tallies = [moments for _, moments in self.piece.tallies()]
        for rows, given in self._parts:
            given.tally(weights[:, rows], tallies)
        return tallies


def _alike(columns: list[States | Mask], apart: Mask | None) -> Sequence[Ints | slice]:
    """The groups of rows that agree in every column."""
    columns = columns if apart is None else [*columns, apart]
    if not columns or len(columns[0]) == 1:
        return [slice(None)]
    order = np.lexsort(columns)
    changes = np.any([(ordered := column[order])[1:] != ordered[:-1] for column in columns], axis=0)
    return np.split(order, np.flatnonzero(changes) + 1) if changes.any() else [slice(None)]


def _weighed(given: Conditional, rows: Ints | slice) -> tuple[Floats, Floats]:
    """The logs of each cell apart from the nearest cell's squares, and the part that those squares make."""
    squares = given.squares
    nearest = squares.min(axis=0)
    extra = squares - nearest
    if not nearest.max() <= _FAR:
        if (lost := ~(nearest < (_TOO_FAR if len(squares) > 1 else math.inf))).any():
            row = int(lost.argmax())
            raise TooFar(row if isinstance(rows, slice) else int(rows[row]), given.strangest(row))
        # As a difference of squares, a term that is the same in every cell drops out exactly.
        far = np.flatnonzero(nearest > _FAR)
        scores = given.residuals(far)
        best = scores[:, squares[:, far].argmin(axis=0), np.arange(len(far))][:, None]
        differences = ((scores - best) * (scores + best)).sum(axis=0)
        extra[:, far] = differences - differences.min(axis=0)
    extra *= -0.5
    np.fmax(extra, _LEAST_LOG, out=extra)
    extra += given.norms
    return extra, -0.5 * nearest
