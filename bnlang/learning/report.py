"""What learning did, and the network that carries this account."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

from bnlang.base.source import Source
from bnlang.model.network import Network

MOST_UNREACHED_LISTED = 1000


class Report(NamedTuple):
    """`method` is "counting" or "em". `trace` is EM's objective at the start and after each iteration.

    `hidden` names the variables that no row gives, and `fixed` those with no number to learn. `unreached` describes
    the first of the table rows that no data reached, and `unreached_count` counts them all.

    `e_step` is "exact" or "gibbs". Under Gibbs the result is the mean of `averaged` iterations, and neither the
    log-likelihood nor a trace is known. `searched` names the hidden causes whose start was searched for.
    """

    method: str
    estimate: str
    rows: int
    parameters: int
    log_likelihood: float | None
    log_marginal_likelihood: float | None
    hidden: tuple[str, ...]
    fixed: tuple[str, ...]
    unreached: tuple[str, ...]
    unreached_count: int
    converged: bool = True
    iterations: int = 0
    restarts: int = 0
    seed: int | None = None
    trace: tuple[float, ...] = ()
    e_step: str | None = None
    averaged: int = 0
    searched: tuple[str, ...] = ()

    @property
    def bic(self) -> float | None:
        """On the scale of the log-likelihood, so higher is better."""
        if self.log_likelihood is None:
            return None
        return self.log_likelihood - self.parameters * math.log(self.rows) / 2

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it. JSON has no infinity, so a likelihood of 0 is None."""
        found = self._asdict() | {"bic": self.bic}
        return {key: None if value == -math.inf else value for key, value in found.items()}


class Learned(Network):
    """A network as learning left it. Its `source`, the model's text with the numbers in it, is written on demand."""

    report: Report
    _write: Callable[[], str]

    def __init__(self, network: Network, report: Report, write: Callable[[], str]) -> None:
        vars(self).update(vars(network), report=report, _write=write, _derived={})
        del vars(self)["source"]

    @cached_property
    def source(self) -> Source:  # type: ignore[override]
        return Source("<learned>", self._write())

    def __reduce__(self) -> tuple[Any, ...]:
        _, arguments = super().__reduce__()
        return Learned, (Network(*arguments), self.report, partial(str, self.source.text))
