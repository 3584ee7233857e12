"""A decision tree: grown by information gain, then cut back to the splits that pay for themselves."""

import math
from typing import NamedTuple

import numpy as np

from bnlang.data.rows import MISSING
from bnlang.learning.structure.cells import Cells
from bnlang.model.arrays import Floats, Ints

MOST_DEPTH = 20
_FEW_ROWS = 100
_SMALLEST_SHARE_SPLIT = 1 / 2000

Leaf = dict[int, list[int]]
"""The states that lead to a leaf, for each feature asked about on the way."""


class _Subtree(NamedTuple):
    leaves: list[Leaf]
    log_evidence: float


def grow_tree(cells: Cells, target: int, generator: np.random.Generator) -> list[Leaf]:
    """Leaves that cover every combination of the features' states exactly once."""
    return _Grower(cells, target, generator).subtree(np.flatnonzero(~cells.blanks(target)), 0).leaves


class _Grower:
    def __init__(self, cells: Cells, target: int, generator: np.random.Generator) -> None:
        self._cells, self._generator = cells, generator
        self._labels, self._classes = cells.columns[target].astype(np.intp), cells.sizes[target]
        self._features = [variable for variable in range(len(cells.sizes)) if variable != target]
        # The states of all features are numbered in one run, with a place before each feature's for its blanks.
        self._starts = np.cumsum([0, *(cells.sizes[feature] + 1 for feature in self._features)])
        numbered = np.array([cells.columns[f] for f in self._features], np.int32).T + (self._starts[:-1] + 1)
        self._entries = np.ascontiguousarray(numbered * self._classes + self._labels[:, None])
        # The price of naming one feature among all. A table of a few rows could not afford any split at the full price.
        self._split_price = math.log(len(self._features)) * (0.5 if cells.rows < _FEW_ROWS else 1)

    def subtree(self, rows: Ints, depth: int) -> _Subtree:
        counts = np.bincount(self._labels[rows], minlength=self._classes)
        leaf = _Subtree([{}], _log_evidence(counts))
        if depth == MOST_DEPTH or counts.max() == len(rows) or len(rows) < _SMALLEST_SHARE_SPLIT * self._cells.rows:
            return leaf
        if (feature := self._best_feature(rows)) is None:
            return leaf
        leaves, log_evidence = [], -self._split_price
        for states, branch_rows in self._branches(feature, rows):
            branch = self.subtree(branch_rows, depth + 1)
            leaves += [{feature: states} | below for below in branch.leaves]
            log_evidence += branch.log_evidence
        return _Subtree(leaves, log_evidence) if log_evidence > leaf.log_evidence else leaf

    def _best_feature(self, rows: Ints) -> int | None:
        """The most information, less what chance gives a feature with as many states. Blank cells give none."""
        firsts = self._starts[:-1]
        counts = np.bincount(self._entries[rows].ravel(), minlength=self._starts[-1] * self._classes)
        counts = counts.reshape(-1, self._classes)
        counts[firsts] = 0
        known = np.add.reduceat(counts, firsts)
        gains = np.add.reduceat(_log_likelihoods(counts), firsts) - _log_likelihoods(known)
        branches = np.add.reduceat(counts.any(axis=1), firsts, dtype=np.intp)
        by_chance = 0.5 * (branches - 1) * (np.count_nonzero(known, axis=1) - 1)
        merits = np.where(branches > 1, gains - by_chance, -np.inf)
        return self._features[merits.argmax()] if branches.max() > 1 else None

    def _branches(self, feature: int, rows: Ints) -> list[tuple[list[int], Ints]]:
        """A row with a blank takes a branch at random, and a state with no rows joins the fullest branch."""
        states = self._cells.columns[feature][rows]
        if (is_blank := states == MISSING).any():
            states[is_blank] = self._generator.choice(states[~is_blank], is_blank.sum())
        counts = np.bincount(states, minlength=self._cells.sizes[feature])
        unseen, fullest = np.flatnonzero(counts == 0).tolist(), counts.argmax()
        return [
            (sorted([state, *unseen]) if state == fullest else [state], rows[states == state])
            for state in np.flatnonzero(counts).tolist()
        ]


def _log_likelihoods(counts: Ints) -> Floats:
    """Of each row of counts, under its own frequencies."""
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    result: Floats = (counts * np.log(shares)).sum(axis=1)
    return result


def _log_evidence(counts: Ints) -> float:
    """ln P(these labels, in order), for a leaf with add-one smoothing."""
    classes, seen = len(counts), counts[counts > 0].tolist()
    return sum(math.lgamma(count + 1) for count in seen) + math.lgamma(classes) - math.lgamma(sum(seen) + classes)
