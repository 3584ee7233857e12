"""The words to offer at a place, the likeliest first."""

from collections.abc import Iterator

from lsprotocol.types import CompletionItem, CompletionList, TextEdit
from lsprotocol.types import CompletionItemKind as Kind

from bnlang.editor.cursor import Cursor, Word, cursor_at
from bnlang.editor.document import Document
from bnlang.editor.outline import Outline
from bnlang.editor.places import Fits, place_of
from bnlang.language.distributions.catalogue import NAMES
from bnlang.language.formulas.operators import FUNCTIONS
from bnlang.language.spelling import spell_name, spell_state
from bnlang.language.syntax import tree
from bnlang.language.syntax.lexicon import STATEMENT_KEYWORDS

_MOST_OFFERS = 500
_BUILT_IN = {
    Fits.DOMAINS: (Kind.Class, ("bool", "real")),
    Fits.DISTRIBUTIONS: (Kind.Function, NAMES),
    Fits.FUNCTIONS: (Kind.Function, FUNCTIONS),
    Fits.STATEMENTS: (Kind.Keyword, STATEMENT_KEYWORDS),
}


def completions(document: Document, offset: int) -> CompletionList:
    cursor = cursor_at(document.outline, offset)
    if cursor is None:
        return CompletionList(items=[], is_incomplete=False)
    items = list(_offers(cursor, document.outline))
    is_long = len(items) > _MOST_OFFERS
    if is_long:
        typed = document.source.text[cursor.word.span.start : offset].strip('"').casefold()
        items = [item for item in items if item.label.strip('"').casefold().startswith(typed)][:_MOST_OFFERS]
    replaced = document.range(*_replaced(cursor.word, offset))
    for rank, item in enumerate(items):
        item.sort_text = f"{rank:03}"
        item.filter_text = item.label if cursor.word.text.startswith('"') else item.label.strip('"')
        item.text_edit = TextEdit(replaced, item.label)
    return CompletionList(items=items, is_incomplete=is_long)


def _replaced(word: Word, offset: int) -> tuple[int, int]:
    """What has been typed, and the closing quote that an editor adds."""
    return word.span.start, word.span.end if word.text.startswith('"') and offset > word.span.start else offset


def _offers(cursor: Cursor, outline: Outline) -> Iterator[CompletionItem]:
    place = place_of(cursor, outline)
    for variable in outline.variables(place.states_of or "")[:1]:
        for state in variable.states:
            yield CompletionItem(spell_state(state), kind=Kind.EnumMember, detail=f"state of {place.states_of}")
    if Fits.CONSTANTS in place.fits:
        yield from (CompletionItem(name, kind=Kind.Constant, detail="loop counter") for name in cursor.counters)
    yield from _declared(outline, place.fits)
    for fit, (kind, words) in _BUILT_IN.items():
        if fit in place.fits:
            yield from (CompletionItem(word, kind=kind) for word in words)
    yield from (CompletionItem(word, kind=Kind.Keyword) for word in place.keywords)


def _declared(outline: Outline, fits: Fits) -> Iterator[CompletionItem]:
    for name in outline.symbols.declared:
        statement = outline.declaration(name)
        if isinstance(statement, tree.Declaration) and Fits.VARIABLES in fits:
            yield CompletionItem(spell_name(name), kind=Kind.Variable, detail=statement.domain.span.text[:80])
        elif isinstance(statement, tree.Constant) and Fits.CONSTANTS in fits:
            yield CompletionItem(spell_name(name), kind=Kind.Constant, detail=statement.value.span.text[:80])
