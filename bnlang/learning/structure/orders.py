"""Annealing over orders of the variables. In an order, each takes its best candidate set of earlier parents.

An order gives each variable a place between 0 and 1. A move draws one variable's place afresh, with density
exp(score / temperature). The score changes only at a few steps, where it passes a would-be parent or child.
"""

from typing import NamedTuple

import numpy as np

from bnlang.base.compiling import inlined, kernel
from bnlang.learning.structure.packed import NOBODY, Packed
from bnlang.model.arrays import Floats, Ints

_NEGLIGIBLE_EXPONENT = -30


class _Steps(NamedTuple):
    """Where the score changes as the moved variable goes from 0 to 1, in rising order, and by how much."""

    place: Floats
    change: Floats


class _Choices(NamedTuple):
    """The children that would take the moved variable as a parent, and their sets when it is before and after them."""

    child: Ints
    before: Ints
    after: Ints


@kernel
def anneal(sets: Packed, places: Floats, chosen: Ints, movers: Ints, temperatures: Floats, chances: Floats) -> None:
    """Move each mover once at each temperature. `chosen` starts as the `best_sets` for `places`, and is kept so."""
    count = len(places)
    steps = _Steps(np.empty(2 * count + 1), np.empty(2 * count + 1))
    choices = _Choices(np.empty(count, np.intp), np.empty(count, np.intp), np.empty(count, np.intp))
    for sweep, temperature in enumerate(temperatures):
        for turn, moved in enumerate(movers):
            children = _find_choices(sets, places, chosen, moved, choices)
            length = _own_steps(sets, places, moved, steps)
            for at in range(children):
                loss = sets.score[choices.after[at]] - sets.score[choices.before[at]]
                length = _insert(steps, length, places[choices.child[at]], loss)
            places[moved] = place = _draw(steps, length, temperature, chances[sweep, turn])
            for at in range(children):
                child = choices.child[at]
                chosen[child] = choices.before[at] if place < places[child] else choices.after[at]
            chosen[moved] = _best_set(sets, places, sets.first_set[moved], place, NOBODY)


@kernel
def best_sets(sets: Packed, places: Floats) -> Ints:
    """Each variable's best set of parents that come before it."""
    chosen = np.empty(len(places), np.intp)
    for variable, place in enumerate(places):
        chosen[variable] = _best_set(sets, places, sets.first_set[variable], place, NOBODY)
    return chosen


@inlined
def _latest(sets: Packed, places: Floats, candidate: int, ignored: int) -> float:
    """The place of the set's last member, or -1 if it has none."""
    latest = -1.0
    for at in range(sets.members.shape[1]):
        member = sets.members[np.uintp(candidate), at]
        if member == NOBODY:
            break
        if member != ignored:
            latest = max(latest, places[np.uintp(member)])
    return latest


@inlined
def _holds(sets: Packed, candidate: int, variable: int) -> bool:
    is_held = False
    for at in range(sets.members.shape[1]):
        is_held |= sets.members[np.uintp(candidate), at] == variable
    return is_held


@inlined
def _best_set(sets: Packed, places: Floats, candidate: int, limit: float, barred: int) -> int:
    """The first from `candidate` on whose members all come before `limit`, and which does not hold `barred`."""
    while _latest(sets, places, candidate, NOBODY) >= limit or (barred != NOBODY and _holds(sets, candidate, barred)):
        candidate += 1
    return candidate


@inlined
def _find_choices(sets: Packed, places: Floats, chosen: Ints, moved: int, choices: _Choices) -> int:
    """Returns how many there are."""
    count = 0
    for run in range(sets.first_run[moved], sets.first_run[moved + 1]):
        child = sets.child[sets.holders[sets.first_holder[run]]]
        before = after = chosen[child]
        if places[moved] >= places[child]:
            for at in range(sets.first_holder[run], sets.first_holder[run + 1]):
                if sets.holders[at] > after or _latest(sets, places, sets.holders[at], moved) < places[child]:
                    before = min(after, sets.holders[at])
                    break
        elif _holds(sets, before, moved):
            after = _best_set(sets, places, before + 1, places[child], moved)
        if before != after:
            choices.child[count], choices.before[count], choices.after[count] = child, before, after
            count += 1
    return count


@inlined
def _own_steps(sets: Packed, places: Floats, moved: int, steps: _Steps) -> int:
    """Start the steps with those where the moved variable can take a better set. Returns how many there are."""
    better = sets.first_set[moved]
    needed, length = _latest(sets, places, better, NOBODY), 0
    while needed >= 0:
        worse = _best_set(sets, places, better + 1, needed, NOBODY)
        length = _insert(steps, length, needed, sets.score[better] - sets.score[worse])
        better, needed = worse, _latest(sets, places, worse, NOBODY)
    return length


@inlined
def _insert(steps: _Steps, length: int, place: float, change: float) -> int:
    at = length
    while at and steps.place[at - 1] > place:
        steps.place[at], steps.change[at] = steps.place[at - 1], steps.change[at - 1]
        at -= 1
    steps.place[at], steps.change[at] = place, change
    return length + 1


@inlined
def _draw(steps: _Steps, length: int, temperature: float, chance: float) -> float:
    """A place, with density exp(score / temperature). Each change is overwritten by the mass of its stretch."""
    steps.place[length], steps.change[length] = 1.0, 0.0
    score, top, start = 0.0, -np.inf, 0.0
    for at in range(length + 1):
        if steps.place[at] > start:
            top = max(top, score)
        score, start = score + steps.change[at], steps.place[at]
    score = total = start = 0.0
    for at in range(length + 1):
        width, exponent = steps.place[at] - start, (score - top) / temperature
        mass = width * np.exp(exponent) if width > 0 and exponent > _NEGLIGIBLE_EXPONENT else 0.0
        score, total, start = score + steps.change[at], total + mass, steps.place[at]
        steps.change[at] = mass
    left, start = chance * total, 0.0
    for at in range(length + 1):
        if left < steps.change[at]:
            return float(start + (steps.place[at] - start) * left / steps.change[at])
        left, start = left - steps.change[at], steps.place[at]
    return start
