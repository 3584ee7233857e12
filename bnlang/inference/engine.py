"""All that one network's queries share: its numbering, the selections seen so far, and its standing plans."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from bnlang.base.collector import collector_paused
from bnlang.inference.findings import Findings, FindingsReader
from bnlang.inference.numbered import Numbered
from bnlang.inference.reuse import Reuse
from bnlang.inference.selection import Selection
from bnlang.model.arguments import require_network
from bnlang.model.network import Network

if TYPE_CHECKING:
    from bnlang.inference.sparse.standing import Standing


class Engine:
    @collector_paused()
    def __init__(self, network: Network) -> None:
        self.model = model = network.derived(Numbered)
        model.require_learned()
        self.findings = network.derived(FindingsReader)
        self.select = lru_cache(maxsize=2048)(lambda names: Selection(network, names))
        self.no_selection = Selection(network, (), empty_means_all=False)
        self._reuse = lru_cache(maxsize=4)(lambda forced: Reuse(model, forced))

    @cached_property
    def all_states(self) -> list[str]:
        return [state for variable in self.model.variables for state in variable.states]

    def standing(self, findings: Findings, memory: int, asking: Selection | None = None) -> Standing | None:
        """The compiled plan, if there is one. A query that says what it is `asking` counts toward making it."""
        if findings.measured is not None:
            return None
        reuse = self._reuse(findings.forced)
        if reuse.standing is None and asking is not None:
            reuse.note(findings, asking.variables, memory)
        standing = reuse.standing
        return standing if standing is not None and standing.bytes <= memory else None

    def prepare(self, findings: Findings, memory: int) -> None:
        """Compiles a plan now, for a caller that knows that many queries will follow."""
        if findings.measured is None:
            self._reuse(findings.forced).prepare(memory)


def engine_of(network: Network) -> Engine:
    require_network(network)
    return network.derived(Engine)
