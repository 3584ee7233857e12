"""How a network is laid out: the direction, and how much effort Graphviz may spend."""

import math
from collections import Counter
from typing import NamedTuple

from bnlang.model.network import Network

# dot's time grows with the nodes plus the layers that links cross, and far faster than linearly.
_MOST_WORK_IN_FULL = 3_000
_MOST_WORK_FOR_DOT = 25_000
_LONGEST_SIDE = 400
_MOST_DARK_LINKS_PER_LAYER = 50
_MOST_WRITTEN_WEIGHTS = 80
_BEST_ASPECT = 1.6
_LOW_EFFORT = {"mclimit": "0.1", "nslimit": "0.3", "nslimit1": "1", "splines": "line"}


class Placement(NamedTuple):
    """Graph attributes and, where Graphviz is not to choose them, positions in points.

    `is_crowded` says that there are so many links that they should be straight and light.
    """

    attributes: dict[str, str]
    positions: dict[str, str]
    is_crowded: bool

    def has_room_for(self, weights: int) -> bool:
        """Whether so many weights can be written on their links."""
        return weights <= _MOST_WRITTEN_WEIGHTS and not self.positions


def place(network: Network, width: float, height: float) -> Placement:
    """`width` and `height` are the room, in points, that the largest node needs."""
    layer = _layers(network)
    depth, breadth = max(layer.values(), default=0) + 1, max(Counter(layer.values()).values(), default=1)
    work = len(layer) + sum(layer[name] - layer[p] for name, node in network.nodes.items() for p in node.parents)
    links = sum(len(node.parents) for node in network.nodes.values())
    is_crowded = links / depth > _MOST_DARK_LINKS_PER_LAYER
    if work > _MOST_WORK_FOR_DOT or max(depth, breadth) > _LONGEST_SIDE:
        positions = _folded(layer, breadth, width + 40, height + 16)
        return Placement({"layout": "nop", "splines": "line"}, positions, is_crowded)
    downward = breadth * (width + 20) / (depth * (height + 40))
    sideways = depth * (width + 50) / (breadth * (height + 20))
    # Causes above their effects is the custom, so sideways must fit a page clearly better.
    turn = abs(math.log(sideways / _BEST_ASPECT)) + 0.5 < abs(math.log(downward / _BEST_ASPECT))
    # Links between broad layers fan out widely, and merge into one stroke unless the layers stand well apart.
    gap = min(max(breadth * (height if turn else width) / 72 / 14, 0.4 + links / depth / 40, 0.45), 4)
    attributes = {
        "rankdir": "LR" if turn else "TB",
        "ranksep": f"{gap:.2f}",
        "splines": "line" if is_crowded else "true",
    }
    return Placement(attributes | (_LOW_EFFORT if work > _MOST_WORK_IN_FULL else {}), {}, is_crowded)


def _layers(network: Network) -> dict[str, int]:
    """Each variable lies below all its parents, and a root just above its first child."""
    layer: dict[str, int] = {}
    for name in network.order:
        layer[name] = max((layer[parent] + 1 for parent in network.nodes[name].parents), default=0)
    first_child: dict[str, int] = {}
    for name, node in network.nodes.items():
        for parent in node.parents:
            first_child[parent] = min(layer[name], first_child.get(parent, layer[name]))
    return {name: layer[name] if node.parents else first_child.get(name, 1) - 1 for name, node in network.nodes.items()}


def _folded(layer: dict[str, int], breadth: int, width: float, height: float) -> dict[str, str]:
    """Layers as columns that snake down a page, for networks too large for dot or too long to read in one line."""
    members: dict[int, list[str]] = {}
    for name in sorted(layer, key=layer.__getitem__):
        members.setdefault(layer[name], []).append(name)
    tallest = min(breadth, math.ceil(math.sqrt(len(layer) * width / height / _BEST_ASPECT)))
    columns = [names[start : start + tallest] for names in members.values() for start in range(0, len(names), tallest)]
    band_height = (tallest + 0.5) * height
    per_band = math.ceil(math.sqrt(len(columns) * band_height * _BEST_ASPECT / width)) + 2
    positions = {}
    for number, names in enumerate(columns):
        band, across = divmod(number, per_band)
        # Return bands are set off by a column, so that a link round the bend passes behind no node.
        x = (per_band - across if band % 2 else across) * width
        for row, name in enumerate(names):
            positions[name] = f"{x:.0f},{-(band * band_height + row * height):.0f}"
    return positions
