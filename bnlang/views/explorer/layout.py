"""Where Graphviz puts the cards and links, in pixels from the top left.

Graphviz sees only numbered boxes. The page draws them itself, so that bars can move with no new layout.
"""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import graphviz

from bnlang.model.network import Network
from bnlang.views.diagram.placement import place
from bnlang.views.diagram.render import render
from bnlang.views.diagram.scene import spelt_weight, weights_into
from bnlang.views.explorer.cards import Card

_POINTS_PER_INCH = 72

Point = tuple[float, float]


class _Link(NamedTuple):
    """`weight` is that of a noisy-OR's cause."""

    parent: int
    child: int
    weight: str


def layout(network: Network, cards: Sequence[Card]) -> dict[str, Any]:
    links = list(_links(network, cards))
    drawn = _laid_out(_dot_source(network, cards, links))
    centres = {int(node["name"]): _point(node["pos"]) for node in drawn.get("objects", [])}
    left, bottom, right, top = map(float, drawn["bb"].split(","))
    return {
        "bounds": {"x": left, "y": -top, "width": right - left, "height": top - bottom},
        "cards": [_placed(card, centres[number]) for number, card in enumerate(cards)],
        "links": [_routed(links[int(edge["id"])], edge) for edge in drawn.get("edges", []) if "pos" in edge],
    }


def _links(network: Network, cards: Sequence[Card]) -> Iterator[_Link]:
    number_of = {card.name: number for number, card in enumerate(cards)}
    for child, card in enumerate(cards):
        weights = weights_into(network, card.name)
        for parent in card.parents:
            spelt = " / ".join(spelt_weight(weight.chance) for weight in weights.get(parent, []))
            yield _Link(number_of[parent], child, spelt)


def _dot_source(network: Network, cards: Sequence[Card], links: Sequence[_Link]) -> str:
    widest, tallest = max((c.width for c in cards), default=1), max((c.height for c in cards), default=1)
    placement = place(network, widest, tallest)
    # A window is smaller than a poster, so layers stand close unless their links are crowded.
    spacing = {"nodesep": "0.3"} | ({} if placement.is_crowded else {"ranksep": "0.55"})
    graph = graphviz.Digraph(
        graph_attr=placement.attributes | spacing,
        node_attr={"shape": "box", "fixedsize": "true", "label": ""},
        edge_attr={"arrowsize": "0.9"},
    )
    for number, card in enumerate(cards):
        # Where positions are given, a card that has none goes in a row above the rest.
        spare = f"{(len(cards) - 1 - number) * (widest + 40)},{tallest + 60}" if placement.positions else None
        width, height = (f"{size / _POINTS_PER_INCH:.4f}" for size in (card.width, card.height))
        graph.node(str(number), width=width, height=height, pos=placement.positions.get(card.name, spare))
    write_weights = placement.has_room_for(sum(bool(link.weight) for link in links))
    for number, link in enumerate(links):
        room = "0" * (len(link.weight) + 1) if write_weights and link.weight else None
        graph.edge(str(link.parent), str(link.child), id=str(number), label=room)
    return str(graph.source)


@lru_cache(maxsize=1)
def _laid_out(dot: str) -> Any:
    """Most edits change only numbers, and so keep the last layout."""
    return json.loads(render(dot, "json0"))


def _point(text: str) -> Point:
    x, y = text.split(",")[-2:]
    return round(float(x), 1), round(-float(y), 1)


def _placed(card: Card, centre: Point) -> dict[str, Any]:
    box = {"x": round(centre[0] - card.width / 2), "y": round(centre[1] - card.height / 2)}
    return card._asdict() | {"box": box | {"width": card.width, "height": card.height}}


def _routed(link: _Link, edge: dict[str, str]) -> dict[str, Any]:
    """A `pos` is the arrow's tip, and then the points of a cubic spline that ends at the arrow's base."""
    tip, *spline = map(_point, edge["pos"].split())
    return link._asdict() | {"spline": spline, "tip": tip, "weight_at": _point(edge["lp"]) if "lp" in edge else None}
