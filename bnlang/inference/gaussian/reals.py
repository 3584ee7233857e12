"""The real variables, numbered apart from the discrete ones."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Network


class Family(NamedTuple):
    """Real variables whose noise is correlated: the `columns` of a normal. A diagonal normal has one for each member.

    `discrete` and `inputs` are its discrete and its real parents.
    """

    members: Scope
    columns: Scope
    normal: Normal
    discrete: Scope
    inputs: Scope

    def only(self, kept: Collection[int]) -> "Family":
        """The marginal of some of the members."""
        columns = {member: at for member, at in zip(self.members, self.columns, strict=True) if member in kept}
        return self._replace(members=tuple(columns), columns=tuple(columns.values()))


class Reals:
    """Get one with `network.derived(Reals)`. A normal that is not learned yet gets standard numbers to stand in."""

    def __init__(self, network: Network) -> None:
        discrete = network.derived(Numbered).number
        self.names = [name for name in network.variables if name not in discrete]
        self.number = {name: number for number, name in enumerate(self.names)}
        self.family: dict[int, Family] = {}
        for name in self.names:
            if self.number[name] not in self.family:
                node = network.nodes[name]
                assert isinstance(node.distribution, Normal)
                normal, split = _usable(node.distribution), len(node.distribution.parent_sizes)
                parents = tuple(discrete[p] for p in node.parents[:split])
                inputs = tuple(self.number[p] for p in node.parents[split:])
                members = tuple(self.number[member] for member in node.group)
                whole = Family(members, tuple(range(len(members))), normal, parents, inputs)
                for column, member in enumerate(members):
                    alone = normal.is_diagonal and len(members) > 1
                    self.family[member] = Family((member,), (column,), normal, parents, inputs) if alone else whole

    def families_above(self, variables: Iterable[int], forced: Collection[int]) -> list[Family]:
        """The families of these variables and of their ancestors, less all other members, which integrate to 1."""
        found = {variable for variable in variables if variable not in forced}
        pending = list(found)
        while pending:
            fresh = [v for v in self.family[pending.pop()].inputs if v not in found and v not in forced]
            found.update(fresh)
            pending += fresh
        families = {self.family[variable].members[0]: self.family[variable] for variable in sorted(found)}
        return [family if len(family.members) == 1 else family.only(found) for family in families.values()]


def _usable(normal: Normal) -> Normal:
    if normal.is_learned:
        return normal
    covariances = np.zeros(normal.covariances.shape) + (1 if normal.is_diagonal else np.eye(normal.members))
    return Normal(normal.parent_sizes, np.zeros(normal.intercepts.shape), np.zeros(normal.slopes.shape), covariances)
