"""Netica's DNET language."""

import itertools
import math
import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from bnlang.base.errors import did_you_mean, fault
from bnlang.base.files import PathLike, read_source
from bnlang.formats.builder import (
    SAVED_EVIDENCE,
    SAVED_TABLES,
    STATE_VALUES,
    Builder,
    Family,
    check_state_count,
    description_of,
    unsupported,
)
from bnlang.formats.sections import STRING, Dialect, Section, read_sections, states_of_values
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network
from bnlang.model.variable import Domain, number_of

_ESCAPE = re.compile(r"\\(\n[ \t]*(?:\\\|)?|[0-9A-F]{2}|.)")
_FIELDS_OF_A_NODE = frozenset({"kind", "states", "parents", "probs", "functable"})
_INNERMOST_LIST = re.compile(r"\(([^()]*)\)")


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _meaning(match[1]), text)


def _meaning(escape: str) -> str:
    """A backslash continues a string on the next line, or starts a character's code in hexadecimal."""
    if escape[0] == "\n":
        return ""
    if len(escape) == 2:
        return bytes.fromhex(escape).decode("cp1252", "replace")
    return {"n": "\n", "t": "\t", "r": ""}.get(escape, escape)


_DIALECT = Dialect("dne", "/", re.compile(rf"({STRING})|//[^\n]*|/\*(?s:.*?)\*/"), _unescape)


def read(path: PathLike) -> Network:
    builder = Builder(read_source(path))
    network, *others = read_sections(builder.source, _DIALECT)
    if network.words[0] != "bnet":
        raise fault(f"expected 'bnet', but found '{network.words[0]}'", network.span)
    if others:
        raise fault("this file goes on after its network, but bnlang reads one from each file", others[0].span)
    builder.title = network.text("title") or " ".join(network.words[1:])
    builder.notes.append(network.text("comment"))
    nodes = []
    for node in _with_inherited_fields(builder, network.sections()):
        if node.text("kind") != "CONSTANT":
            nodes.append(node)
        elif "value" in node.fields or "evidence" in node.fields:
            builder.remark("constants are not kept", node.words[-1])
        else:
            builder.notes += [node.text("title"), node.text("comment")]
    builder.each(nodes, lambda node: _declare(builder, node))
    builder.each(nodes, lambda node: _define(builder, node))
    return builder.network()


def _with_inherited_fields(builder: Builder, sections: Sequence[Section]) -> list[Section]:
    """The nodes. `node X (base)` starts from the fields of `define node base`."""
    bases: dict[str, Section] = {}
    nodes = []
    for section in sections:
        if section.words[0] not in ("define", "node", "param"):
            if section.fields.keys() & _FIELDS_OF_A_NODE:
                raise fault(f"expected 'node', but found '{section.words[0]}'", section.span)
            continue
        for base in reversed(section.group.replace(",", " ").split()):
            if base not in bases:
                raise fault(f"{base} is not defined", section.span, did_you_mean(base, bases))
            builder.budget.spend("terms", sum(map(len, bases[base].fields.values())), section.span)
            section.fields = bases[base].fields | section.fields
        bases[section.words[-1]] = section
        if section.words[0] != "define":
            nodes.append(section)
    return nodes


def _declare(builder: Builder, node: Section) -> None:
    name, kind = node.words[-1], node.text("kind") or "NATURE"
    if kind == "DISCONNECTED" or node.words[0] == "param":
        raise unsupported(name, "a disconnected link, left by a parent in another network", node.span)
    if kind != "NATURE":
        raise unsupported(name, f"a {kind.lower()} node", node.span)
    if any(number_of(delay) != 0 for delay in node.items("delays")):
        raise unsupported(name, "a node with time delays, in a dynamic network", node.span)
    if "equation" in node.fields:
        if "probs" not in node.fields and "functable" not in node.fields:
            raise unsupported(name, "given by an equation with no table", node.span)
        builder.remark(SAVED_TABLES, name)
    if node.fields.keys() & {"evidence", "likelihood", "value"}:
        builder.remark(SAVED_EVIDENCE, name)
    description = description_of(name, node.text("title"), node.text("comment"))
    builder.declare(name, _states(builder, name, node), node.span, description)


def _is_continuous(node: Section) -> bool:
    return node.text("discrete") == "FALSE"


def _states(builder: Builder, name: str, node: Section) -> Sequence[str]:
    names, titles = node.items("states"), node.items("statetitles")
    values = states_of_values(node.items("levels"), _is_continuous(node))
    if names and titles:
        builder.remark("states go by their names, and their titles are not kept", name)
    if names or (titles and all(titles)):
        if values:
            builder.remark(STATE_VALUES, name)
        return names or titles
    if values:
        return values
    if _is_continuous(node):
        raise unsupported(name, "a continuous node with no levels", node.span)
    count = number_of(node.text("numstates")) or len(titles)
    check_state_count(name, count, node.span)
    return builder.unnamed_states(name, int(count))


def _define(builder: Builder, node: Section) -> None:
    name = node.words[-1]
    parents = [builder.variable(parent, node.value("parents").span).name for parent in node.items("parents")]
    family = builder.family(name, parents, node.span)
    if "probs" in node.fields:
        table = _read_probs(family, node)
        if "numcases" in node.fields:
            table = family.with_counts(table, node.block("numcases"))
        builder.define(family, table)
    elif "functable" in node.fields:
        builder.define(family, _read_function(builder, family, node))
    else:
        hint = "give it probabilities in Netica, and save the file again"
        raise fault(
            f"{name} has no probabilities: the file holds neither a table nor an equation for it", node.span, hint
        )


def _read_probs(family: Family, node: Section) -> Table:
    """The oldest files have a list for each row, without its last number."""
    block, given = node.block("probs"), len(family.child.domain) - 1
    rows = _INNERMOST_LIST.findall(node.value("probs").text)
    is_short = all(len(row.replace(",", " ").split()) == given for row in rows)
    if not (given and is_short and len(rows) == math.prod(family.parent_sizes)):
        return family.read_table(block)
    numbers = block.numbers()
    family.check_count(numbers.size, len(rows) * given, "probabilities", block.span)
    numbers = numbers.reshape(-1, given)
    # Rounding drops the noise of the subtraction, and a row that is over 1 is left for the check on sums.
    rest = np.maximum(np.round(1 - numbers.sum(axis=1), 15), 0)
    return family.table(np.column_stack([numbers, rest]), lambda row: block.place(row * given))


def _read_function(builder: Builder, family: Family, node: Section) -> Function:
    block = node.block("functable")
    levels = node.block("levels").numbers().tolist() if "levels" in node.fields else []
    numbers = {word for word in set(block.text.split()) if number_of(word) is not None}
    builder.budget.spend("terms", len(numbers) * len(levels), block.span)
    return family.read_function(block, partial(_state_index, family.child.domain, levels, _is_continuous(node)))


def _state_index(domain: Domain, levels: list[float], is_continuous: bool, word: str) -> int | None:
    """A state by its name, as `#index`, or by a number that is its level or lies in its interval."""
    if word in domain.index and not (is_continuous and number_of(word) is not None):
        return domain.index[word]
    number = number_of(word.removeprefix("#"))
    if number is None:
        return None
    if word.startswith("#"):
        return int(number) if number in range(len(domain)) else None
    if not is_continuous:
        return levels.index(number) if number in levels[: len(domain)] else None
    bounds = list(itertools.pairwise(levels))[: len(domain)]
    # An interval holds its lower end. The upper end counts only where no other interval starts.
    inside = [at for at, ends in enumerate(bounds) if min(ends) <= number < max(ends) or ends == (number, number)]
    return next(iter(inside or [at for at, ends in enumerate(bounds) if number in ends]), None)
