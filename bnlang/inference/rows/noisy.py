"""A noisy-OR or noisy-MAX as plain tables, and the expected levels that its causes drew, from those tables' counts."""

import math
from typing import NamedTuple

import numpy as np

from bnlang.model.arrays import Floats
from bnlang.model.factor import Factor, FactorSpace, Highest, higher_level

_MOST_ENTRIES = 1 << 13
_SMALLEST_SAFE = 1e-280
_HEADROOM = 2.0**-128


class Drawn(NamedTuple):
    """Expected counts: of the leak's level, and of [parent's state, level drawn] for each parent of the `Highest`."""

    leak: Floats
    effects: list[Floats]

    def __add__(self, other: "Drawn") -> "Drawn":  # type: ignore[override]
        return Drawn(self.leak + other.leak, [a + b for a, b in zip(self.effects, other.effects, strict=True)])


class Gate:
    """A small gate is one table, so that an observed child is just looked up. A larger one is a chain of tables.

    The chain starts at a helper that holds the leak's level, and each link adds one parent.
    """

    def __init__(self, highest: Highest, order: list[int], space: FactorSpace) -> None:
        self._highest = highest
        levels = len(highest.leak)
        if _fits_one_table(highest):
            self._links = [highest]
        else:
            certain, same = np.eye(levels), np.arange(levels)
            self._links = [Highest(space.helper(levels), same, highest.leak, {})]
            for parent in order:
                effects = {self._links[-1].child: certain, parent: highest.effects[parent]}
                if parent == order[-1]:
                    self._links.append(Highest(highest.child, highest.level_of_state, certain[0], effects))
                else:
                    self._links.append(Highest(space.helper(levels), same, certain[0], effects))
        self.factors = [
            Factor((*link.effects, link.child), _running_highest(link)[-1][..., link.level_of_state])
            for link in self._links
        ]

    def drawn(self, counts: list[Floats]) -> Drawn:
        parts = [_drawn(link, table) for link, table in zip(self._links, counts, strict=True)]
        effects = {
            parent: effect
            for link, part in zip(self._links, parts, strict=True)
            for parent, effect in zip(link.effects, part.effects, strict=True)
        }
        return Drawn(parts[0].leak, [effects[parent] for parent in self._highest.effects])


def _fits_one_table(highest: Highest) -> bool:
    if len(highest.effects) > 20 or math.prod(map(len, highest.effects.values())) * len(highest.leak) > _MOST_ENTRIES:
        return False
    support = Highest(*highest[:2], np.sign(highest.leak), {p: np.sign(e) for p, e in highest.effects.items()})
    return bool(_running_highest(highest)[-1][_running_highest(support)[-1] > 0].min() > _SMALLEST_SAFE)


def _running_highest(gate: Highest) -> list[Floats]:
    """The distribution of the highest level among the leak and the first k parents, with an axis for each of those."""
    running = [gate.leak]
    for effect in gate.effects.values():
        running.append(higher_level(running[-1][..., None, :], effect))
    return running


def _drawn(gate: Highest, counts: Floats) -> Drawn:
    """Peels off the parents from the last: each count of a highest level is split by how that level came about."""
    *running, after = _running_highest(gate)
    counts = counts[..., np.argsort(gate.level_of_state)]
    effects = []
    for before, effect in zip(running[::-1], list(gate.effects.values())[::-1], strict=True):
        # Scaled so that the ratio cannot overflow where a level is all but impossible.
        ratio = np.divide(counts * _HEADROOM, after, out=np.zeros(after.shape), where=after > 0)
        own = _shares(ratio, effect, before[..., None, :]) / _HEADROOM
        counts = _shares(ratio, before[..., None, :], effect).sum(axis=-2) / _HEADROOM
        effects.append(own.reshape(-1, *effect.shape).sum(axis=0))
        after = before
    return Drawn(counts, effects[::-1])


def _shares(ratio: Floats, own: Floats, other: Floats) -> Floats:
    """For each level l of one draw: the sum over the other's level m of own[l] * other[m] * ratio[max(l, m)]."""
    shares = ratio * np.cumsum(other, axis=-1)
    shares[..., :-1] += np.cumsum((ratio * other)[..., :0:-1], axis=-1)[..., ::-1]
    return np.asarray(own * shares)
