"""Finds the layers in a model: hidden causes that nothing in its text tells apart."""

from collections import Counter, defaultdict
from collections.abc import Hashable

import numpy as np

from bnlang.learning.causes.wiring import TRUE, Wiring
from bnlang.learning.steps import Steps
from bnlang.model.arrays import Ints
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network


def layers_in(steps: Steps, wiring: Wiring) -> list[Ints]:
    """The units of each layer, from the data upwards. Each layer's children are observed or in an earlier layer.

    A unit on its own is a layer only above another: elsewhere it has no twin to be confused with.
    """
    network, alike = steps.unknowns.network, defaultdict(list)
    children = Counter(parent for name in steps.relevant for parent in network.nodes[name].parents)
    uses = Counter(wiring.slots.tolist())
    for number, unit in enumerate(wiring.units):
        if unit and wiring.is_hidden[number] and unit.states == TRUE and network.variables[unit.name].domain.is_bool:
            links = wiring.links_from(number)
            slots = wiring.slots[links[wiring.is_free[links]]].tolist()
            if len(links) == children[unit.name] and len(slots) > 1 and all(uses[slot] == 1 for slot in slots):
                role = _links(wiring, links, wiring.children), _origin(network, wiring, number, unit.name)
                alike[role].append(number)
    depth = {name: at for at, name in enumerate(network.order)}
    depths = [depth[unit.name] if unit else 0 for unit in wiring.units]
    layers, is_known = [], ~wiring.is_hidden
    for units in sorted(alike.values(), key=lambda units: -depths[units[0]]):
        targets = wiring.children[wiring.links_from(units[0])]
        if is_known[targets].all() and (len(units) > 1 or wiring.is_hidden[targets].any()):
            layers.append(np.array(units))
            is_known[units] = True
    return layers


def _links(wiring: Wiring, links: Ints, ends: Ints) -> Hashable:
    # As bytes, the NaN of one `?` equals that of another.
    return ends[links].tobytes(), wiring.written[links].tobytes(), wiring.worth[links].tobytes()


def _origin(network: Network, wiring: Wiring, number: int, name: str) -> Hashable:
    """What the text says about when the unit is on."""
    if name in wiring.gates:
        return _links(wiring, np.flatnonzero(wiring.children == number), wiring.parents)
    node = network.nodes[name]
    return node.parents, node.distribution.values.tobytes() if isinstance(node.distribution, Table) else None
