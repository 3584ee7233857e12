"""What the graph alone says: independence and Markov blankets."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bnlang.base.errors import fault, listing
from bnlang.model.arguments import names_in, require_network
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Network

if TYPE_CHECKING:
    import networkx

Names = str | Iterable[str]


def independent(network: Network, first: Names, second: Names, given: Names = ()) -> bool:
    """Whether the graph makes them independent, whatever its numbers, given these and the model's own findings."""
    import networkx

    require_network(network)
    one, other, known = (_names(network, names) for names in (first, second, given))
    known |= network.observed.keys()
    if one & other:
        raise fault(f"{listing(sorted(one & other))} stands on both sides of the question")
    one, other = one - known, other - known
    return not (one and other) or networkx.is_d_separator(_dependence(network), one, other, known)


def blanket(network: Network, variable: str) -> list[str]:
    """The Markov blanket: parents, children and the children's other parents. Given these, no other matters."""
    require_network(network)
    name = network.variable(variable).name
    graph = _dependence(network)
    near = set(graph.pred[name]).union(graph[name], *(graph.pred[child] for child in graph[name]))
    # An unseen cause cannot be given, so the rest of its group and their parents stand in for it.
    for member in [member for unseen in near.difference(network.variables) for member in graph[unseen]]:
        near.update([member], graph.pred[member])
    return [other for other in network.variables if other in near and other != name]


def _names(network: Network, names: Names) -> set[str]:
    return {v.name for name in names_in(names) for v in network.variables_named(name)}


def _dependence(network: Network) -> networkx.DiGraph[str]:
    """The graph, with an unseen common cause for each group of correlated normal variables."""
    correlated = [
        (f"\0{node.group[0]}", name)
        for name, node in network.nodes.items()
        if isinstance(node.distribution, Normal) and not node.distribution.is_diagonal
    ]
    if not correlated:
        return network.graph
    graph = network.graph.copy()
    graph.add_edges_from(correlated)
    return graph
