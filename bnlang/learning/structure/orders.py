"""Annealing over orders of the variables. In an order, each takes its best candidate set of earlier parents.

A move lifts one variable out and puts it back at a place drawn with weight exp(score / temperature). The scores of all
places come from one scan of the candidates that belong to it or hold it.
"""

from typing import NamedTuple

import numpy as np

from bnlang.base.compiling import kernel
from bnlang.model.arrays import Floats, Ints


class Packed(NamedTuple):
    """Candidate sets, numbered by child and then from best to worst. The last of each child suits any order.

    Child v has the sets from `first_set[v]`, set s has the `members` from `first_member[s]`, and variable v is a
    member of the `holders` from `first_holder[v]`.
    """

    first_set: Ints
    child: Ints
    score: Floats
    first_member: Ints
    members: Ints
    first_holder: Ints
    holders: Ints


@kernel
def anneal(sets: Packed, order: Ints, movers: Ints, temperatures: Floats, chances: Floats) -> Ints:
    """Move each mover once at each temperature, changing `order`. Returns the set that each variable then has."""
    count = len(order)
    position = np.empty(count, np.intp)
    for at in range(count):
        position[order[at]] = at
    chosen = best_sets(sets, position)
    weights, crossed = np.empty(count), np.empty(count, np.intp)
    for sweep in range(len(temperatures)):
        for turn, moved in enumerate(movers):
            _score_own_places(sets, position, moved, weights)
            _add_others(sets, order, position, chosen, moved, weights, crossed)
            _move(order, position, chosen, crossed, moved, _draw(weights, temperatures[sweep], chances[sweep, turn]))
            chosen[moved] = _best_set(sets, position, moved, sets.first_set[moved], -1)
    return chosen


@kernel
def best_sets(sets: Packed, position: Ints) -> Ints:
    """Each variable's best set of parents that come before it."""
    chosen = np.empty(len(position), np.intp)
    for variable in range(len(position)):
        chosen[variable] = _best_set(sets, position, variable, sets.first_set[variable], -1)
    return chosen


@kernel
def _fits(sets: Packed, position: Ints, candidate: int, allowed: int, barred: int) -> bool:
    """Whether the set's members all come before its child, taking `allowed` to do so and `barred` not to."""
    limit = position[sets.child[candidate]]
    for at in range(sets.first_member[candidate], sets.first_member[candidate + 1]):
        member = sets.members[at]
        if member == barred or (position[member] > limit and member != allowed):
            return False
    return True


@kernel
def _best_set(sets: Packed, position: Ints, child: int, start: int, barred: int) -> int:
    last = sets.first_set[child + 1] - 1
    for candidate in range(start, last):
        if _fits(sets, position, candidate, -1, barred):
            return candidate
    return int(last)


@kernel
def _score_own_places(sets: Packed, position: Ints, moved: int, scores: Floats) -> None:
    """The moved variable's own score at each place."""
    unfilled = len(scores)
    for candidate in range(sets.first_set[moved], sets.first_set[moved + 1]):
        earliest = 0
        for at in range(sets.first_member[candidate], sets.first_member[candidate + 1]):
            place = position[sets.members[at]]
            earliest = max(earliest, place + (place < position[moved]))
        while unfilled > earliest:
            unfilled -= 1
            scores[unfilled] = sets.score[candidate]
        if not unfilled:
            return


@kernel
def _add_others(
    sets: Packed, order: Ints, position: Ints, chosen: Ints, moved: int, scores: Floats, crossed: Ints
) -> None:
    """Add what the others gain or lose at each place. `crossed` gets the set that each would have once passed."""
    here = position[moved]
    for variable in range(len(chosen)):
        crossed[variable] = chosen[variable]
    for at in range(sets.first_holder[moved], sets.first_holder[moved + 1]):
        candidate = sets.holders[at]
        child = sets.child[candidate]
        if candidate == chosen[child]:
            crossed[child] = _best_set(sets, position, child, candidate, moved)
        elif candidate < crossed[child] and position[child] < here and _fits(sets, position, candidate, moved, -1):
            crossed[child] = candidate
    for step, end in ((-1, -1), (1, len(order))):
        change = 0.0
        for place in range(here + step, end, step):
            change += sets.score[crossed[order[place]]] - sets.score[chosen[order[place]]]
            scores[place] += change


@kernel
def _draw(scores: Floats, temperature: float, chance: float) -> int:
    """A place, with weight exp(score / temperature). The scores are overwritten."""
    top, total, last, weight = scores.max(), 0.0, np.inf, 0.0
    for place in range(len(scores)):
        if scores[place] != last:  # Most places are as good as their neighbour.
            last = scores[place]
            weight = np.exp((last - top) / temperature)
        total += weight
        scores[place] = total
    for place in range(len(scores) - 1):
        if scores[place] > chance * total:
            return place
    return len(scores) - 1


@kernel
def _move(order: Ints, position: Ints, chosen: Ints, crossed: Ints, moved: int, target: int) -> None:
    step = 1 if target > position[moved] else -1
    for place in range(position[moved], target, step):
        passed = order[place + step]
        order[place], position[passed], chosen[passed] = passed, place, crossed[passed]
    order[target], position[moved] = moved, target
