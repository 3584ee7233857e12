"""A model read for learning: all the numbers in it that data can update."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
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
from bnlang.model.network import Network

Fits = Sequence[Any]
"""A fit for each of the parameters, in their order."""


class Unknowns:
    """`network` is the model as its text reads with the open domains settled."""

    @collector_paused()
    def __init__(
        self, network: Network, estimate: str = "posterior", refit: bool = False, open_states: OpenStates | None = None
    ) -> None:
        self.source = network.source or Source("<model>", "".join(write(network, wildcards=False)))
        self.marks = Marks(refit)
        self.network = read(self.source, open_states, self.marks)
        found = (self._parameters(site, estimate) for site in self.marks.sites.values())
        self.parameters = [parameters for parameters in found if not parameters.is_empty]
        bare = Network(self.network.variables.values(), self.network.nodes.values())
        self._bare = bare if self.network.observed or self.network.decisions else self.network

    def _parameters(self, site: Site, estimate: str) -> Parameters[Any, Any]:
        domain = self.network.variables[site.nodes[0].name].domain
        return (
            Normals(site, estimate, self.marks) if domain.is_real else DirichletRows(site, estimate, self.marks, domain)
        )

    @collector_paused()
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
