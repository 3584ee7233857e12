"""The models and evidence of the UAI inference competitions. Variables and states are named by number, from 0."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from bnlang.base.errors import fault
from bnlang.base.files import PathLike, read_source
from bnlang.base.grammar import parse_source, parser_for
from bnlang.base.limits import MOST_VARIABLES
from bnlang.base.source import Source, Span
from bnlang.formats.builder import Builder, Family, check_state_count, numbered_states
from bnlang.formats.export import Export
from bnlang.formats.text import Block, blanked, span_of
from bnlang.model.network import Network

_COMMENT = re.compile(r"#[^\n]*")
_WORD = re.compile(r"\s*(\S*)")


class _Cursor:
    """Steps through the words of a file."""

    def __init__(self, span: Span) -> None:
        self._source = span.source
        self._text = blanked(span.source.text, _COMMENT)
        self._at = span.start
        self.last = span

    @property
    def rest(self) -> Block:
        return Block(self._text[self._at :], Span(self._source, self._at, len(self._text)))

    def count(self, what: str, below: float = math.inf) -> int:
        match = _WORD.match(self._text, self._at)
        assert match
        word, self._at = match[1], match.end()
        self.last = Span(self._source, *match.span(1)) if word else Span(self._source, match.start(), match.start())
        if not (word.isdecimal() and len(word) < 18 and int(word) < below):
            found = f"'{word[:30]}'" if word else "the end of the file"
            bounds = f" from 0 to {below - 1}" if below < math.inf else ""
            raise fault(f"expected {what}{bounds}, but found {found}", self.last)
        return int(word)

    def block(self, words: int) -> Block:
        """The next words, or as many as are left."""
        match = _words(words).match(self._text, self._at)
        assert match
        self._at = match.end()
        return Block(match[1], Span(self._source, *match.span(1)))


@lru_cache
def _words(count: int) -> re.Pattern[str]:
    return re.compile(rf"\s*+((?:\S++\s*+){{0,{count}}}+)")


def read(path: PathLike) -> Network:
    source = read_source(path)
    kind, numbers = parse_source(parser_for("uai"), source, {"KIND": "'BAYES'", "NUMBERS": "a number"}).children
    if kind.upper() != "BAYES":
        raise fault(f"this file says {kind}, but only BAYES files hold Bayesian networks", span_of(source, kind))
    cursor, builder = _Cursor(span_of(source, numbers)), Builder(source)
    _read_variables(cursor, builder)
    families = [_read_scope(cursor, builder) for _ in range(cursor.count("the number of tables"))]
    tables = [(family, _table_block(cursor, family)) for family in families]
    builder.each(tables, lambda table: builder.define(table[0], builder.read_table(*table)))
    if cursor.rest.text.strip():
        builder.notice(f"the text after the last table, from line {cursor.rest.place(0).line}, is not read")
    return builder.network()


def _read_variables(cursor: _Cursor, builder: Builder) -> None:
    states = 0
    for variable in range(cursor.count("the number of variables", MOST_VARIABLES + 1)):
        size = cursor.count("a number of states")
        check_state_count(f"variable {variable}", size, cursor.last)
        states += size
        if states > len(builder.source.text):
            raise fault(f"this file is too short to hold probabilities for {states:,} states", cursor.last)
        builder.declare(str(variable), numbered_states(size), cursor.last)


def _read_scope(cursor: _Cursor, builder: Builder) -> Family:
    length = cursor.count("the number of variables in a table")
    first = cursor.last
    if not length:
        raise fault("a table needs at least one variable", first)
    *parents, child = [str(cursor.count("a variable", len(builder.variables))) for _ in range(length)]
    return builder.family(child, parents, first._replace(end=cursor.last.end))


def _table_block(cursor: _Cursor, family: Family) -> Block:
    entries = cursor.count("the size of a table")
    family.check_count(entries, math.prod(family.table_shape()), "probabilities", cursor.last)
    return cursor.block(entries)


def read_findings(source: Source, network: Network) -> dict[str, object]:
    """`n variable state ...`, by declared order. A count of samples before it makes the number of words even."""
    cursor = _Cursor(Span(source, 0, 0))
    if len(cursor.rest.text.split()) % 2 == 0 and cursor.count("the number of samples") != 1:
        hint = "write the number of findings, then a variable and a state for each"
        raise fault("this count fits neither the findings that follow nor a single sample", cursor.last, hint)
    variables = list(network.variables.values())
    findings: dict[str, object] = {}
    for _ in range(cursor.count("the number of findings")):
        variable = variables[cursor.count("a variable", len(variables))]
        if variable.name in findings:
            raise fault(f"variable {variable.name} is given twice", cursor.last)
        findings[variable.name] = variable.states[cursor.count("a state", len(variable.domain))]
    if cursor.rest.text.strip():
        raise fault(f"expected the end of the file after {len(findings):,} findings", cursor.rest.place(0))
    return findings


def write(network: Network) -> Iterator[str]:
    export = Export(network, "UAI")
    variables = list(network.variables.values())
    number = {variable.name: str(position) for position, variable in enumerate(variables)}
    if any(v.name != number[v.name] or v.states != numbered_states(len(v.domain)) for v in variables):
        export.notice("holds no names: variables and states are numbered from 0, in declared order")
    if network.title or network.notes or any(variable.description for variable in variables):
        export.notice("holds no title, notes or descriptions")
    yield f"BAYES\n{len(variables)}\n{' '.join(str(len(v.domain)) for v in variables)}\n{len(variables)}\n"
    for name, node in network.nodes.items():
        yield f"{len(node.parents) + 1} {' '.join(number[member] for member in (*node.parents, name))}\n"
    for name, variable in network.variables.items():
        rows = export.rows(name)
        yield "\n".join(["", str(len(rows) * len(variable.domain)), *rows, ""])
