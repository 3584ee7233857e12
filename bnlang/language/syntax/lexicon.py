"""The grammar's terminals, gathered into one regular expression."""

import re
from functools import cache
from typing import NamedTuple

from lark import Lark

from bnlang.base.grammar import parser_for
from bnlang.language.syntax.builder import Builder

STATEMENT_KEYWORDS = ("var", "const", "observe", "for", "decision", "loss", "network")
_PATTERN_TERMINALS = ("NUMBER", "NAME", "STRING", "OPERATOR", "SIGN", "_END")


class Lexicon(NamedTuple):
    """`token` skips blanks and then always matches: a terminal by its name, any other `SYMBOL`, or `EOF`."""

    parser: Lark
    token: re.Pattern[str]
    literals: dict[str, str]
    """The terminal of each keyword and piece of punctuation."""


@cache
def lexicon() -> Lexicon:
    parser = parser_for("bn", Builder)
    patterns = {terminal.name: terminal.pattern for terminal in parser.terminals}
    groups = "|".join(f"(?P<{name}>{patterns[name].to_regexp()})" for name in _PATTERN_TERMINALS)
    token = re.compile(rf"(?:{patterns['BLANK'].to_regexp()})*+(?:{groups}|(?P<SYMBOL>->|.)|(?P<EOF>\Z))")
    return Lexicon(parser, token, {p.value: name for name, p in patterns.items() if p.type == "str"})


def next_token(text: str, position: int) -> tuple[str, int, int]:
    """The kind, start and end of the first token from this position on, whatever its place in the grammar."""
    match = lexicon().token.match(text, position)
    assert match and match.lastgroup
    return match.lastgroup, *match.span(match.lastgroup)
