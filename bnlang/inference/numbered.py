"""The network with numbers in place of names, as every engine sees it."""

from collections.abc import Collection, Iterable
from typing import cast

from bnlang.base.errors import fault, listing
from bnlang.model.distributions.base import Distribution
from bnlang.model.factor import AnyFactor, FactorSpace
from bnlang.model.network import Network


class Numbered:
    """The discrete variables, numbered in declared order. None has a real parent, so they form a network of their own.

    Get one with `network.derived(Numbered)`.
    """

    def __init__(self, network: Network) -> None:
        nodes = [node for node in network.nodes.values() if not network.variables[node.name].domain.is_real]
        self.names = [node.name for node in nodes]
        self.number = {name: number for number, name in enumerate(self.names)}
        self.variables = [network.variables[name] for name in self.names]
        self.sizes = [len(variable.domain) for variable in self.variables]
        self.parents = [tuple([self.number[parent] for parent in node.parents]) for node in nodes]
        self.distributions = cast(list[Distribution], [node.distribution for node in nodes])
        self.unlearned = [
            node
            for node in network.nodes.values()
            if not node.distribution.is_learned or network.variables[node.name].domain.is_open
        ]

    def require_learned(self) -> None:
        if self.unlearned:
            message = f"the numbers of {listing([node.name for node in self.unlearned], 5)} are not learned yet"
            raise fault(message, self.unlearned[0].span, "run `bnlang learn` on data, or write numbers in place of `?`")

    def ancestry(self, variables: Iterable[int], forced: Collection[int] = ()) -> list[int]:
        """The variables and their ancestors, in order. All others sum to 1, so a query can leave them out."""
        found = set(variables)
        pending = list(found)
        while pending:
            variable = pending.pop()
            if variable not in forced:
                fresh = [parent for parent in self.parents[variable] if parent not in found]
                found.update(fresh)
                pending += fresh
        return sorted(found)

    def factors(self, variables: Iterable[int], space: FactorSpace) -> list[AnyFactor]:
        return [
            factor
            for variable in variables
            for factor in self.distributions[variable].factors(variable, self.parents[variable], space)
        ]
