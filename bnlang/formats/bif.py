"""The Bayesian Interchange Format, as JavaBayes, bnlearn, pyAgrum and pgmpy write it."""

import itertools
import math
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lark import Token

from bnlang.base.errors import fault
from bnlang.base.files import PathLike, read_source
from bnlang.base.grammar import parse_source, parser_for
from bnlang.formats.bif_tables import read_entries, split_names, without_comments
from bnlang.formats.builder import Builder, Family, unsupported
from bnlang.formats.export import Export
from bnlang.formats.properties import check_plain_table, describe_variable, read_properties
from bnlang.formats.text import span_of
from bnlang.model.network import Network

_WORDS = {
    "NAME": "a name",
    "TYPE": "'type'",
    "PROPERTY": "'property'",
    "FAMILY": "the variable and its parents in parentheses",
    "ROWS": "a row",
    "TABLE": "'table'",
    "DEFAULT": "'default'",
}
_TYPE = re.compile(r"type\s+(\w+)\s*(?:\[\s*(\d{1,18})\s*\]\s*)?(?:\{(.*)\})?", re.DOTALL)
_BARE = re.compile(r'(?:[^\s,;{}()|"/]|/(?![/*]))+')
_QUOTABLE = re.compile(r'[^"\x00-\x1f]+')
_ENDS_A_PROPERTY = str.maketrans('";{}\n\r', "',()  ")


class _Block(NamedTuple):
    family: Family
    entries: list[Token]
    key: Hashable


def read(path: PathLike) -> Network:
    source = read_source(path)
    blocks: dict[str, list[list[Token]]] = {"network": [], "variable": [], "probability": []}
    for block in parse_source(parser_for("bif"), source, _WORDS).children:
        blocks[block.data].append(block.children)
    builder = Builder(source)
    for tokens in blocks["network"]:
        title = " ".join(token.strip('"') for token in tokens if token.type == "NAME")
        builder.title = "" if title == "unknown" else title
        builder.notes.append(_properties(tokens).get("description", ""))
    builder.each(blocks["variable"], lambda tokens: _declare(builder, tokens))
    # A short `default` fills a table of any size, so all are counted before any is filled.
    counted: set[Hashable] = set()
    tables = builder.each(blocks["probability"], lambda tokens: _counted_block(builder, tokens, counted))
    builder.each(tables, lambda block: _define(builder, block))
    return builder.network()


def _properties(tokens: Sequence[Token]) -> dict[str, str]:
    texts = [token.removeprefix("property").removesuffix(";") for token in tokens if token.type == "PROPERTY"]
    return read_properties(texts) if texts else {}


def _declare(builder: Builder, tokens: Sequence[Token]) -> None:
    name, span = tokens[0].strip('"'), span_of(builder.source, tokens[0])
    types = [token for token in tokens if token.type == "TYPE"]
    if len(types) != 1:
        raise fault(f"{name} needs one type, such as `type discrete [2] {{ yes, no }};`", span)
    match = _TYPE.match(without_comments(types[0]))
    assert match
    kind, count, listed = match.groups("")
    if kind != "discrete":
        raise unsupported(name, f"a {kind} variable", span)
    states = split_names(listed, int(count) if count else None)
    if count and int(count) != len(states):
        raise fault(f"{name} declares {count} states, but lists {len(states)}", span_of(builder.source, types[0]))
    builder.declare(name, states, span, describe_variable(builder, name, _properties(tokens)))


def _counted_block(builder: Builder, tokens: Sequence[Token], counted: set[Hashable]) -> _Block:
    span = span_of(builder.source, tokens[0])
    names = split_names(without_comments(tokens[0])[1:-1])
    if not names:
        raise fault("expected the name of a variable", span)
    family = builder.family(names[0], names[1:], span)
    check_plain_table(names[0], _properties(tokens), span)
    entries = [token for token in tokens[1:] if token.type != "PROPERTY"]
    key = family.key(*[entry.value for entry in entries])
    if key not in counted:
        builder.budget.spend("table entries", math.prod(family.table_shape()), span)
        counted.add(key)
    return _Block(family, entries, key)


def _define(builder: Builder, block: _Block) -> None:
    builder.define(block.family, builder.shared_table(block.key, lambda: read_entries(block.family, block.entries)))


def write(network: Network) -> Iterator[str]:
    export = Export(network, "BIF")
    export.check_names(_QUOTABLE, _QUOTABLE, "rename it without double quotes or control characters")
    texts = [network.title, network.notes, *(variable.description for variable in network.variables.values())]
    if any(mark in text for text in texts for mark in '";{}'):
        export.notice("""cannot hold " ; { } in titles and descriptions, so they become ' , ( )""")
    yield f"network {_spell(network.title.translate(_ENDS_A_PROPERTY) or 'unknown')} {{\n{_describe(network.notes)}}}\n"
    spelt = {name: _spell(name) for name in network.variables}
    spell_all = cache(lambda states: [_spell(state) for state in states])
    states = {name: spell_all(variable.states) for name, variable in network.variables.items()}
    for name, variable in network.variables.items():
        kind = f"type discrete [ {len(states[name])} ] {{ {', '.join(states[name])} }};"
        yield f"variable {spelt[name]} {{\n  {kind}\n{_describe(variable.description)}}}\n"
    for name, node in network.nodes.items():
        given = f" | {', '.join([spelt[parent] for parent in node.parents])}" if node.parents else ""
        labels = itertools.product(*[states[parent] for parent in node.parents])
        yield f"probability ( {spelt[name]}{given} ) {{\n"
        for row, label in zip(export.rows(name, ", "), labels, strict=True):
            yield f"  ({', '.join(label)}) {row};\n" if label else f"  table {row};\n"
        yield "}\n"


def _spell(name: str) -> str:
    return name if _BARE.fullmatch(name) and name not in ("network", "variable", "probability") else f'"{name}"'


def _describe(text: str) -> str:
    return f'  property description = "{text.translate(_ENDS_A_PROPERTY)}";\n' if text else ""
