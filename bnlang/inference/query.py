"""`infer`: checks a query, picks the method and runs it."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from bnlang.base.errors import Error, did_you_mean, fault
from bnlang.base.sizes import parse_size, spell_size
from bnlang.inference.answer import Answer
from bnlang.inference.conflict import conflict_error
from bnlang.inference.enumeration import enumerate_beliefs
from bnlang.inference.findings import Findings, FindingsReader, Given
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Impossible, TooLarge
from bnlang.inference.reuse import Reuse
from bnlang.inference.selection import Selection
from bnlang.inference.tailored import tailor
from bnlang.model.network import Network

METHODS = ("auto", "enumerate", "exact")
DEFAULT_MEMORY = "2GB"

_MOST_ENUMERATED_VARIABLES = 24
_MOST_ENUMERATED_COMBINATIONS = 4096


def infer(
    network: Network,
    targets: str | Iterable[str] | None = None,
    given: Given | None = None,
    do: Given | None = None,
    method: str = "auto",
    memory: str | int = DEFAULT_MEMORY,
) -> Answer:
    """The posterior of each target, or of every unobserved variable."""
    try:
        engine = network.derived(_Engine)
    except AttributeError:
        raise fault("the first argument must be a network, from `bnlang.load` or `bnlang.parse`") from None
    selection = engine.select(() if targets is None else (targets,) if isinstance(targets, str) else tuple(targets))
    findings = engine.findings.read(given, do)
    limit = _bytes_of(memory)
    try:
        return engine.answer(selection, findings, method, limit)
    except Impossible:
        raise conflict_error(engine.model, findings, lambda some: engine.is_possible(some, limit)) from None
    except TooLarge as refusal:
        raise _too_large(refusal, method, limit) from None


_bytes_of = lru_cache(maxsize=16)(parse_size)


class _Engine:
    """All that one network's queries share."""

    def __init__(self, network: Network) -> None:
        self.model = model = network.derived(Numbered)
        self.findings = network.derived(FindingsReader)
        self.select = lru_cache(maxsize=2048)(lambda names: Selection(network, names))
        self._reuse = lru_cache(maxsize=4)(lambda forced: Reuse(model, forced))

    def answer(self, selection: Selection, findings: Findings, method: str, memory: int) -> Answer:
        reuse = self._reuse(findings.forced)
        if method != "auto" and method != "exact":
            return self._planned_afresh(selection, findings, method, memory)
        if reuse.standing is None:
            reuse.note(findings.relevant(self.model, [tuple(selection.variables)]), memory)
        standing = reuse.standing
        if standing is None or standing.bytes > memory:
            return self._planned_afresh(selection, findings, method, memory)
        values = np.empty(selection.entries)
        log_evidence = standing.marginals(findings, selection.array, values)
        return Answer(selection, findings, "exact", log_evidence, values.tolist())

    def is_possible(self, findings: Findings, memory: int) -> bool:
        try:
            tailor(self.model, findings, [], memory).beliefs()
        except Impossible:
            return False
        except TooLarge:
            pass
        return True

    def _planned_afresh(self, selection: Selection, findings: Findings, method: str, memory: int) -> Answer:
        if method not in METHODS:
            raise fault(f"there is no method '{method}'", hint=did_you_mean(str(method), METHODS) or ", ".join(METHODS))
        scopes = [(variable,) for variable in selection.variables]
        if method == "auto":
            method = "enumerate" if self._is_small(findings, memory) else "exact"
        if method == "enumerate":
            log_evidence, tables = enumerate_beliefs(self.model, findings, scopes, memory)
        else:
            log_evidence, tables = tailor(self.model, findings, scopes, memory).beliefs()
        values = [chance for table in tables for chance in table.tolist()]
        return Answer(selection, findings, method, log_evidence if findings.evidence else 0.0, values)

    def _is_small(self, findings: Findings, memory: int) -> bool:
        sizes = self.model.sizes
        return len(sizes) <= _MOST_ENUMERATED_VARIABLES and math.prod(
            size for variable, size in enumerate(sizes) if variable not in findings.states
        ) <= min(_MOST_ENUMERATED_COMBINATIONS, memory // 100)


def _too_large(refusal: TooLarge, method: str, memory: int) -> Error:
    needed = f"{'over ' * (refusal.is_lower_bound or refusal.needed > 1e20)}{spell_size(min(refusal.needed, 1e20))}"
    work, other = ("enumeration", "exact") if method == "enumerate" else ("the exact plan", "gibbs")
    return fault(
        f"{work} needs {needed} of memory, and the limit is {spell_size(memory)}",
        hint=f"use --method {other}, ask about fewer variables, or raise --memory",
    )
