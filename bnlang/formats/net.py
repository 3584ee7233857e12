"""Hugin's NET language, also written by SamIam, bnlearn and UnBBayes."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.base.files import PathLike, read_source
from bnlang.formats.builder import SAVED_TABLES, STATE_VALUES, Builder, description_of, unsupported
from bnlang.formats.export import Export
from bnlang.formats.net_normals import read_normal, written_normals
from bnlang.formats.sections import STRING, Dialect, Section, read_sections, states_of_values
from bnlang.language.digits import spell_number
from bnlang.model.distributions.normal import Normal
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network
from bnlang.model.variable import number_of

_ESCAPE = re.compile(r'\\(["\\nt])')
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"})
_KINDS = frozenset({"node", "discrete", "continuous", "decision", "utility", "function", "temporal"})
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_STATE = re.compile(r"[^\r]*\S[^\r]*")


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text) if "\\" in text else text


_DIALECT = Dialect("net", "%", re.compile(rf"({STRING})|%[^\n]*"), _unescape)


def read(path: PathLike) -> Network:
    builder = Builder(read_source(path))
    sections = _members(builder, read_sections(builder.source, _DIALECT))
    builder.each([s for s in sections if s.words != ["potential"]], lambda section: _declare(builder, section))
    builder.each([s for s in sections if s.words == ["potential"]], lambda section: _define(builder, section))
    return builder.network()


def _members(builder: Builder, sections: Sequence[Section]) -> list[Section]:
    """The nodes and potentials, which stand either after `net { }` or inside a class."""
    heads = [section for section in sections if _is_head(section)]
    members = [inner for section in sections for inner in (section.sections() if _is_head(section) else [section])]
    for member in members:
        if member.words[0] == "instance":
            raise unsupported(" ".join(member.words[1:2]).rstrip(":"), "an instance of a class", member.span)
    if len(heads) > 1:
        raise fault("this file holds a second network, but bnlang reads one from each file", heads[1].span)
    for head in heads:
        builder.title = head.text("label") or head.text("name") or " ".join(head.words[1:])
        builder.notes.append(head.text("HR_Desc"))
    return members


def _is_head(section: Section) -> bool:
    return section.words[0] in ("net", "class")


def _declare(builder: Builder, section: Section) -> None:
    *kind, name = section.words
    if not kind or kind[0] not in _KINDS:
        raise fault(f"expected a node or a potential, but found '{section.words[0]}'", section.span)
    if kind not in (["node"], ["discrete", "node"], ["continuous", "node"]):
        raise unsupported(name, f"a {' '.join(kind).removesuffix(' node')} node", section.span)
    description = description_of(name, section.text("label"), section.text("HR_Desc"))
    states = None if kind[0] == "continuous" else _states(builder, name, section)
    builder.declare(name, states, section.span, description)


def _states(builder: Builder, name: str, section: Section) -> list[str]:
    """The labels. Where Hugin leaves one empty, it shows the state's value."""
    labels, subtype = section.items("states"), section.text("subtype")
    values = states_of_values(section.items("state_values"), subtype == "interval")
    if subtype == "boolean":
        values = ["false", "true"]
    if "" not in labels:
        if subtype == "number" and list(map(number_of, labels)) != list(map(number_of, values)):
            builder.remark(STATE_VALUES, name)
        return labels
    if len(values) != len(labels):
        values = list(builder.unnamed_states(name, len(labels)))
    return [label or value for label, value in zip(labels, values, strict=True)]


def _define(builder: Builder, section: Section) -> None:
    children, _, parents = section.group.partition("|")
    if len(children.split()) != 1:
        raise fault("a potential needs exactly one variable before the bar", section.span)
    name = children.strip()
    family = builder.family(name, parents.replace(",", " ").split(), section.span)
    has_model = bool(section.items("model_data"))
    if "data" not in section.fields:
        if has_model:
            raise unsupported(name, "given by a model_data expression with no table", section.span)
        raise fault(f"{name} has no probabilities", section.span)
    if has_model:
        builder.remark(SAVED_TABLES, name)
    if "fading" in section.fields:
        builder.remark("fading is not kept", name)
    if family.child.domain.is_real:
        if "experience" in section.fields:
            builder.remark("the experience of a continuous node is not kept", name)
        builder.define(family, read_normal(family, section.value("data")))
        return
    table = builder.shared_table(
        family.key(section.fields["data"].value), lambda: family.read_table(section.block("data"))
    )
    if "experience" in section.fields:
        table = family.with_counts(table, section.block("experience"))
    builder.define(family, table)


def write(network: Network) -> Iterator[str]:
    export = Export(network, "NET", holds_table_worth=True, holds_reals=True)
    export.check_names(_IDENTIFIER, _STATE, "a node's name takes only A to Z, digits and _, and no digit first")
    yield f"net\n{{\n    node_size = (110 50);\n{_field('name', network.title)}{_field('HR_Desc', network.notes)}}}\n"
    positions = export.positions()
    top = max((y for _, y in positions.values()), default=0)
    for name, variable in network.variables.items():
        x, y = positions[name]
        states = f"    states = ({' '.join(map(_quoted, variable.states))});\n"
        yield f"\ncontinuous node {name}\n{{\n" if variable.domain.is_real else f"\nnode {name}\n{{\n{states}"
        yield f"{_field('label', variable.description)}    position = ({x} {top - y});\n}}\n"
    for name, node in network.nodes.items():
        if isinstance(node.distribution, Normal):
            sizes, (parents, rows) = node.distribution.parent_sizes, written_normals(node, node.distribution)
            if name == node.group[-1] and parents != node.parents:
                export.notice(f"has no joint normals: each of {listing(node.group)} depends on those before it")
        else:
            sizes, parents, rows = network.parent_sizes(name), node.parents, [f"({row})" for row in export.rows(name)]
        given = f" | {' '.join(parents)}" if parents else ""
        yield f"\npotential ({name}{given})\n{{\n    data = {_nested(rows, sizes)};\n"
        worth = node.distribution.worth if isinstance(node.distribution, Table) else None
        if worth is not None and name in export.with_worth:
            counts = [
                spell_number(count if math.isfinite(count) else 0) for count in np.broadcast_to(worth, sizes).flat
            ]
            yield f"    experience = {_nested(counts, sizes)};\n"
        yield "}\n"


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _field(name: str, text: str) -> str:
    return f"    {name} = {_quoted(text)};\n" if text else ""


def _nested(items: list[str], sizes: Sequence[int]) -> str:
    for size in reversed(sizes):
        items = ["(" + "\n        ".join(items[at : at + size]) + ")" for at in range(0, len(items), size)]
    return items[0]
