"""The parent sets worth considering for each variable. They grow around those that the search has found useful."""

import itertools
from collections.abc import Iterable

import numpy as np

from bnlang.learning.structure.cells import Graph, Parents
from bnlang.learning.structure.links import Links
from bnlang.learning.structure.orders import Packed
from bnlang.learning.structure.scores import Scores

_MOST_ADDED = 12
_LEAST_GAIN = 1e-6
_FORBIDDING = -1e12
# A pair of parents can matter though neither does alone. All pairs are tried while that takes at most so many steps.
_STEPS_FOR_PAIRS = 2e9


class Candidates:
    def __init__(self, scores: Scores, links: Links) -> None:
        self._scores, self._links = scores, links
        self._found: list[dict[Parents, float]] = [{} for _ in links.required]
        self._extensions: dict[tuple[int, Parents], list[Parents]] = {}

    def seed(self, child: int) -> None:
        """The first candidates: the required parents, and greedy growth from them."""
        required, cells = self._links.required[child], self._scores.cells
        self._climb(child, required)
        if cells.sizes[child] and len(cells.sizes) ** 3 * cells.rows <= _STEPS_FOR_PAIRS:
            for parent in cells.split(range(len(cells.sizes)))[0]:
                if parent != child and parent not in required and parent not in self._links.forbidden[child]:
                    self._extend(child, tuple(sorted((*required, parent))))

    def grow_around(self, families: Iterable[tuple[int, Parents]], swaps: int = 0) -> bool:
        """Try adding, dropping and swapping one parent in each family, and go on adding to the best `swaps`.

        Returns whether any of that was new.
        """
        before = len(self._extensions)
        for child, parents in families:
            self._climb(child, parents)
            for dropped in set(parents) - set(self._links.required[child]):
                for swapped in self._extend(child, tuple(parent for parent in parents if parent != dropped))[:swaps]:
                    self._climb(child, swapped)
        return len(self._extensions) > before

    def total(self, graph: Graph) -> float:
        return sum(found[parents] for found, parents in zip(self._found, graph, strict=True))

    def packed(self) -> tuple[Packed, list[Parents]]:
        """The candidates as arrays, and the parents that each number stands for."""
        ranked = [self._ranked(child) for child in range(len(self._found))]
        sets = [parents for pairs in ranked for parents, _ in pairs]
        first_set = np.cumsum([0, *map(len, ranked)])
        lengths = np.array(list(map(len, sets)))
        members = np.fromiter(itertools.chain.from_iterable(sets), np.intp)
        by_member = np.argsort(members, kind="stable")
        packed = Packed(
            first_set=first_set,
            child=np.repeat(np.arange(len(ranked)), np.diff(first_set)),
            score=np.array([score for pairs in ranked for _, score in pairs]),
            first_member=np.concatenate([[0], lengths.cumsum()]),
            members=members,
            first_holder=np.searchsorted(members[by_member], np.arange(len(ranked) + 1)),
            holders=np.repeat(np.arange(len(sets)), lengths)[by_member],
        )
        return packed, sets

    def _ranked(self, child: int) -> list[tuple[Parents, float]]:
        """From best to worst, without those that a subset beats. An order that breaks a required link gets the last."""
        found, required = self._found[child], self._links.required[child]
        useful = [
            (parents, score)
            for parents, score in found.items()
            if score > found[required] + _LEAST_GAIN
            and all(found.get(fewer, -np.inf) < score for fewer in itertools.combinations(parents, len(parents) - 1))
        ]
        useful.sort(key=lambda pair: -pair[1])
        return [*useful, (required, found[required]), *([((), _FORBIDDING)] if required else [])]

    def _climb(self, child: int, parents: Parents) -> None:
        while larger := self._extend(child, parents):
            parents = larger[0]

    def _extend(self, child: int, parents: Parents) -> list[Parents]:
        """Note the set and its best extensions by one parent. Returns those that gain, best first."""
        if (child, parents) not in self._extensions:
            own, scores = self._scores.extended(child, parents)
            scores[self._links.forbidden[child]] = -np.inf
            found = self._found[child]
            found.setdefault(parents, max(own, _FORBIDDING / 1e3))
            gaining = np.flatnonzero(scores > max(own, found[self._links.required[child]]) + _LEAST_GAIN)
            best = gaining[np.argsort(-scores[gaining])[:_MOST_ADDED]].tolist()
            larger = [tuple(sorted((*parents, added))) for added in best]
            found.update(zip(larger, scores[best].tolist(), strict=True))
            self._extensions[child, parents] = larger
        return self._extensions[child, parents]
