"""Runs chains until their estimates can be trusted, or says that they cannot."""

import math
import secrets
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bnlang.base.cores import cores
from bnlang.base.errors import listing
from bnlang.base.progress import Task, task
from bnlang.inference.findings import Findings
from bnlang.inference.gibbs.readout import Readout
from bnlang.inference.gibbs.settings import MOST_R_HAT, Diagnostics, Estimates, NotConverged, Settings
from bnlang.inference.gibbs.sources import OneBlock, Source, Sources
from bnlang.inference.gibbs.tally import Summary, Tally
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.inference.planning.reduction import Reduced
from bnlang.model.arrays import Floats, Ints

_SHORTEST_SEGMENT, _LONGEST_FIRST_SEGMENT = 32, 1024
_FIRST_SEGMENT_WORK = 2e6
# A call to a chain takes about this many nanoseconds, so that Ctrl-C and the time limit are heard.
_CALL_WORK = 3e7
_MOST_SWEEPS_IN_A_CALL = 8192
# With fewer, NumPy's cost for each call outweighs the arithmetic of drawing forward.
_DRAWS_WORTH_A_READOUT = 512


class Sampler:
    """Only the evidence's ancestors need a chain. The other variables are drawn forward from each of its states."""

    def __init__(
        self, model: Numbered, findings: Findings, scopes: Sequence[Scope], memory: int, settings: Settings
    ) -> None:
        self._settings = settings
        self._deadline = time.monotonic() + settings.time
        self._seed = secrets.randbelow(10**9) if settings.seed is None else int(settings.seed)
        self._failing: list[str] = []
        self._reason = "it had not run long enough to be judged"
        self._thinning = 1
        self._source: Source
        seeds = np.random.SeedSequence(self._seed)
        self._generators = [np.random.default_rng(child) for child in seeds.spawn(settings.chains)]
        reduced = Reduced.of(model, findings, findings.relevant(model, []))
        reduced.drop_impossible_states()
        self._known = reduced.known
        self._readout = Readout(model, findings, reduced, scopes)
        self._sources = Sources(reduced, self._readout.wanted, memory, settings.chains, seeds, self._keep_time)

    def converge(self, plan_fits: bool | None) -> Estimates:
        """Raises `NotConverged` at the time limit."""
        with ThreadPoolExecutor(cores()) as pool, task("Sampling", 1) as progress:
            for source, allowance in self._sources.each(plan_fits):
                self._source = source
                self._deadline += self._source.seconds_compiling
                summary = self._run(pool, allowance, progress)
                if summary is not None:
                    break
        assert summary is not None
        effective = float(summary.effective.min(initial=summary.samples))
        self._thinning = math.ceil(3 * summary.samples / effective)
        r_hat = float(summary.r_hat.max(initial=1))
        diagnostics = Diagnostics(r_hat, effective, summary.samples, self._settings.chains, self._seed)
        log_evidence = self._source.beliefs.log_evidence if isinstance(self._source, OneBlock) else None
        return Estimates(log_evidence, *self._readout.tables(self._source, summary), diagnostics)

    def draws(self, count: int) -> dict[int, Ints]:
        """After `converge`: the scopes' states, from all chains in turn, thinned to be nearly independent."""
        chains, wanted, thinning = self._settings.chains, self._readout.wanted, self._thinning
        parts: list[list[dict[int, Ints]]] = []
        with ThreadPoolExecutor(cores()) as pool:
            for kept in _pieces(count // chains + 1, max(1, self._sweeps_in_a_call() // thinning)):
                runs = pool.map(self._source.run, range(chains), [kept * thinning] * chains, [wanted] * chains)
                parts.append([{v: states[::thinning].copy() for v, states in drawn.items()} for _, drawn in runs])
        return {variable: np.array(state) for variable, state in self._known.items()} | {
            v: np.concatenate([np.column_stack([drawn[v] for drawn in part]).ravel() for part in parts])[:count]
            for v in wanted
        }

    def _run(self, pool: ThreadPoolExecutor, allowance: float, progress: Task) -> Summary | None:
        """None if this source is slow enough that a stronger one should take over."""
        chains, work = self._settings.chains, self._source.work
        shortest = _DRAWS_WORTH_A_READOUT if self._readout.work > work else _SHORTEST_SEGMENT
        tally = Tally(int(np.clip(_FIRST_SEGMENT_WORK / work, shortest, _LONGEST_FIRST_SEGMENT)))
        needed, probed_at = 5 * tally.length, 0
        while True:
            moments: Floats = np.zeros(())
            done = tally.sweeps
            for sweeps in _pieces(tally.length, self._sweeps_in_a_call()):
                self._keep_time()
                moments = moments + np.array(list(pool.map(self._advance, range(chains), [sweeps] * chains)))
                done += sweeps
                progress.update(min(done / needed, 0.99), progress.note)
            tally.add(moments)
            if not tally.is_ready:
                continue
            summary = tally.summary()
            shortfall = self._judge(summary, progress)
            if shortfall < 1 and tally.sweeps >= 2 * probed_at:
                probed_at = tally.sweeps
                if not self._finds_frozen(summary, tally.length):
                    return summary
            needed = int(tally.sweeps * (shortfall if shortfall >= 1 else 8))
            spent = tally.sweeps * chains * self._source.work
            if spent > allowance / 4 and needed * chains * self._source.work > 4 * allowance:
                return None

    def _advance(self, chain: int, sweeps: int) -> Floats:
        moments, drawn = self._source.run(chain, sweeps, self._readout.recorded)
        return np.hstack([moments, self._readout.moments(drawn, sweeps, self._generators[chain])])

    def _judge(self, summary: Summary, progress: Task) -> float:
        """How many times longer the run must be. Both errors squared and R-hat's excess shrink in proportion."""
        errors = np.where(self._readout.is_reported(self._source), summary.error, 0)
        shortfalls = np.maximum((errors / self._settings.tolerance) ** 2, (summary.r_hat - 1) / (MOST_R_HAT - 1))
        error, r_hat = float(errors.max(initial=0)), float(summary.r_hat.max(initial=1))
        progress.note = f"standard error {error:.2g}, R-hat {r_hat:.3f}"
        failing = np.argsort(-shortfalls)[: np.count_nonzero(shortfalls >= 1)]
        if failing.size:
            self._failing = self._readout.names(self._readout.owners(self._source)[failing].tolist())
            faults = [f"R-hat is up to {r_hat:.4g} (the limit is {MOST_R_HAT})"] if r_hat >= MOST_R_HAT else []
            if error >= self._settings.tolerance:
                faults.append(f"standard errors are up to {error:.2g} (the limit is {self._settings.tolerance:g})")
            self._reason = " and ".join(faults)
        return float(shortfalls.max(initial=0))

    def _finds_frozen(self, summary: Summary, patience: int) -> bool:
        if isinstance(self._source, OneBlock):
            return False
        visits = summary.mean[: self._source.entries] * summary.samples
        frozen = self._source.frozen(visits, patience, self._sources.starts, self._keep_time)
        if frozen:
            self._failing = self._readout.names(frozen)
            self._reason = "the chains agree only because they are frozen: some states can be neither entered nor left"
        return bool(frozen)

    def _sweeps_in_a_call(self) -> int:
        for_readout = max(_DRAWS_WORTH_A_READOUT, _CALL_WORK / (1 + self._readout.work))
        return int(np.clip(min(_CALL_WORK / self._source.work, for_readout), 1, _MOST_SWEEPS_IN_A_CALL))

    def _keep_time(self) -> None:
        if time.monotonic() > self._deadline:
            names = self._failing or self._readout.names(self._readout.asked)
            message = f"the sampler did not converge in {self._settings.time:g} s for {listing(names)}: {self._reason}"
            hint = "raise --time, --memory or --tolerance, ask about fewer variables, or soften zeros and near-zeros"
            raise NotConverged.of(names, message, hint)


def _pieces(total: int, most: int) -> Iterator[int]:
    return (min(most, total - start) for start in range(0, total, most))
