"""Blocks of numbers, read in bulk. The place of a single number is worked out only for an error."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.source import Source, Span
from bnlang.model.arrays import Floats

_WORD = re.compile(r"\S+")
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)


def span_of(source: Source, token: str) -> Span:
    """The place of one of Lark's tokens."""
    start: int = token.start_pos  # type: ignore[attr-defined]
    return Span(source, start, start + len(token))


def find_word(within: Span, word: str) -> Span:
    """The first place of a whole word, or else all of `within`."""
    match = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search(within.source.text, within.start, within.end)
    return Span(within.source, *match.span()) if match else within


def blanked(text: str, comment: re.Pattern[str]) -> str:
    """The text with spaces for comments, so that places stay put. A match of the first group, a string, is kept."""
    return comment.sub(lambda match: match[0] if match.lastindex else " " * len(match[0]), text)


class Block(NamedTuple):
    """Words between white space. `text` lines up with the source from `span.start`."""

    text: str
    span: Span

    def place(self, position: int) -> Span:
        """The place of the word at this position, or of the block's end."""
        word = next(islice(_WORD.finditer(self.text), position, None), None)
        start, end = word.span() if word else (len(self.text.rstrip()),) * 2
        return Span(self.span.source, self.span.start + start, self.span.start + end)

    def numbers(self) -> Floats:
        if not self.text or self.text.isspace():
            return np.empty(0)
        try:
            return number_rows([self.text.replace("\n", " ")]).ravel()
        except ValueError:
            position = next((at for at, word in enumerate(self.text.split()) if not _NUMBER.fullmatch(word)), 0)
            place = self.place(position)
            raise fault(f"expected a number, but found '{place.text[:30]}'", place) from None


def number_rows(lines: Sequence[str]) -> Floats:
    """A row for each line that is not blank. A ValueError means a bad number, or rows of unequal length."""
    return np.loadtxt(lines, comments=None, ndmin=2)
