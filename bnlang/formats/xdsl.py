"""GeNIe's XDSL: tables, deterministic nodes and noisy-MAX."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.base.files import PathLike
from bnlang.formats.builder import SAVED_EVIDENCE, Builder, Family, description_of, unsupported
from bnlang.formats.export import Export
from bnlang.formats.markup import Element, escaped, read_xml
from bnlang.language.digits import spell_rows
from bnlang.model.cycles import has_parents_first
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import Cause, Noisy, NoisyMax, NoisyOr
from bnlang.model.network import Network
from bnlang.model.rows import IMPORTED_TOLERANCE, normalised

_WORD = re.compile(r"\S+")
_IDENTIFIER = re.compile(r"[^\W\d]\w*")
_LOOK = """\
        <interior color="ffffff" />
        <outline color="404040" />
        <font color="000000" name="Arial" size="8" />
"""


def read(path: PathLike) -> Network:
    root = read_xml(path, "smile")
    if dynamic := root.optional("dynamic"):
        raise unsupported("this", "a dynamic network", dynamic.span)
    builder = Builder(root.source)
    builder.title = root.attributes.get("id", "")
    labels: dict[str, Element] = {}
    for genie in [genie for extensions in root.all("extensions") for genie in extensions.all("genie")]:
        builder.title = genie.attributes.get("name", builder.title)
        _read_extensions(builder, genie, labels)
    nodes = root.one("nodes").children
    builder.each(nodes, lambda element: _declare(builder, element, labels))
    builder.each(nodes, lambda element: _define(builder, element))
    if cases := [case.attributes.get("name", "") for element in root.all("cases") for case in element.all("case")]:
        builder.notice(f"{SAVED_EVIDENCE} (the cases {listing(cases)})")
    return builder.network()


def _read_extensions(builder: Builder, genie: Element, labels: dict[str, Element]) -> None:
    models = [genie]
    for model in models:
        builder.notes += [_prose(model, "comment"), *(_prose(box, "caption") for box in model.all("textbox"))]
        labels.update((node.attributes.get("id", ""), node) for node in model.all("node"))
        models += model.all("submodel")


def _prose(element: Element, tag: str) -> str:
    return element.text_of(tag).replace("\\n", "\n")


def _declare(builder: Builder, element: Element, labels: dict[str, Element]) -> None:
    name = element.attributes.get("id", "")
    if element.tag not in ("cpt", "deterministic", "noisymax"):
        raise unsupported(name, f"a node of the kind <{element.tag}>", element.span)
    if "dynamic" in element.attributes:
        raise unsupported(name, "part of a dynamic network", element.span)
    label = labels.get(name)
    description = description_of(name, label.text_of("name"), _prose(label, "comment")) if label else ""
    builder.declare(name, _states(builder, name, element), element.span, description)


def _states(builder: Builder, name: str, element: Element) -> Sequence[str]:
    states = [state.attributes.get("id", "") for state in element.all("state")]
    if "" in states and len(set(states)) == 1:
        # Nodes with numeric outcomes or intervals need not name their states.
        return builder.unnamed_states(name, len(states))
    return states


def _define(builder: Builder, element: Element) -> None:
    listed = element.optional("parents")
    parents = [builder.variable(name, listed.block.span).name for name in listed.text.split()] if listed else []
    family = builder.family(element.attributes["id"], parents, element.span)
    builder.define(family, _distribution(builder, family, element))


def _distribution(builder: Builder, family: Family, element: Element) -> Distribution:
    if element.tag == "cpt":
        return builder.read_table(family, element.one("probabilities").block)
    if element.tag == "deterministic":
        return family.read_function(element.one("resultingstates").block, family.child.domain.index.get)
    return _read_noisy_max(family, element)


def _read_noisy_max(family: Family, element: Element) -> Distribution:
    """There is a row for each state of each parent and then the leak's, from the strongest level down to absent."""
    causes, size = _read_strengths(family, element), len(family.child.domain)
    block = element.one("parameters").block
    numbers = block.numbers()
    family.check_count(numbers.size, (len(causes) + 1) * size, "parameters", block.span)
    what = f"of {family.child.name}"
    chances = normalised(numbers.reshape(-1, size), IMPORTED_TOLERANCE, lambda row: (what, block.place(row * size)))
    active = np.flatnonzero(chances[:-1, :-1].any(axis=1)).tolist()
    chances, causes = chances[[*active, -1]], [causes[row] for row in active]
    if family.child.domain.is_bool:
        return NoisyOr(family.parent_sizes, tuple(causes), chances[:, 0].copy())
    return NoisyMax(family.parent_sizes, tuple(causes), chances, tuple(reversed(range(size))))


def _read_strengths(family: Family, element: Element) -> list[Cause]:
    """The parent and state of each row of parameters."""
    listed = element.optional("strengths")
    usual = [str(state) for size in family.parent_sizes for state in range(size)]
    words, span = (listed.text.split(), listed.span) if listed else (usual, element.span)
    family.check_count(len(words), len(usual), "strengths", span)
    causes: list[Cause] = []
    for position, parent in enumerate(family.parents):
        own = slice(len(causes), len(causes) + len(parent.domain))
        if set(words[own]) != set(usual[own]):
            raise fault(f"the strengths of {parent.name} must list each of {listing(usual[own])} once", span)
        causes += [Cause(position, (int(word),)) for word in words[own]]
    return causes


def write(network: Network) -> Iterator[str]:
    export = Export(network, "XDSL", holds_gates=True)
    export.check_names(_WORD, _WORD, "rename it without spaces")
    if odd := [name for name, _ in export.misspelt(_IDENTIFIER, _IDENTIFIER)]:
        export.notice(f"is written, but GeNIe itself takes only identifiers as names and states: see {listing(odd)}")
    identifier = network.title if _IDENTIFIER.fullmatch(network.title) else "Network"
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<smile version="1.0" id="{identifier}">\n  <nodes>\n'
    for name in _parents_first(network):
        yield from _write_node(export, name)
    yield "  </nodes>\n"
    yield from _write_extensions(export)
    yield "</smile>\n"


def _write_extensions(export: Export) -> Iterator[str]:
    network = export.network
    yield f'  <extensions>\n    <genie version="1.0" app="bnlang" name="{escaped(network.title)}">\n'
    if network.notes:
        yield f"      <comment>{escaped(network.notes)}</comment>\n"
    for name, (x, y) in export.positions().items():
        # pyAgrum takes the display name for the variable's name, so a description goes in the comment.
        yield f'      <node id="{escaped(name)}">\n        <name>{escaped(name)}</name>\n{_LOOK}'
        yield f"        <position>{x} {y} {x + 110} {y + 50}</position>\n"
        if description := network.variables[name].description:
            yield f"        <comment>{escaped(description)}</comment>\n"
        yield "      </node>\n"
    yield "    </genie>\n  </extensions>\n"


def _parents_first(network: Network) -> tuple[str, ...]:
    """GeNIe needs parents before their children. The declared order is kept if it will do."""
    will_do = has_parents_first({name: node.parents for name, node in network.nodes.items()})
    return tuple(network.nodes) if will_do else network.order


def _write_node(export: Export, name: str) -> Iterator[str]:
    parents = export.network.nodes[name].parents
    kind, contents = _contents(export, name)
    yield f'    <{kind} id="{escaped(name)}">\n'
    yield from (f'      <state id="{escaped(state)}" />\n' for state in export.network.variables[name].states)
    if parents:
        yield f"      <parents>{escaped(' '.join(parents))}</parents>\n"
    yield from (f"      <{tag}>{' '.join(words)}</{tag}>\n" for tag, words in contents.items())
    yield f"    </{kind}>\n"


def _contents(export: Export, name: str) -> tuple[str, dict[str, list[str]]]:
    distribution = export.network.nodes[name].distribution
    if isinstance(distribution, Function):
        states = [escaped(state) for state in export.network.variables[name].states]
        outcome = np.broadcast_to(distribution.outcome, export.network.parent_sizes(name))
        return "deterministic", {"resultingstates": [states[state] for state in outcome.flat]}
    if isinstance(distribution, Noisy):
        if contents := _noisy_max_contents(distribution):
            return "noisymax", contents
        export.notice(f"needs the strongest state first, and an off state in each parent: {name} becomes a table")
    return "cpt", {"probabilities": export.rows(name)}


def _noisy_max_contents(noisy: Noisy) -> dict[str, list[str]] | None:
    if noisy.level_of_state.tolist() != list(reversed(range(noisy.size))):
        return None
    absent = np.eye(1, noisy.size)
    strengths, rows = [], []
    for parent, size in enumerate(noisy.parent_sizes):
        effect = noisy.effects.get(parent, absent.repeat(size, axis=0))
        is_off = ~effect[:, 1:].any(axis=1)
        if not is_off.any():
            return None
        off_last = np.argsort(is_off, kind="stable")
        strengths += [str(state) for state in off_last]
        rows.append(effect[off_last])
    parameters = spell_rows(np.vstack([*rows, noisy.levels[-1]])[:, ::-1])
    return {"strengths": strengths, "parameters": [" ".join(row) for row in parameters]}
