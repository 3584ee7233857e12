"""Faults in a user's input, as values, and their one renderer."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bnlang.base.limits import MOST_PROBLEMS_SHOWN
from bnlang.base.source import Span

_EXCERPT_REACH = 80
_MOST_COMPARED = 1000
_LONGEST_MESSAGE = 4000


class Problem(NamedTuple):
    message: str
    span: Span | None = None
    hint: str | None = None

    def __str__(self) -> str:
        lines = [f"{self.span}: error: {_abridged(self.message)}" if self.span else _abridged(self.message)]
        if self.span:
            lines += _excerpt(self.span)
        if self.hint:
            lines.append(f"  hint: {_abridged(self.hint)}")
        return printable("\n".join(lines))


class Error(Exception):
    """A fault in a model, evidence, data or option. `problems` holds each independent mistake."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)

    def __str__(self) -> str:
        parts = [str(problem) for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        if len(self.problems) > MOST_PROBLEMS_SHOWN:
            parts.append(f"...and {len(self.problems) - MOST_PROBLEMS_SHOWN:,} more mistakes")
        return "\n\n".join(parts)


class Notice(UserWarning):
    """Something about the input that the user should know, though the result is right."""


def fault(message: str, span: Span | None = None, hint: str | None = None) -> Error:
    return Error(Problem(message, span, hint))


def raise_all(problems: Iterable[Problem]) -> None:
    """Raise the problems, if any, once each and in the order of the text."""
    ordered = sorted(dict.fromkeys(problems), key=lambda problem: problem.span.start if problem.span else -1)
    if ordered:
        raise Error(*ordered)


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that the word is most likely a misspelling of."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    word = word.casefold()[:200]
    close = difflib.get_close_matches(word, _shortlist(word, list(by_folded)), n=1, cutoff=0.6)
    return by_folded[close[0]] if close else None


def _shortlist(word: str, choices: list[str]) -> list[str]:
    """Comparing is slow, so of very many choices, only those that start or end most like the word."""
    for length in range(1, len(word) + 1):
        if len(choices) <= _MOST_COMPARED:
            break
        start, end = word[:length], word[-length:]
        choices = [choice for choice in choices if choice.startswith(start) or choice.endswith(end)] or choices
    return choices[:_MOST_COMPARED]


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    meant = closest(word, choices)
    return None if meant is None else f"did you mean '{meant}'?"


def listing(items: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def printable(text: str) -> str:
    """The text with control characters made visible, so that a name cannot steer a terminal."""
    return text.translate(_CONTROL_CHARACTERS)


_CONTROL_CHARACTERS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if code != 10} | {9: " "}


def _abridged(message: str) -> str:
    """A message quotes names, which can be of any length."""
    half = _LONGEST_MESSAGE // 2
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:half]}...{message[-half:]}"


def _excerpt(span: Span) -> list[str]:
    text = span.source.text
    line_start = text.rfind("\n", 0, span.start) + 1
    line_end = text.find("\n", span.start)
    line_end = len(text) if line_end < 0 else line_end
    start, end = max(line_start, span.start - _EXCERPT_REACH), min(line_end, span.start + _EXCERPT_REACH)
    before = "..." * (start > line_start) + text[start : span.start]
    shown = before + text[span.start : end] + "..." * (end < line_end)
    carets = "^" * max(1, display_width(text[span.start : min(span.end, end)]))
    number = str(span.line)
    return [f"  {number} | {shown}", f"  {' ' * len(number)} | {' ' * display_width(before)}{carets}"]


def display_width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
