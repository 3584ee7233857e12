"""What is open at the cursor. It follows tokens and brackets, since a half-typed statement has no syntax tree."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bnlang.base.source import Span
from bnlang.editor.outline import Outline
from bnlang.language.syntax.lexicon import lexicon, next_token

Kind = Literal["statements", "table", "set", "list", "index", "group"]

_WORD_KINDS = ("NAME", "STRING", "NUMBER")
_GOES_ON_BEFORE = frozenset({"~", "->", "+", "and", "or", "then"})
_GOES_ON_AFTER = _GOES_ON_BEFORE | {*",|=*/^<>-", "==", "!=", "<=", ">=", "if", "else", "not", "in", "table"}


class Word(NamedTuple):
    """A token, or all of a closed bracket. An index is part of the name before it: only `span` takes it in."""

    text: str
    span: Span
    is_name: bool = False

    @property
    def name(self) -> str:
        if self.text.startswith('"'):
            with suppress(ValueError):
                return str(json.loads(self.text))
        return self.text.strip('"')


@dataclass
class Frame:
    """The file or an open bracket, with the words of its current statement, row or list."""

    kind: Kind
    start: int
    words: list[Word] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def last(self) -> str:
        return self.words[-1].text if self.words else ""


class Cursor(NamedTuple):
    """`word` is the one that the cursor touches, or an empty one. `frames`, outermost first, hold what is before it."""

    word: Word
    frames: list[Frame]

    @property
    def statement(self) -> Frame:
        return next(frame for frame in reversed(self.frames) if frame.kind == "statements")

    @property
    def counters(self) -> dict[str, Span]:
        loops = [frame.words for frame in self.frames if frame.texts[:1] == ["for"] and len(frame.words) > 2]
        return {words[1].name: words[1].span for words in loops}


def cursor_at(outline: Outline, offset: int) -> Cursor | None:
    """None inside a comment."""
    source, statement = outline.source, outline.statement_before(offset)
    position = statement.span.start if statement else 0
    nesting = _Nesting()
    while True:
        kind, start, end = next_token(source.text, position)
        if source.text[start:end] == '"' and "\n" not in source.text[start:offset]:
            kind, end = "STRING", max(offset, end)
        if kind in _WORD_KINDS and start <= offset <= end:
            span = Span(source, start, end)
            break
        if start >= offset:
            if "#" in source.text[position:offset]:
                return None
            span = Span(source, offset, offset)
            break
        nesting.take(kind, Span(source, start, end))
        position = end
    nesting.settle_line(span.text)
    return Cursor(Word(span.text, span, True), nesting.frames)


class _Nesting:
    def __init__(self) -> None:
        self.frames = [Frame("statements", 0)]
        self._line_ended = False

    def take(self, kind: str, span: Span) -> None:
        text, frame = span.text, self.frames[-1]
        if text == "\n":
            self._line_ended = True
            return
        self.settle_line(text)
        if text == ";":
            frame.words.clear()
        elif text in ("(", "[", "{"):
            self.frames.append(Frame(_opened(text, frame), span.start))
        elif text in (")", "]", "}"):
            self._close(span)
        else:
            is_name = kind == "STRING" or (kind == "NAME" and text not in lexicon().literals)
            frame.words.append(Word(text, span, is_name))

    def settle_line(self, following: str) -> None:
        """Whether a line break ended the statement or row is known only once the next line begins."""
        frame, ended, self._line_ended = self.frames[-1], self._line_ended, False
        if not ended or frame.kind not in ("statements", "table"):
            return
        texts = frame.texts
        goes_on = following in _GOES_ON_BEFORE or frame.last in _GOES_ON_AFTER
        awaits_else = following == "else" and texts.count("if") > texts.count("else")
        if not (goes_on or awaits_else or (following == "{" and frame.kind == "statements")):
            frame.words.clear()

    def _close(self, closer: Span) -> None:
        if len(self.frames) == 1:
            return
        closed = self.frames.pop()
        words = self.frames[-1].words
        if closed.kind == "index":
            words[-1] = words[-1]._replace(span=words[-1].span._replace(end=closer.end))
        elif closed.kind == "group" and not words:
            words += closed.words  # The targets of `(A, B) ~`.
        else:
            words.append(Word("()", closer._replace(start=closed.start)))


def _opened(bracket: str, frame: Frame) -> Kind:
    if bracket == "(":
        return "group"
    if bracket == "[":
        return "index" if frame.words and frame.words[-1].is_name else "list"
    if frame.last == "table":
        return "table"
    return "statements" if frame.texts[:1] == ["for"] and frame.last != "in" else "set"
