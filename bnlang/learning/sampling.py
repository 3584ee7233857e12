"""The E-step by Gibbs sampling: each row has a chain over its unknown cells, which goes on from pass to pass."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from bnlang.data.rows import MISSING, Rows, States
from bnlang.inference.gibbs.completion import complete
from bnlang.learning.batches import Batch
from bnlang.learning.steps import Count, Steps
from bnlang.learning.unknowns import Fits
from bnlang.model.arrays import Ints

SWEEPS = 2
_SWEEPS_WHEN_NEW = 20
_SHARE_FOR_CHAINS = 8
_TEST_ROWS, _TEST_SHARE, _TEST_DRAWS = 2000, 0.2, 40

_Chains = TypeVar("_Chains")


class Sampler(ABC, Generic[_Chains]):
    """Chains are kept for the first chunks of rows, as far as memory allows. The others start anew in each pass."""

    def __init__(self, steps: Steps, rng: np.random.Generator) -> None:
        self._steps, self._rng = steps, rng
        self._kept: dict[int, _Chains] = {}
        self._room = steps.memory // _SHARE_FOR_CHAINS

    @abstractmethod
    def count(self, fits: Fits) -> Count:
        """Of one draw for each row. The log-likelihood is NaN."""

    @abstractmethod
    def _can_draw(self) -> list[str]:
        """The observed variables that could be filled in if they were blank."""

    @abstractmethod
    def _draws(self, fits: Fits, rows: Rows) -> Iterator[Mapping[str, States]]:
        """The rows' states, filled in again and again by new chains."""

    def _keep(self, chunk: int, chains: _Chains, size: int) -> None:
        if size <= self._room or not self._kept:
            self._kept[chunk] = chains
            self._room -= size

    def predictive_score(self, fits: Fits) -> float:
        """Stands in for the likelihood in comparing fits: how well they foretell some cells from the rest of the row.

        This is Brier's score, negated. Every call covers the same cells.
        """
        choice = np.random.default_rng(0)
        score = 0.0
        for rows in self._steps.survey.some_rows(_TEST_ROWS, choice):
            covered = {
                name: (rows.states[name] != MISSING) & (choice.random(rows.count) < _TEST_SHARE)
                for name in self._can_draw()
                if name in rows.states
            }
            blanked = {name: np.where(mask, MISSING, rows.states[name]) for name, mask in covered.items()}
            draws = list(itertools.islice(self._draws(fits, replace(rows, states=rows.states | blanked)), _TEST_DRAWS))
            for name, mask in covered.items():
                score -= _brier(np.array([draw[name][mask] for draw in draws]), rows.states[name][mask])
        return score


def _brier(draws: States, truth: States) -> float:
    """The squared error of the shares of each state among [draw, cell], summed over cells."""
    states = np.union1d(draws, truth)
    return sum(float(np.sum(((draws == state).mean(axis=0) - (truth == state)) ** 2)) for state in states)


class RowSampler(Sampler[Ints]):
    """For any network: rows are completed by blocked Gibbs moves, and then counted."""

    def count(self, fits: Fits) -> Count:
        steps, chunks = self._steps, itertools.count()
        network = steps.unknowns.network_with(steps.parameters, fits)

        def completed(rows: Rows) -> Rows:
            kept = self._kept.get(chunk := next(chunks))
            sweeps = _SWEEPS_WHEN_NEW if kept is None else SWEEPS
            filled, chains = complete(network, rows, kept, sweeps, self._rng, steps.memory)
            if kept is None:
                self._keep(chunk, chains, chains.nbytes)
            else:
                self._kept[chunk] = chains
            return filled

        batches = (Batch(batch.unmerged()) for batch in steps.survey.batches())
        return steps.count(fits, batches, completed)._replace(log_likelihood=math.nan)

    def _can_draw(self) -> list[str]:
        network = self._steps.unknowns.network
        reals = [node for name, node in network.nodes.items() if network.variables[name].domain.is_real]
        above_reals = {parent for node in reals for parent in node.parents}
        return [name for name in self._steps.survey.seen if name not in above_reals]

    def _draws(self, fits: Fits, rows: Rows) -> Iterator[Mapping[str, States]]:
        network, chains = self._steps.unknowns.network_with(self._steps.parameters, fits), None
        while True:
            filled, chains = complete(network, rows, chains, 1, self._rng, self._steps.memory)
            yield filled.states
