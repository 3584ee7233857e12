"""What may stand at the cursor: whose states, and which other kinds of word."""

from enum import Flag, auto
from typing import NamedTuple

from bnlang.editor.cursor import Cursor, Frame, Word
from bnlang.editor.outline import Outline
from bnlang.language.syntax.lexicon import STATEMENT_KEYWORDS


class Fits(Flag):
    NOTHING = 0
    VARIABLES = auto()
    CONSTANTS = auto()
    FUNCTIONS = auto()
    DISTRIBUTIONS = auto()
    DOMAINS = auto()
    STATEMENTS = auto()
    FORMULA = VARIABLES | CONSTANTS | FUNCTIONS


class Place(NamedTuple):
    """`states_of` names a variable or an array."""

    fits: Fits = Fits.NOTHING
    states_of: str | None = None
    keywords: tuple[str, ...] = ()


def place_of(cursor: Cursor, outline: Outline) -> Place:
    frames, statement = cursor.frames, cursor.statement
    inner, keyword = frames[-1], _keyword(statement)
    if inner.kind == "index" or keyword == "for":
        return Place(Fits.CONSTANTS)
    if keyword in ("var", "decision"):
        return Place(Fits.DOMAINS | Fits.CONSTANTS) if inner is statement and inner.last == ":" else Place()
    if keyword in ("const", "network"):
        return Place(Fits.CONSTANTS | Fits.FUNCTIONS) if "=" in statement.texts else Place()
    if not {"~", "="} & set(statement.texts):
        return Place(Fits.VARIABLES if inner.words or inner is not statement else Fits.VARIABLES | Fits.STATEMENTS)
    target = statement.words[1 if keyword else 0].name
    if keyword == "observe":
        return Place(states_of=target)
    return _compared(frames, outline) or _pattern(cursor, outline) or _value(frames, target)


def _keyword(statement: Frame) -> str | None:
    """The word that starts the statement, unless it is a variable's name, as in `loss ~ 0.1`."""
    first, second = [*statement.texts, "", ""][:2]
    return first if first in STATEMENT_KEYWORDS and second not in ("~", "=", "|", ",") else None


def _compared(frames: list[Frame], outline: Outline) -> Place | None:
    """After `X ==`, or inside `X in {...}`."""
    in_set = frames[-1].kind == "set"
    frame = frames[-2] if in_set else frames[-1]
    if len(frame.words) < 2 or frame.last not in (("in",) if in_set else ("==", "!=")):
        return None
    name = frame.words[-2].name
    variables = outline.variables(name)
    if not variables:
        return Place(Fits.FORMULA)
    is_arithmetic = variables[0].domain.numbers is not None and not in_set
    return Place(Fits.FORMULA if is_arithmetic else Fits.NOTHING, name)


def _pattern(cursor: Cursor, outline: Outline) -> Place | None:
    """Before a row's arrow."""
    in_set = cursor.frames[-1].kind == "set"
    row = cursor.frames[-2 if in_set else -1]
    if row.kind != "table" or "->" in row.texts:
        return None
    column = row.texts.count(",")
    keywords = () if in_set else ("*",) if row.words else ("*", "else")
    for parent in _parents(cursor.statement):
        column -= outline.width(parent.span.text, cursor.counters)
        if column < 0:
            return Place(states_of=parent.name, keywords=keywords)
    return Place()


def _parents(statement: Frame) -> list[Word]:
    texts = statement.texts
    end = next(at for at, text in enumerate(texts) if text in ("~", "="))
    return [word for word in statement.words[texts.index("|") + 1 : end] if word.text != ","] if "|" in texts else []


def _value(frames: list[Frame], target: str) -> Place:
    """Somewhere in a distribution or formula."""
    inner = frames[-1]
    if inner.kind == "list":
        if inner.last in ("", ",") and not _holds_numbers(frames):
            return Place(states_of=target, keywords=("rest",))
        return Place(Fits.FORMULA, keywords=("rest",))
    if inner.kind == "group":
        return Place(Fits.FORMULA, keywords=("leak",) * frames[-2].last.startswith("noisy_"))
    if inner.last in ("~", "->", "then", "else"):
        return Place(Fits.FORMULA | Fits.DISTRIBUTIONS, target, ("table", "if"))
    if inner.last == "=":
        return Place(Fits.FORMULA, target, ("table", "if"))
    return Place(Fits.FORMULA, keywords=("and", "or", "not", "then", "else", "worth"))


def _holds_numbers(frames: list[Frame]) -> bool:
    """Whether the innermost list is one of weights or means, which states do not label."""
    return any(frame.last in ("noisy_or", "normal") for frame in frames[:-1])
