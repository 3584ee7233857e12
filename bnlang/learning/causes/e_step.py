"""The sampled E-step for a model whose unknown cells are all bools joined by noisy-OR."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bnlang.base.cores import cores
from bnlang.data.rows import Rows, States
from bnlang.learning.causes.circuit import Chains, Circuit
from bnlang.learning.causes.wiring import Wiring
from bnlang.learning.sampling import SWEEPS, Sampler
from bnlang.learning.steps import Count, Steps
from bnlang.learning.unknowns import Fits


class GateSampler(Sampler[Chains]):
    """The kernel counts the gates. All other variables have known parents, so they are counted exactly."""

    def __init__(self, steps: Steps, wiring: Wiring, rng: np.random.Generator) -> None:
        super().__init__(steps, rng)
        self._wiring = wiring
        self._circuit = Circuit(len(wiring.units), wiring.parents, wiring.children)

    def count(self, fits: Fits) -> Count:
        wiring, weights = self._wiring, self._wiring.weights(fits)
        firings = np.zeros((2, len(weights)))
        with ThreadPoolExecutor(cores()) as pool:
            for chunk, batch in enumerate(self._steps.survey.batches()):
                if (chains := self._kept.get(chunk)) is None:
                    rows = batch.unmerged()
                    wiring.require_possible(rows, known := wiring.known(rows))
                    chains = Chains(known)
                    chains.warm_up(self._circuit, weights, self._rng, pool.map)
                    self._keep(chunk, chains, chains.nbytes)
                firings += chains.sweep(self._circuit, weights, SWEEPS, self._rng, pool.map)
        statistics = self._steps.count_without(wiring.gates, fits)
        for at, counted in wiring.statistics(*firings).items():
            statistics[at] = statistics[at] + counted
        return Count(fits, statistics, math.nan)

    def _can_draw(self) -> list[str]:
        return [name for name in self._wiring.gates if name in self._steps.survey.observed]

    def _draws(self, fits: Fits, rows: Rows) -> Iterator[Mapping[str, States]]:
        weights, known = self._wiring.weights(fits), self._wiring.known(rows)
        others = known[:, len(self._wiring.gates) + 1 :]
        np.maximum(others, 0, out=others)  # These have no links to be drawn by.
        chains = Chains(known)
        chains.warm_up(self._circuit, weights, self._rng)
        while True:
            chains.sweep(self._circuit, weights, 1, self._rng)
            yield dict(zip(self._wiring.gates, 1 - chains.states().T[1:], strict=False))
