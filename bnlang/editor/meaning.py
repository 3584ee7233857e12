"""What the word at a place refers to."""

from typing import NamedTuple

from bnlang.base.source import Span
from bnlang.editor.cursor import Word, cursor_at
from bnlang.editor.outline import Outline
from bnlang.editor.places import Fits, place_of
from bnlang.language.syntax import tree
from bnlang.model.variable import Variable

_LONGEST_INDEX = 200


class Meaning(NamedTuple):
    """`name` is None for a state or a loop's counter. `variables` are those that the word stands for."""

    word: Span
    definition: Span
    name: str | None = None
    variables: tuple[Variable, ...] = ()


def meaning_at(outline: Outline, offset: int) -> Meaning | None:
    cursor = cursor_at(outline, offset)
    if cursor is None or not cursor.word.text:
        return None
    word, place = cursor.word, place_of(cursor, outline)
    declared = outline.symbols.declared.get(word.name)
    owners = outline.variables(place.states_of or "")
    state = owners[0].domain.find(word.name) if owners else None
    if place.states_of and state is not None and not (declared and Fits.VARIABLES in place.fits):
        listed = outline.state_span(place.states_of, owners[0].states[state])
        return Meaning(word.span, listed or outline.symbols.declared[place.states_of])
    if word.text in cursor.counters:
        return Meaning(word.span, cursor.counters[word.text])
    # Where nothing is to be completed, words are new: states being listed, a title or a description.
    is_declaration = declared is not None and declared.start == word.span.start
    is_new = place.fits == Fits.NOTHING and not place.states_of and not is_declaration
    if declared is None or is_new:
        return None
    return Meaning(word.span, declared, word.name, tuple(_variables(word, outline, is_declaration)))


def _variables(word: Word, outline: Outline, is_declaration: bool) -> list[Variable]:
    following = outline.source.text[word.span.end : word.span.end + _LONGEST_INDEX]
    if following.startswith("[") and not is_declaration:
        return outline.elements(f"{word.text}{following.partition(']')[0]}]") or outline.variables(word.name)
    return outline.variables(word.name)


def declared_as(outline: Outline, name: str) -> str:
    """The statement that declares this name, without the other names in it."""
    statement = outline.declaration(name)
    if not isinstance(statement, tree.Declaration):
        return statement.span.text if statement else ""
    reference = next(each for each in statement.names if tree.name_of(each).text == name)
    rest = outline.source.text[statement.domain.span.start : statement.span.end]
    return f"{statement.keyword} {reference.span.text} : {rest}"
