"""Keeps a row out of a variable's count when it gives neither that variable nor any descendant.

EM would fill such a blank in from the present numbers. That moves no estimate, but it slows EM down and passes for a
case seen. So the variable gets one more parent, a flag that marks those rows, and only the unflagged counts are used.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from bnlang.data.rows import MISSING, Rows
from bnlang.model.arrays import Mask
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.normal import Normal
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network, Node
from bnlang.model.variable import Domain, Variable

_FLAG = Domain(("informed", "barren"))
EVEN = Table(np.array([0.5, 0.5]))


class Flags:
    """`at_risk` are the variables that some row may say nothing about. Of these, the `counted` ones get flags."""

    def __init__(self, network: Network, at_risk: Collection[str], counted: Iterable[Node]) -> None:
        self._upwards = [network.nodes[name] for name in reversed(network.order) if name in at_risk] if at_risk else []
        # No name in a model starts with a lone surrogate.
        self.flag_of = {n.name: f"\ud800{n.name}" for n in counted if n.name in at_risk and _is_full(n.distribution)}
        self.log_chance = len(self.flag_of) * math.log(0.5)
        """What the flags add to each row's log-likelihood."""

    def added_to(self, network: Network) -> Network:
        if not self.flag_of:
            return network
        variables, nodes = list(network.variables.values()), list(network.nodes.values())
        for name, flag in self.flag_of.items():
            node = network.nodes[name]
            doubled = _doubled(node.distribution, network.parent_sizes(name))
            variables.append(Variable(flag, _FLAG))
            nodes.append(Node(flag, (), EVEN))
            nodes += [
                replace(node, name=each, parents=(flag, *node.parents), distribution=doubled) for each in node.group
            ]
        return Network(variables, nodes)

    def set_in(self, rows: Rows) -> Rows:
        if not self.flag_of:
            return rows
        informed: dict[str, Mask] = {}
        for node in self._upwards:
            own = informed[node.name] = informed.get(node.name, False) | is_given(rows, node.name)
            for other in {*node.parents, node.group[0]}:
                informed[other] = informed.get(other, False) | own
        flags = {flag: (~informed[name]).view(np.int8) for name, flag in self.flag_of.items()}
        return replace(rows, states=rows.states | flags)


def is_given(rows: Rows, name: str) -> Mask:
    if name in rows.measurements:
        return ~np.isnan(rows.measurements[name])
    return np.asarray(rows.states[name] != MISSING) if name in rows.states else np.zeros(rows.count, bool)


def _is_full(distribution: Distribution | Normal) -> bool:
    """Whether its counts come by combination of the parents, so that one more parent can split them."""
    return isinstance(distribution, Table | Normal) or (isinstance(distribution, Cases) and distribution.is_dense)


def _doubled(distribution: Distribution | Normal, sizes: tuple[int, ...]) -> Distribution | Normal:
    if not isinstance(distribution, Normal):
        return Table(np.stack([distribution.dense(sizes)] * 2))
    arrays = distribution.intercepts, distribution.slopes, distribution.covariances
    intercepts, slopes, covariances = (np.concatenate([array, array]) for array in arrays)
    return Normal((2, *distribution.parent_sizes), intercepts, slopes, covariances)
