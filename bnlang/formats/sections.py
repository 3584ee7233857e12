"""What Hugin's and Netica's files have in common: nested sections of `name = value;` fields."""

import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

from lark import Token, Tree

from bnlang.base.errors import fault
from bnlang.base.grammar import parse_source, parser_for
from bnlang.base.source import Source, Span
from bnlang.formats.text import Block, blanked, span_of

STRING = r'"(?:[^"\\]++|\\(?s:.))*+"'

_ITEM = re.compile(rf'{STRING}|[^\s(),"]+')
_WORDS = {"WORD": "a name", "GROUP": "'('", "FIELD": "a field such as `states = (...)`"}
_MEANINGFUL = frozenset({"states", "parents", "data", "probs", "functable"})


class Dialect(NamedTuple):
    """`comment` also matches strings, as its first group. `unescape` takes the inside of a string."""

    grammar: str
    comment_mark: str
    comment: re.Pattern[str]
    unescape: Callable[[str], str]


class Section:
    """`heading { ... }`. The heading is words, and perhaps a group in parentheses."""

    def __init__(self, tree: Tree[Token], source: Source, dialect: Dialect) -> None:
        self._source = source
        self._dialect = dialect
        self._trees = [child for child in tree.children if isinstance(child, Tree) and child.data == "section"]
        self.words: list[str] = []
        self.group = ""
        self.fields: dict[str, Token] = {}
        heading = []
        for token in tree.children:
            if isinstance(token, Tree):
                continue
            if token.type == "FIELD":
                self._add_field(token)
                continue
            heading.append(span_of(source, token))
            if token.type == "WORD":
                self.words.append(token.value)
            else:
                self.group = self._without_comments(token)[1:-1]
        self.span = Span(source, heading[0].start, heading[-1].end)

    def _add_field(self, token: Token) -> None:
        name = token[: token.index("=")].rstrip()
        if name in self.fields and name in _MEANINGFUL and token != self.fields[name]:
            raise fault(f"{name} is given twice", span_of(self._source, token))
        self.fields[name] = token

    def sections(self) -> list["Section"]:
        return [Section(tree, self._source, self._dialect) for tree in self._trees]

    def value(self, field: str) -> Block:
        """The text after the equals sign, with spaces for comments."""
        token = self.fields[field]
        text = token[token.index("=") + 1 :].lstrip()
        span = span_of(self._source, token)
        return Block(self._without_comments(text), Span(self._source, span.end - len(text), span.end))

    def block(self, field: str) -> Block:
        """A list of bare words or numbers, however it is nested."""
        text, span = self.value(field)
        return Block(text.replace("(", " ").replace(")", " ").replace(",", " "), span)

    def items(self, field: str) -> list[str]:
        """A list of words and strings, or nothing if the field is absent."""
        found = _ITEM.findall(self.value(field).text) if field in self.fields else []
        return [self._dialect.unescape(item[1:-1]) if item[0] == '"' else item for item in found]

    def text(self, field: str) -> str:
        return "".join(self.items(field))

    def _without_comments(self, text: str) -> str:
        return blanked(text, self._dialect.comment) if self._dialect.comment_mark in text else text


def read_sections(source: Source, dialect: Dialect) -> list[Section]:
    return [
        Section(tree, source, dialect) for tree in parse_source(parser_for(dialect.grammar), source, _WORDS).children
    ]


def states_of_values(values: list[str], are_bounds: bool) -> list[str]:
    """Names for states that the file gives only as numbers, or as the bounds of intervals."""
    if not are_bounds:
        return values
    return [low if low == high else f"{low} to {high}" for low, high in itertools.pairwise(values)]
