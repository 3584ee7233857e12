"""Text to statements: feeds tokens to the LALR parser, and after a mistake carries on at the next statement or row."""

import re
from typing import Any, NamedTuple

from bnlang.base.errors import Error, Problem, fault
from bnlang.base.grammar import too_deep
from bnlang.base.limits import MOST_NESTING, MOST_PROBLEMS_SHOWN
from bnlang.base.source import Source, Span
from bnlang.language.syntax.automaton import Automaton, Unexpected
from bnlang.language.syntax.lexicon import lexicon, next_token
from bnlang.language.syntax.tree import Broken, Row, Statement, TableText, Token

_BRACKETS = frozenset("()[]{}")
# In a text this long, tables of plain rows are left unread, to be split in bulk.
_LONG_TEXT = 5000
_PLAIN_ARGUMENTS = r"\((?:[-+\d.,/\[\]\s]++|(?<=\d)e|(?:mean|sd|smoothing):)*+\)"
_PLAIN_BODY = re.compile(rf'\s*\{{(?:[^"#{{}}()~|=]+|{_PLAIN_ARGUMENTS}|"(?:[^"\\\n]|\\.)*+"|#.*)*+\}}')
# What shows that a word such as `loss` or `table` is being used as a name.
_AFTER_A_NAME = re.compile(r"[ \t]*(?:[~|=,:\])}]|->)")
_LEADING_OPERATOR = re.compile(r"[ \t]*(?:(?:then|else|and|or)\b(?![ \t]*(?:[~|=,]|->))|\+ |~|->)")
_LEADING_BRACE = re.compile(r"(?:\s++|#.*+)*+\{")


class Syntax(NamedTuple):
    """Each problem has left a `Broken` statement or row in the tree."""

    statements: tuple[Statement, ...]
    problems: list[Problem]


def syntax_of(source: Source) -> Syntax:
    driver = _Driver(source, skips_plain_tables=len(source.text) >= _LONG_TEXT)
    return Syntax(driver.run(0, len(source.text)), driver.problems)


def rows_of(table: TableText) -> tuple[tuple[Row | Broken, ...], list[Problem]]:
    """The table's rows, read now if they were left unread, and any syntax errors that this brings to light."""
    if table.rows is not None:
        return table.rows, []
    driver = _Driver(table.span.source, skips_plain_tables=False)
    # The grammar reads whole statements, so the table gets a stand-in for its `X ~`.
    driver.feed(Token("NAME", "", table.span))
    driver.feed(Token(lexicon().literals["~"], "~", table.span))
    statements: Any = driver.run(table.span.start, table.span.end)
    if isinstance(statements[0], Broken):
        raise Error(*driver.problems)
    return statements[0].value.rows, driver.problems


class Block:
    """The file, a loop's body or a table's rows, and the entry (statement or row) being read in it.

    The entry began at `entry_start` in the text, when the parser's stack held `entry_height` values.
    """

    __slots__ = ("brackets", "entry_height", "entry_start", "is_table", "opener")

    def __init__(self, opener: Token | None, is_table: bool, entry_start: int, entry_height: int) -> None:
        self.opener = opener
        self.is_table = is_table
        self.entry_start = entry_start
        self.entry_height = entry_height
        self.brackets: list[Token] = []


class _Driver:
    def __init__(self, source: Source, skips_plain_tables: bool) -> None:
        self.source = source
        self.skips_plain_tables = skips_plain_tables
        self.problems: list[Problem] = []
        self.automaton = Automaton()
        self.feed = self.automaton.feed
        self.blocks = [Block(None, False, 0, 0)]

    def run(self, position: int, end: int) -> tuple[Statement, ...]:
        while len(self.problems) <= MOST_PROBLEMS_SHOWN:
            try:
                return self._read(min(position, end), end)
            except Unexpected as error:
                position = self._recover(error.token, None)
            except Error as error:
                span = error.problems[0].span or Span(self.source, end, end)
                position = self._recover(Token("", span.text, span), error.problems[0])
            except RecursionError:
                span = self._entry_span()
                position = self._recover(Token("", "", span), Problem("this formula nests too deeply", span))
        raise Error(*self.problems)

    def _read(self, position: int, end: int) -> tuple[Statement, ...]:
        source, feed, (_, pattern, literals) = self.source, self.feed, lexicon()
        while True:
            match: Any = pattern.match(source.text, position, end)
            kind = match.lastgroup
            text, position = match[kind], match.end()
            span = Span(source, position - len(text), position)
            if kind == "SYMBOL":
                token = Token(literals.get(text, kind), text, span)
                (self._bracket if text in _BRACKETS else feed)(token)
            elif kind == "NAME" and text in literals:
                token = self._keyword(Token(literals[text], text, span))
                position = token.span.end
                feed(token)
            elif kind == "_END":
                self._end_entry(Token(kind, text, span))
            elif kind == "EOF":
                return self._finish(Token("$END", "", span))
            else:
                feed(Token(kind, text, span))

    def _accepts(self, terminal: str) -> bool:
        return terminal in self.automaton.accepted()

    def _keyword(self, token: Token) -> Token:
        text, (_, start, end) = self.source.text, token.span
        if not self._accepts("NAME"):
            return token
        if token.text == "table" and self._accepts(token.type):
            body = self.skips_plain_tables and _PLAIN_BODY.match(text, end)
            if body:
                return Token("PLAIN_TABLE", "", Span(self.source, start, body.end()))
            is_keyword = bool(_LEADING_BRACE.match(text, end))
        else:
            is_keyword = self._accepts(token.type) and (token.text == "else" or not _AFTER_A_NAME.match(text, end))
        return token if is_keyword else token._replace(type="NAME")

    def _bracket(self, token: Token) -> None:
        block = self.blocks[-1]
        if token.text in "([{":
            if len(self.blocks) + len(block.brackets) > MOST_NESTING:
                raise too_deep(token.span)
            # Where an operand may stand, a brace starts a set of states.
            opens_block = token.text == "{" and not self._accepts("NAME")
            self.feed(token)
            if opens_block:
                self.blocks.append(Block(token, self._accepts("ELSE"), token.span.end, len(self.automaton.values)))
            else:
                block.brackets.append(token)
        elif block.brackets or (block.opener and token.text == "}"):
            self.feed(token)
            (block.brackets or self.blocks).pop()
        else:
            raise fault(f"this '{token.text}' closes nothing", token.span)

    def _end_entry(self, token: Token) -> None:
        block, after, values = self.blocks[-1], token.span.end, self.automaton.values
        if len(values) > block.entry_height:
            if token.text == "\n" and (block.brackets or not self._accepts("_END") or self._continues(block, after)):
                return
            self.feed(token)
        block.entry_start, block.entry_height = after, len(values)

    def _continues(self, block: Block, line_start: int) -> bool:
        """Whether the next line can only be more of the entry before it."""
        if _LEADING_OPERATOR.match(self.source.text, line_start) or (
            not block.is_table and _LEADING_BRACE.match(self.source.text, line_start)
        ):
            return getattr(self.automaton.values[-1], "type", "") != "BROKEN"
        return False

    def _finish(self, token: Token) -> tuple[Statement, ...]:
        if len(self.blocks) > 1:
            raise Unexpected(token)
        self.feed(token)
        statements: tuple[Statement, ...] = self.automaton.values[-1]
        return statements

    def _entry_span(self) -> Span:
        _, start, end = next_token(self.source.text, self.blocks[-1].entry_start)
        return Span(self.source, start, end)

    def _recover(self, token: Token, problem: Problem | None) -> int:
        """Report the mistake, stand a `Broken` in for its entry, and say where to read on."""
        from bnlang.language.syntax.recovery import diagnose

        found = diagnose(token, problem, self.blocks, set(self.automaton.accepted()))
        # The closing brace of a broken line's block is no new mistake.
        if not (self.problems and problem and token.text == "}"):
            self.problems.append(found.problem)
        del self.blocks[found.blocks_kept :]
        block = self.blocks[-1]
        block.brackets.clear()
        self.automaton.cut_back(block.entry_height)
        self.feed(Token("BROKEN", "", Span(self.source, self._entry_span().start, found.resume)))
        return found.resume
