"""After a syntax error: where the mistake really is, and where reading can go on."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from bnlang.base.errors import Problem
from bnlang.base.grammar import alternatives, describe_found, unexpected
from bnlang.base.limits import MOST_NESTING
from bnlang.base.source import Span
from bnlang.language.syntax.hints import hint_for
from bnlang.language.syntax.lexicon import STATEMENT_KEYWORDS, lexicon, next_token
from bnlang.language.syntax.tree import Token

if TYPE_CHECKING:
    from bnlang.language.syntax.parser import Block

_CLOSER = {"(": ")", "[": "]", "{": "}"}
_KEYWORD_AND_NAME = rf'(?:{"|".join(STATEMENT_KEYWORDS)})[ \t]+[\w"]'
_STATEMENT_LINE = re.compile(rf'\n[ \t]*+(?:{_KEYWORD_AND_NAME}|(?:[^\n#~"]|"[^"\n]*")++~)')
_DECLARATION_LINE = re.compile(r'\n[ \t]*+(?:var|const|decision)[ \t]+[\w"]')
_ROW_LINE = re.compile(r'\n[ \t]*+(?:[^\n#"]|"[^"\n]*")+?->')


class Diagnosis(NamedTuple):
    """The broken entry runs up to `resume`, in the last of the blocks that are kept."""

    problem: Problem
    resume: int
    blocks_kept: int


def diagnose(token: Token, problem: Problem | None, blocks: list[Block], accepted: set[str]) -> Diagnosis:
    """`problem` is None when all that is known is that the parser did not expect the token."""
    block, text = blocks[-1], token.span.source.text
    if problem is None and (unfinished := _unfinished(token, blocks)):
        return unfinished
    if problem is None:
        message = unexpected(token.span, _wanted(accepted, block))
        before = text[block.entry_start : token.span.start].lstrip()
        problem = Problem(message, token.span, hint_for(before, text[token.span.start :], block.is_table))
        if token.text == '"':
            problem = Problem("this quote is never closed", token.span, "a quoted name ends on the line that it starts")
    return Diagnosis(problem, _end_of_entry(text, token.span.start, block), len(blocks))


def _unfinished(token: Token, blocks: list[Block]) -> Diagnosis | None:
    """The earlier fault, if the parser only stumbled because it ran on into a later statement, row or the end."""
    block, source = blocks[-1], token.span.source
    text = source.text
    line_end = text.find("\n", token.span.start) % (len(text) + 1)
    first = next_token(text, block.entry_start)[1]
    if block.is_table and block.opener and (outside := _STATEMENT_LINE.search(text, block.entry_start - 1, line_end)):
        return Diagnosis(_never_closed(block.opener), outside.start(), len(blocks) - 1)
    later = (_ROW_LINE if block.is_table else _STATEMENT_LINE).search(text, first, line_end)
    if not later and token.type != "$END":
        return None
    stop = later.start() if later else token.span.start
    still_open = [bracket for bracket in block.brackets if bracket.span.start < stop]
    if not later and block.opener:
        # No block holds a declaration, so the first one shows where the outermost was meant to end.
        declaration = _DECLARATION_LINE.search(text, next_token(text, blocks[0].entry_start)[1], stop)
        opener = still_open[-1] if still_open else block.opener
        return Diagnosis(_never_closed(opener), declaration.start() if declaration else stop, 1)
    if still_open:
        return Diagnosis(_never_closed(still_open[-1]), stop, len(blocks))
    last = _last_token(Span(source, first, stop))
    message = f"this {'row' if block.is_table else 'statement'} stops short after {describe_found(last)}"
    return Diagnosis(Problem(message, last, hint_for(text[first : last.end], "\n", block.is_table)), stop, len(blocks))


def _never_closed(opener: Token) -> Problem:
    return Problem(f"this '{opener.text}' is never closed", opener.span, f"add the missing '{_CLOSER[opener.text]}'")


def _last_token(span: Span) -> Span:
    last, position = span, span.start
    while True:
        kind, start, position = next_token(span.source.text, position)
        if start >= span.end:
            return last
        if kind != "_END":
            last = Span(span.source, start, position)


def _end_of_entry(text: str, position: int, block: Block) -> int:
    still_open = [bracket.text for bracket in block.brackets]
    is_loop = re.compile(r"\s*for\b").match(text, block.entry_start)
    while True:
        kind, start, position = next_token(text, position)
        piece = text[start:position]
        if kind == "EOF" or (kind == "_END" and not still_open):
            return start
        if piece == "}" and block.opener and "{" not in still_open:
            return start
        if piece == "\n" and not is_loop and _STATEMENT_LINE.match(text, start):
            return start
        if piece == "\n" and block.is_table and _ROW_LINE.match(text, start):
            return start
        if len(still_open) > 2 * MOST_NESTING:
            return len(text)
        if piece in _CLOSER:
            still_open.append(piece)
        elif piece in _CLOSER.values() and still_open:
            still_open.pop()


def _wanted(accepted: set[str], block: Block) -> str:
    """What could come next, in a few words. Operators are left out: they could follow almost anything."""
    if "BROKEN" in accepted:
        return "a row" if block.is_table else "a statement"
    if "NUMBER" in accepted:
        return "a value"
    if "NAME" in accepted:
        return "a name"
    # LALR merges all that may follow a value anywhere, so what is open decides which of those fit here.
    closer = _CLOSER[block.brackets[-1].text] if block.brackets else ""
    if accepted & {"RPAR", "RSQB", "RBRACE"}:
        if closer:
            return f"',' or '{closer}'"
        return "the end of the line" if "_END" in accepted and "OPERATOR" not in accepted else ""
    words = {terminal: f"'{text}'" for text, terminal in lexicon().literals.items()} | {"STRING": "a quoted text"}
    return alternatives(words.get(terminal, "") for terminal in accepted)
