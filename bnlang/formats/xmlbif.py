"""XMLBIF, as Weka, JavaBayes and AIspace write it. Version 0.3 has DEFINITION; the one before has PROBABILITY."""

import re
from collections.abc import Iterator

from bnlang.base.errors import fault
from bnlang.base.files import PathLike
from bnlang.formats.builder import Builder, unsupported
from bnlang.formats.export import Export
from bnlang.formats.markup import Element, escaped, read_xml
from bnlang.formats.properties import check_plain_table, describe_variable, read_properties
from bnlang.model.network import Network

_WEKA_INTERVAL = re.compile(r"'\\'(.*)\\''")
_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)


def read(path: PathLike) -> Network:
    network = read_xml(path, "bif").one("network")
    builder = Builder(network.source)
    builder.title = "" if network.text_of("name") == "unknown" else network.text_of("name")
    builder.notes.append(_properties(network).get("description", ""))
    builder.each(network.all("variable"), lambda element: _declare(builder, element))
    builder.each(network.all("definition", "probability"), lambda element: _define(builder, element))
    return builder.network()


def _properties(element: Element) -> dict[str, str]:
    return read_properties(child.text for child in element.all("property"))


def _declare(builder: Builder, element: Element) -> None:
    name = element.text_of("name")
    kind = element.attributes.get("TYPE") or element.attributes.get("type") or element.text_of("type") or "nature"
    if kind.lower() not in ("nature", "chance", "discrete"):
        raise unsupported(name, f"a {kind} variable", element.span)
    states = [_unquoted(outcome.text.strip()) for outcome in element.all("outcome", "value")]
    builder.declare(name, states, element.span, describe_variable(builder, name, _properties(element)))


def _unquoted(state: str) -> str:
    match = _WEKA_INTERVAL.fullmatch(state)
    return match[1] if match else state


def _define(builder: Builder, element: Element) -> None:
    child, *parents = [
        builder.variable(member.text.strip(), member.block.span).name
        for member in (element.one("for"), *element.all("given"))
    ]
    family = builder.family(child, parents, element.span)
    check_plain_table(child, _properties(element), element.span)
    if rows := element.all("entry", "default"):
        raise fault(f"{child} has an <{rows[0].tag}>, but bnlang reads only whole tables", rows[0].span)
    block = element.one("table").block
    if element.tag == "definition":
        builder.define(family, builder.read_table(family, block))
    else:
        by_state = family.read_numbers(block).reshape(len(family.child.domain), -1)
        builder.define(family, family.table(by_state.T, block.place))


def write(network: Network) -> Iterator[str]:
    export = Export(network, "XMLBIF")
    export.check_names(_TRIMMED, _TRIMMED, "remove the spaces at its ends")
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n'
    yield f"  <NAME>{escaped(network.title or 'unknown')}</NAME>\n{_describe(network.notes, '  ')}"
    for name, variable in network.variables.items():
        yield f'  <VARIABLE TYPE="nature">\n    <NAME>{escaped(name)}</NAME>\n'
        yield from (f"    <OUTCOME>{escaped(state)}</OUTCOME>\n" for state in variable.states)
        yield f"{_describe(variable.description, '    ')}  </VARIABLE>\n"
    for name, node in network.nodes.items():
        yield f"  <DEFINITION>\n    <FOR>{escaped(name)}</FOR>\n"
        yield from (f"    <GIVEN>{escaped(parent)}</GIVEN>\n" for parent in node.parents)
        yield f"    <TABLE>{' '.join(export.rows(name))}</TABLE>\n  </DEFINITION>\n"
    yield "</NETWORK>\n</BIF>\n"


def _describe(text: str, indent: str) -> str:
    return f"{indent}<PROPERTY>description = {escaped(text)}</PROPERTY>\n" if text else ""
