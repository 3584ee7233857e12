"""`sample`: rows drawn from a network, or from its posterior given evidence."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from bnlang.base.collector import collector_paused
from bnlang.base.cores import cores
from bnlang.base.errors import Notice, fault
from bnlang.base.files import PathLike
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.data.writing import frame_of, write_rows
from bnlang.inference.engine import engine_of
from bnlang.inference.findings import Findings, Given
from bnlang.inference.gaussian.measured import Measured
from bnlang.inference.gibbs.settings import DEFAULTS, Settings
from bnlang.inference.methods import DEFAULT_MEMORY, explaining_failure
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import TooLarge
from bnlang.inference.sampling.forward import draw_forward, parents_first
from bnlang.inference.sampling.reals import draw_reals
from bnlang.inference.tailored import tailor
from bnlang.model.arrays import Ints
from bnlang.model.network import Network

if TYPE_CHECKING:
    import polars

_CELLS_IN_A_CHUNK = 4_000_000
_MOST_ROWS_IN_A_CHUNK = 65_536

Draw = Callable[[int, np.random.Generator], dict[int, Ints]]


def sample(
    network: Network,
    n: int,
    output: PathLike | None = None,
    given: Given | None = None,
    do: Given | None = None,
    seed: int | None = None,
    memory: str | int = DEFAULT_MEMORY,
    tolerance: float = DEFAULTS.tolerance,
    time: float = DEFAULTS.time,
    chains: int = DEFAULTS.chains,
) -> polars.DataFrame | None:
    """`n` rows as a Polars frame; or, with `output`, streamed to that file. `-` is standard output."""
    import polars

    if not isinstance(n, Integral) or n < 0:
        raise fault(f"the number of rows must be a whole number from 0 up, not {n!r}")
    settings, limit = Settings(tolerance, time, chains, seed).checked(), parse_size(memory)
    engine = engine_of(network)
    model, findings = engine.model, engine.findings.read(given, do)
    with explaining_failure(model, findings, "auto", limit):
        draw = _draw_above_evidence(model, findings, limit, settings)
    frames = _frames(network, findings, draw, int(n), seed)
    if output is None:
        return polars.concat(frames, rechunk=False)
    write_rows(frames, None if output == "-" else output)
    return None


def _draw_above_evidence(model: Numbered, findings: Findings, memory: int, settings: Settings) -> Draw:
    try:
        plan = tailor(model, findings, [], memory)
    except TooLarge:
        from bnlang.inference.gibbs.sampler import Sampler

        sampler = Sampler(model, findings, [(v,) for v in findings.relevant(model, [])], memory, settings)
        sampler.converge(plan_fits=False)
        text = "the exact plan does not fit, so these rows come from Gibbs chains, thinned to be nearly independent"
        warnings.warn(text, Notice, stacklevel=3)
        return lambda count, _: sampler.draws(count)
    findings.whole_log_evidence(plan.run.log_total)  # Bad evidence must fail now, before any file is opened.
    return plan.draw


def _frames(
    network: Network, findings: Findings, draw: Draw, total: int, seed: int | None
) -> Iterator[polars.DataFrame]:
    """Each chunk has a generator of its own, so the rows do not depend on the number of threads."""
    model, measured = network.derived(Numbered), findings.measured or Measured(network, {})
    above = {*findings.relevant(model, []), *findings.forced}
    order = parents_first(model, set(range(len(model.sizes))) - above)
    stride = int(np.clip(_CELLS_IN_A_CHUNK // max(1, len(network.variables)), 256, _MOST_ROWS_IN_A_CHUNK))
    seeds = np.random.SeedSequence(seed)

    @collector_paused()
    def completed(states: dict[int, Ints], count: int, rng: np.random.Generator) -> polars.DataFrame:
        draw_forward(model, order, states, count, rng)
        drawn = ((name, states[number]) for name, number in model.number.items())
        columns = {name: own if own.ndim else np.broadcast_to(own, count) for name, own in drawn}
        return frame_of(network.variables.values(), columns, draw_reals(measured, columns, count, rng))

    ahead: deque[Future[polars.DataFrame]] = deque()
    with ThreadPoolExecutor(cores()) as pool, task("Drawing rows", total) as progress:
        for start in range(0, max(total, 1), stride):
            count, rng = min(stride, total - start), np.random.Generator(np.random.SFC64(seeds.spawn(1)[0]))
            ahead.append(pool.submit(completed, draw(count, rng), count, rng))
            if len(ahead) > cores():
                yield ahead.popleft().result()
            progress.update(start)
        while ahead:
            yield ahead.popleft().result()
