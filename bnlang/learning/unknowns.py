"""A model read for learning: all the numbers in it that data can update."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from bnlang.base.collector import collector_paused
from bnlang.base.source import Source
from bnlang.language.declarations import OpenStates
from bnlang.language.marks import Marks, Site
from bnlang.language.reader import read
from bnlang.language.writer import write
from bnlang.learning.kinds.base import Parameters
from bnlang.learning.kinds.dirichlet import DirichletRows
from bnlang.learning.kinds.normals import Normals
from bnlang.learning.kinds.stacks import stacks_of
from bnlang.model.network import Network

Fits = Sequence[Any]
"""A fit for each of the parameters, in their order."""

Fitted = Sequence[tuple[Parameters[Any, Any], Any]]
"""Parameters, each with its fit."""


class Unknowns:
    """`network` is the model as its text reads with the open domains settled."""

    @collector_paused()
    def __init__(
        self, network: Network, estimate: str = "posterior", refit: bool = False, open_states: OpenStates | None = None
    ) -> None:
        self.source = network.source or Source("<model>", "".join(write(network, wildcards=False)))
        self.marks = Marks(refit)
        self.network = read(self.source, open_states, self.marks)
        found = (self._parameters(sites, estimate) for sites in stacks_of(self.marks))
        self.parameters = [parameters for parameters in found if not parameters.is_empty]
        self._bare = self.network
        if self.network.observed or self.network.decisions:
            self._bare = Network(self.network.variables.values(), self.network.nodes.values())

    def _parameters(self, sites: Sequence[Site], estimate: str) -> Parameters[Any, Any]:
        domain = self.network.variables[sites[0].nodes[0].name].domain
        if domain.is_real:
            return Normals(sites, estimate, self.marks)
        return DirichletRows(sites[0], estimate, self.marks, domain)

    def network_with(self, learned: Sequence[Parameters[Any, Any]], fits: Fits) -> Network:
        """The model with these values. Its findings belong to queries, so they are left out."""
        pairs = zip(learned, fits, strict=True)
        return self._bare.with_nodes(node for parameters, fit in pairs for node in parameters.nodes(fit))

    def ancestry(self, names: Iterable[str]) -> set[str]:
        """These variables, the rest of their groups, and their ancestors."""
        found: set[str] = set()
        pending = list(names)
        while pending:
            node = self.network.nodes[pending.pop()]
            if node.name not in found:
                found.update(node.group)
                pending += node.parents
        return found


def unknowns_of(network: Network, estimate: str, refit: bool, open_states: OpenStates) -> Unknowns:
    """A network keeps its latest reading, since folds and searches learn the same model again and again."""
    latest, key = network.derived(_no_reading), (estimate, refit, *open_states.items())
    if (found := latest.get(key)) is None:
        latest.clear()
        found = latest[key] = Unknowns(network, estimate, refit, open_states)
    return found


def _no_reading(network: Network) -> dict[Hashable, Unknowns]:
    return {}
