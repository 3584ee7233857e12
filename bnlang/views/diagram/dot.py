"""A scene as DOT. Nodes are `v0`, `v1`... in declared order and links `v0-v1`, so no name is ever an identifier."""

from itertools import pairwise

import graphviz

from bnlang.views.diagram import markup
from bnlang.views.diagram.cards import MOST_ROWS, bars_card, decision_card, palette_of, plain_card
from bnlang.views.diagram.markup import FONT, LINE, MUTED, cell, table, tooltip, words
from bnlang.views.diagram.placement import place
from bnlang.views.diagram.scene import Scene, Weight, gate, is_correlated, is_determined, spelt_weight, weights_into
from bnlang.views.wording import assignments, evidence_caption, from_log

_GRAPH = {"fontname": FONT, "pad": "0.2", "labelloc": "t", "labeljust": "l", "outputorder": "edgesfirst"}
_NODE = {"fontname": FONT, "shape": "box", "width": "0.4", "height": "0.3"}
_EDGE = {"fontname": FONT, "arrowsize": "0.7", "penwidth": "1.1", "color": LINE}
_CORRELATION = {"style": "dashed", "dir": "both", "minlen": "0"}
_LIGHT_EDGE = {"arrowsize": "0.5", "penwidth": "0.6", "color": f"{LINE}a0"}


def dot_source(scene: Scene) -> str:
    network = scene.network
    placement = place(network, *_largest_node(scene))
    spacing = {"nodesep": "0.18" if scene.answer is None else "0.3"}
    graph = graphviz.Digraph(
        "network",
        graph_attr=_GRAPH | spacing | placement.attributes | _caption(scene),
        node_attr=_NODE | {"margin": "0.1,0.06"},
        edge_attr=_EDGE | (_LIGHT_EDGE if placement.is_crowded else {}),
    )
    id_of = {name: f"v{index}" for index, name in enumerate(network.variables)}
    for name, identifier in id_of.items():
        graph.node(identifier, id=identifier, pos=placement.positions.get(name), **_node(scene, name, identifier))
    weights_of = {name: weights_into(network, name) for name in id_of}
    write_weights = placement.has_room_for(sum(map(len, weights_of.values())))
    for name, node in network.nodes.items():
        for parent in node.parents:
            look = _edge(scene, parent, name, weights_of[name].get(parent, []), write_weights)
            graph.edge(id_of[parent], id_of[name], id=f"{id_of[parent]}-{id_of[name]}", **look)
        if is_correlated(node) and name == node.group[0]:
            for first, second in pairwise(node.group):
                graph.edge(id_of[first], id_of[second], tooltip=tooltip("jointly normal"), **_CORRELATION)
    _add_decisions(graph, scene, id_of, is_placed=bool(placement.positions))
    return str(graph.source)


def _add_decisions(graph: graphviz.Digraph, scene: Scene, id_of: dict[str, str], is_placed: bool) -> None:
    """Each is `d0`, `d1`..., with a link from what its loss depends on. Where places are fixed, they go on top."""
    look = {"style": "filled", "color": markup.DECISION.border, "fillcolor": markup.DECISION.fill}
    for number, (name, decision) in enumerate(scene.network.decisions.items()):
        own, place = f"d{number}", f"{250 * number},300" if is_placed else None
        title = tooltip(name + f": {decision.description}" * bool(decision.description) + " (decision)")
        graph.node(own, f"<{decision_card(scene, name)}>", id=own, pos=place, tooltip=title, **look)
        for parent in decision.parents:
            title = tooltip(f"the loss of {name} depends on {parent}")
            graph.edge(id_of[parent], own, id=f"{id_of[parent]}-{own}", tooltip=title, color=markup.DECISION.border)


def _largest_node(scene: Scene) -> tuple[float, float]:
    """A guess, in points, from the longest name and the most states."""
    variables = scene.network.variables.values()
    letters = max((len(variable.name) for variable in variables), default=0)
    width, height = 20 + 7 * min(letters, 30), 10 + 16 * min(4, 1 + letters // 30)
    if scene.answer is None:
        return width, height + 14 * bool(scene.given or scene.do)
    state_letters = max((len(state) for variable in variables for state in variable.states[:MOST_ROWS]), default=0)
    rows = max((min(len(variable.states), MOST_ROWS) for variable in variables), default=0)
    return max(width, 135 + 6 * min(state_letters, 30)), height + 18 * rows + 10


def _caption(scene: Scene) -> dict[str, str]:
    """The title, and then what was assumed, in the colours of the nodes concerned."""
    title = scene.network.title
    lines = [words(title, 16, bold=True, wrap=60)] if title else []
    if scene.do:
        lines.append(words(f"Do {assignments(scene.do, 4)}", 11, markup.SET.accent, wrap=80))
    if scene.given:
        lines.append(words(f"Given {assignments(scene.given, 4)}", 11, markup.OBSERVED.accent, wrap=80))
    if scene.given and scene.answer is not None and scene.answer.log_evidence is not None:
        lines.append(words(f"{evidence_caption(scene.given)}: {from_log(scene.answer.log_evidence)}", 11, MUTED))
    rows = [cell(line, align="left", balign="left") for line in lines]
    label = {"label": f"<{table(*rows, cell(height=8), cellpadding=1)}>"} if rows else {}
    return label | {"tooltip": tooltip(title or "Bayesian network")}


def _node(scene: Scene, name: str, identifier: str) -> dict[str, str]:
    palette, node = palette_of(scene, name), scene.network.nodes[name]
    determined = is_determined(node) and name not in scene.do
    kind = "determined by its parents" if determined else gate(node)
    description = scene.network.variables[name].description
    card = plain_card(scene, name, palette) if scene.answer is None else bars_card(scene, name, identifier, palette)
    return {
        "label": f"<{card}>",
        "tooltip": tooltip(name + f": {description}" * bool(description) + f" ({kind})" * bool(kind)),
        "color": palette.border,
        "fillcolor": palette.fill,
        "penwidth": "1" if scene.value(name) is None else "1.8",
        "style": "filled" if determined else "rounded,filled",
    }


def _edge(scene: Scene, parent: str, child: str, weights: list[Weight], write_weights: bool) -> dict[str, str]:
    link = f"{parent} → {child}"
    if child in scene.do:
        return {"tooltip": tooltip(f"{link} (cut by the intervention)"), "style": "dashed", "color": markup.FAINT}
    if not weights:
        return {"tooltip": tooltip(link)}
    lines = [f"{when}: " * bool(when) + spelt_weight(chance) for when, chance in weights]
    look = {
        "tooltip": tooltip(f"{link} ({'; '.join(lines)})"),
        "penwidth": f"{0.5 + 2.2 * max(weight.chance for weight in weights):.2f}",
    }
    if write_weights:
        shown = lines if len(lines) <= MOST_ROWS else [*lines[: MOST_ROWS - 1], "…"]
        rows = [cell(width=5) + cell(words(line, 10), align="left") + cell(width=5) for line in shown]
        look["label"] = f"<{table(*rows)}>"
    return look
