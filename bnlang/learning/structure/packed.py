"""Candidate parent sets as arrays, for the kernels that search over orders."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnlang.learning.structure.cells import Parents
from bnlang.model.arrays import Floats, Ints

NOBODY = -1


class Packed(NamedTuple):
    """The sets are numbered by child and then from best to worst. Each child has the empty set, which suits any order.

    Child v has the sets from `first_set[v]`. A row of `members` is a set, filled out with NOBODY. `holders` lists the
    sets that hold each variable, in a run for each child: variable v has the runs from `first_run[v]`, and run r has
    the holders from `first_holder[r]`.
    """

    child: Ints
    score: Floats
    members: Ints
    first_set: Ints
    first_run: Ints
    first_holder: Ints
    holders: Ints


_NONE = np.empty(0, np.intp)
NO_SETS = Packed(_NONE, np.empty(0), np.empty((0, 1), np.intp), _NONE, _NONE, _NONE, _NONE)


def with_sets(old: Packed, families: Sequence[tuple[int, Parents]], scores: Sequence[float]) -> Packed:
    """The old sets and these, numbered afresh."""
    children, sets = zip(*families, strict=True)
    count, old_width = old.members.shape
    width = max(old_width, *map(len, sets))
    members = np.full((count + len(sets), width), NOBODY, np.intp)
    members[:count, :old_width] = old.members
    members[count:] = [parents + (NOBODY,) * (width - len(parents)) for parents in sets]
    child, score = np.append(old.child, children), np.append(old.score, scores)
    ranked = np.lexsort((-score, child))
    return _indexed(child[ranked], score[ranked], members[ranked])


def _indexed(child: Ints, score: Floats, members: Ints) -> Packed:
    variables, is_member = np.arange(child[-1] + 2), members != NOBODY
    by_member = np.argsort(members[is_member], kind="stable")
    held, holders = members[is_member][by_member], is_member.nonzero()[0][by_member]
    starts = np.flatnonzero(np.diff(held * len(variables) + child[holders], prepend=-1))
    first_set, first_run = np.searchsorted(child, variables), np.searchsorted(held[starts], variables)
    return Packed(child, score, members, first_set, first_run, np.append(starts, len(holders)), holders)


def parents_in(sets: Packed, numbers: Ints) -> list[Parents]:
    return [tuple(member for member in row if member != NOBODY) for row in sets.members[numbers].tolist()]
