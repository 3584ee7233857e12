"""Chooses EM's E-step: exact where its plan fits and is not too costly, and else by sampling."""

from __future__ import annotations

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from bnlang.base.errors import Notice
from bnlang.inference.outcome import TooLarge
from bnlang.learning.causes.wiring import Wiring
from bnlang.learning.climb import Climb, ExactClimb
from bnlang.learning.sampled_climb import SampledClimb
from bnlang.learning.steps import Steps
from bnlang.learning.unknowns import Fits
from bnlang.model.arrays import Ints

if TYPE_CHECKING:
    from bnlang.learning.sampling import Sampler

# An exact pass may always take this many products. Past that, it may cost some tens of sampled passes.
# The noisy-OR kernel is far quicker than the general sampler, so it takes over sooner.
_PASS_AMONG_GATES, _FOR_A_LINK = 1e7, 20
_PASS, _FOR_A_VARIABLE = 2e9, 20_000
# Past this many noisy-OR links, just laying out their tables for an exact pass outlasts a sampled one.
_MOST_LAID_OUT = 2000


class ESteps:
    """Once a plan has been refused, all further runs sample."""

    def __init__(self, steps: Steps, wiring: Wiring, layers: list[Ints]) -> None:
        self._steps, self._wiring = steps, wiring
        self._has_said_where = False
        self._is_all_gates = wiring.covers(steps)
        self._most_products = self._products_for_a_row()
        # A plan must hold a whole layer at once, or as many of its children. This spares planning what is hopeless.
        widths = [min(len(layer), len(wiring.links_from(layer[0]))) for layer in layers]
        self.is_sampled = 2 ** max(widths, default=0) > self._most_products

    def _products_for_a_row(self) -> float:
        steps, survey = self._steps, self._steps.survey
        unknown = len(steps.relevant - steps.never_blank)
        if self._is_all_gates and unknown and np.count_nonzero(self._wiring.parents) > _MOST_LAID_OUT:
            return 0
        if self._is_all_gates and unknown:
            return max(_PASS_AMONG_GATES, _FOR_A_LINK * len(self._wiring.parents) * survey.count) / survey.distinct
        if survey.measured or not unknown:  # The sampler cannot draw the parents of real variables.
            return math.inf
        return max(_PASS, _FOR_A_VARIABLE * unknown * survey.count) / survey.distinct

    def climb(self, fits: Fits, rng: np.random.Generator) -> Climb:
        if not self.is_sampled:
            try:
                return ExactClimb(self._steps, fits, self._most_products)
            except TooLarge:
                self.is_sampled = True
        if not self._steps.survey.partitions.is_local and not self._has_said_where:
            self._has_said_where = True
            text = "these rows need a sampled E-step, which runs on this machine and not on the cluster"
            warnings.warn(text, Notice, stacklevel=2)
        return SampledClimb(self._steps, fits, self._sampler(rng))

    def _sampler(self, rng: np.random.Generator) -> Sampler[Any]:
        # Both load Numba, which a small exact run never needs.
        from bnlang.learning.causes.e_step import GateSampler
        from bnlang.learning.sampling import RowSampler

        return GateSampler(self._steps, self._wiring, rng) if self._is_all_gates else RowSampler(self._steps, rng)
