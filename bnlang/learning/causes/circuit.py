"""Numbered units joined by noisy-OR links, and a Markov chain over them for each row."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from bnlang.data.rows import MISSING, States
from bnlang.inference.rows.columns import LANES
from bnlang.learning.causes import kernel
from bnlang.learning.causes.kernel import FREE, MARGIN, ON, Links
from bnlang.model.arrays import Floats, Ints

# Links times rows times sweeps in one call: some milliseconds, so that Ctrl-C is prompt and threads share the work.
_WORK_IN_A_CALL = 3e7
# New chains first move under weakened links, since strong ones would lock in whichever cause came first.
_WARMING = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
_WARMING_SWEEPS = 3

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class Firings(NamedTuple):
    """For each link: the rows in which its parent was on, and the expected number of those in which it fired."""

    trials: Floats
    fired: Floats


class Circuit:
    """Links are in the order of their `parents`. Unit 0 is always on, so its links are the leaks."""

    def __init__(self, units: int, parents: Ints, children: Ints) -> None:
        self.parents, self.children = parents, children
        self._starts = np.searchsorted(parents, np.arange(units + 1)).astype(np.uint32)
        self._ends = children.astype(np.uint32)

    def links(self, weights: Floats) -> Links:
        weights = np.clip(weights, MARGIN, 1 - MARGIN)
        return Links(self._starts, self._ends, weights, weights / (1 - weights))


class Chains:
    """`known` is [row, unit]: 1 for on, 0 for off, and `MISSING` for a cell to draw, which starts off."""

    def __init__(self, known: States) -> None:
        self._count, units = known.shape
        padded = np.zeros((self._count + -self._count % LANES, units), np.int8)
        padded[: self._count] = np.where(known == MISSING, FREE, known)
        self._cells = np.ascontiguousarray(padded.reshape(-1, LANES, units).transpose(0, 2, 1))
        self._moved = np.flatnonzero((known == MISSING).any(axis=0))

    @property
    def nbytes(self) -> int:
        return self._cells.nbytes

    def states(self) -> States:
        """[row, unit]: 1 for on and 0 for off."""
        cells = self._cells.transpose(0, 2, 1).reshape(-1, self._cells.shape[1])
        return np.asarray(cells[: self._count] & ON)

    def switch_off(self, units: Ints) -> None:
        """For units whose links are gone. They stay off and cost nothing."""
        self._cells[:, units] &= FREE
        self._moved = np.setdiff1d(self._moved, units)

    def warm_up(self, circuit: Circuit, weights: Floats, rng: np.random.Generator, mapper: Mapper = map) -> None:
        for strength in _WARMING:
            eased = np.where(circuit.parents == 0, np.maximum(weights, (1 - strength) / 5), weights * strength)
            self.sweep(circuit, eased, _WARMING_SWEEPS, rng, mapper)

    def sweep(
        self, circuit: Circuit, weights: Floats, sweeps: int, rng: np.random.Generator, mapper: Mapper = map
    ) -> Firings:
        """Move every chain, and count where they end. A `mapper` that uses threads gives the same result."""
        links = circuit.links(weights)
        slabs = max(1, int(_WORK_IN_A_CALL / (LANES * len(weights) * (sweeps + 1))))
        starts = range(0, len(self._cells), slabs)
        seeds = rng.bit_generator.random_raw(len(starts))

        def run(piece: int) -> tuple[Floats, Floats]:
            shares, ons = np.zeros(len(weights)), np.zeros(self._cells.shape[1])
            kernel.sweep(links, self._cells[starts[piece] :][:slabs], self._moved, sweeps, seeds[piece], shares, ons)
            return shares, ons

        shares, ons = np.zeros(len(weights)), np.zeros(self._cells.shape[1])
        for more_shares, more_ons in (mapper if len(starts) > 1 else map)(run, range(len(starts))):
            shares += more_shares
            ons += more_ons
        trials = ons[circuit.parents]
        return Firings(trials, np.minimum(links.weights * shares, trials))

    def log_joints(self, circuit: Circuit, weights: Floats) -> Floats:
        """For each row, the log chance of its chain's state."""
        return kernel.log_joints(circuit.links(weights), self._cells).ravel()[: self._count]
