"""The parent sets worth considering for each variable. They grow around those that the search has found useful."""

import itertools
from collections.abc import Iterable

import numpy as np

from bnlang.learning.structure.cells import Graph, Parents
from bnlang.learning.structure.links import Links
from bnlang.learning.structure.packed import NO_SETS, Packed, with_sets
from bnlang.learning.structure.scores import Scores
from bnlang.model.arrays import Floats

LEAST_GAIN = 1e-6
_MOST_ADDED = 12
# The scores of a family that is too large to count, and of an order that breaks a required link.
_UNCOUNTABLE, _FORBIDDING = -1e9, -1e12
_STEPS_FOR_PAIRS = 6e9

Family = tuple[int, Parents]


class Candidates:
    def __init__(self, scores: Scores, links: Links) -> None:
        self._scores, self._links, self._sizes = scores, links, scores.cells.sizes
        self._can_try_pairs = len(self._sizes) ** 2 * sum(self._sizes) * scores.cells.rows <= _STEPS_FOR_PAIRS
        self._found: list[dict[Parents, float]] = [{} for _ in links.required]
        self._extensions: dict[Family, list[Parents]] = {}
        self._unpacked: list[Family] = []
        self._packed = NO_SETS

    def seed(self, child: int) -> None:
        """The first candidates: the required parents, and greedy growth from them."""
        required = self._links.required[child]
        self._climb(child, required)
        if required:
            self._note(child, (), _FORBIDDING)
        if self._sizes[child] and self._can_try_pairs:
            self._try_pairs(child, required)

    def grow_around(self, families: Iterable[Family], swaps: int = 0) -> bool:
        """Try adding, dropping, swapping and turning round one link in each family. Go on adding to the best `swaps`.

        Returns whether any of that was new.
        """
        before = len(self._extensions)
        for child, parents in families:
            self._climb(child, parents)
            for dropped in set(parents) - set(self._links.required[child]):
                others = tuple(parent for parent in parents if parent != dropped)
                for swapped in self._extend(child, others)[:swaps]:
                    self._climb(child, swapped)
                if self._is_allowed(dropped, turned := _adding(others, child)):
                    self._extend(dropped, turned)
        return len(self._extensions) > before

    def total(self, graph: Graph) -> float:
        return sum(found[parents] for found, parents in zip(self._found, graph, strict=True))

    def packed(self) -> Packed:
        """The candidates as arrays, without those that a subset is known to beat."""
        fresh, self._unpacked = [family for family in self._unpacked if self._is_useful(*family)], []
        if fresh:
            self._packed = with_sets(self._packed, fresh, [self._found[child][parents] for child, parents in fresh])
        return self._packed

    def _is_useful(self, child: int, parents: Parents) -> bool:
        found, required = self._found[child], self._links.required[child]
        if len(parents) <= len(required):
            return True
        subsets = itertools.combinations(parents, len(parents) - 1)
        return found[parents] > max(found[required] + LEAST_GAIN, *[found.get(fewer, -np.inf) for fewer in subsets])

    def _is_allowed(self, child: int, parents: Parents) -> bool:
        if self._sizes[child] and not all(self._sizes[parent] for parent in parents):
            return False
        own = set(parents)
        return own.issuperset(self._links.required[child]) and own.isdisjoint(self._links.forbidden[child])

    def _try_pairs(self, child: int, required: Parents) -> None:
        """A parent that is of no use alone may be of use beside another."""
        own, alone = self._allowed_scores(child, required)
        to_beat = np.maximum(alone, own)
        for useless in np.flatnonzero((alone > -np.inf) & (alone <= own)).tolist():
            parents = _adding(required, useless)
            if (self._allowed_scores(child, parents)[1] > to_beat).any():
                self._extend(child, parents)

    def _climb(self, child: int, parents: Parents) -> None:
        while larger := self._extend(child, parents):
            parents = larger[0]

    def _extend(self, child: int, parents: Parents) -> list[Parents]:
        """Note the set and its best extensions by one parent. Returns those that gain, best first."""
        if (child, parents) not in self._extensions:
            own, scores = self._allowed_scores(child, parents)
            self._note(child, parents, max(own, _UNCOUNTABLE))
            (gaining,) = (scores > max(own, self._found[child][self._links.required[child]]) + LEAST_GAIN).nonzero()
            best = gaining[(-scores[gaining]).argsort(kind="stable")[:_MOST_ADDED]]
            self._extensions[child, parents] = [_adding(parents, added) for added in best.tolist()]
            for larger, score in zip(self._extensions[child, parents], scores[best].tolist(), strict=True):
                self._note(child, larger, score)
        return self._extensions[child, parents]

    def _allowed_scores(self, child: int, parents: Parents) -> tuple[float, Floats]:
        own, scores = self._scores.extended(child, parents)
        if forbidden := self._links.forbidden[child]:
            scores[forbidden] = -np.inf
        return own, scores

    def _note(self, child: int, parents: Parents, score: float) -> None:
        if parents not in self._found[child]:
            self._found[child][parents] = score
            self._unpacked.append((child, parents))


def _adding(parents: Parents, added: int) -> Parents:
    return tuple(sorted((*parents, added)))
