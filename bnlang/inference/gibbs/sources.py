"""The ways to draw the evidence's ancestors, from the cheapest to the strongest."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from bnlang.base.progress import task
from bnlang.inference.outcome import TooLarge
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.tailored import Tailored
from bnlang.model.arrays import Floats, Ints
from bnlang.model.factor import Link

if TYPE_CHECKING:
    from bnlang.inference.gibbs.block import Block
    from bnlang.inference.gibbs.chains import Chains
    from bnlang.inference.gibbs.starts import Starts

# A block's limit in products, and the nanoseconds of sweeps that it gets before a stronger way is tried.
_TIES_ONLY = (20_000, 4e8)
_ALL_IN_BLOCKS = ((10_000, 3e9), (150_000, math.inf))
_BYTES_PER_PRODUCT = 32


class OneBlock:
    """Everything in one block that fits in memory. Its draws are independent, and its marginals are exact."""

    entries = 0
    seconds_compiling = 0.0

    def __init__(self, plan: Tailored, chains: int, seed: np.random.SeedSequence) -> None:
        self.plan = plan
        self.beliefs = plan.beliefs()
        self.work = 50.0 * (1 + len(plan.plan.steps))
        self._generators = [np.random.default_rng(child) for child in seed.spawn(chains)]

    def run(self, chain: int, sweeps: int, recorded: Sequence[int]) -> tuple[Floats, dict[int, Ints]]:
        drawn = self.plan.draw(sweeps, self._generators[chain]) if recorded else {}
        return np.zeros((2, 0)), {variable: drawn[variable] for variable in recorded}


Source: TypeAlias = "Chains | OneBlock"


class Sources:
    """Yields each way with its allowance of work. Chains go on from where the last way left them."""

    def __init__(
        self,
        reduced: Reduced,
        wanted: Sequence[int],
        memory: int,
        chains: int,
        seed: np.random.SeedSequence,
        keep_time: Callable[[], None],
    ) -> None:
        self._reduced = reduced
        self._wanted = wanted
        self._memory = memory
        self._chains = chains
        self._seed = seed
        self._keep_time = keep_time
        self._starts: Starts | None = None

    @property
    def starts(self) -> Starts:
        from bnlang.inference.gibbs.starts import Starts

        if self._starts is None:
            with task("Finding states that fit the evidence"):
                self._starts = Starts(self._reduced, self._keep_time)
        return self._starts

    def each(self, plan_fits: bool | None) -> Iterator[tuple[Source, float]]:
        """`plan_fits` says whether one exact plan holds the evidence, where the caller has found that out."""
        untried = plan_fits is None
        has_large_link = any(isinstance(factor, Link) for factor in self._reduced.factors)
        if plan_fits or (untried and (has_large_link or not self._wanted)):
            yield from self._one_block()
            untried = False

        from bnlang.inference.gibbs.blocking import Blocking
        from bnlang.inference.gibbs.field import Field

        field = Field(self._reduced, set(self._wanted), self._memory)
        blocking, most = Blocking(field), self._memory / _BYTES_PER_PRODUCT
        states: list[Ints] = []

        def chains_with(blocks: Sequence[Block]) -> Chains:
            from bnlang.inference.gibbs.chains import Chains
            from bnlang.inference.gibbs.schedule import Schedule

            rng = np.random.default_rng(self._seed.spawn(1)[0])
            starts = states or [self.starts.dispersed(field.originals, rng) for _ in range(self._chains)]
            chains = Chains(Schedule(field, blocks), self._reduced, starts, self._seed)
            states[:] = chains.states
            return chains

        budget, allowance = _TIES_ONLY
        if (blocks := blocking.ties_only(budget, most)) is not None:
            yield chains_with(blocks), allowance
        if untried:
            yield from self._one_block()
        for budget, allowance in _ALL_IN_BLOCKS:
            with task("Choosing blocks"):
                blocks = blocking.everything(min(budget, most), self._keep_time)
            yield chains_with(blocks), allowance if budget < most else math.inf

    def _one_block(self) -> Iterator[tuple[Source, float]]:
        try:
            plan = Tailored(self._reduced, [(variable,) for variable in self._wanted], self._memory)
        except TooLarge:
            return
        yield OneBlock(plan, self._chains, self._seed), math.inf
