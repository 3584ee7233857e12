"""The TextMate grammar, and the Pygments lexer made from it, keep in step with the language."""

import json
import re

import pytest
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String

from bnlang.base.files import bundled_folder
from bnlang.editor.lexer import BnLexer
from bnlang.language.distributions.catalogue import NAMES
from bnlang.language.formulas.operators import FUNCTIONS
from bnlang.language.syntax.lexicon import lexicon, next_token

GRAMMARS = bundled_folder("grammars")
GRAMMAR = json.loads((GRAMMARS / "bn.tmLanguage.json").read_bytes())
AWKWARD = 'X2 | 2x, वर्षा, "a \\" # b" ~ [1..6, .5e-3, 20 %, format, invar] # "done\n'


def words_of(*scopes):
    patterns = [rule["match"] for rule in GRAMMAR["patterns"] if rule["name"].startswith(scopes)]
    return set(re.findall(r"(?<!\\)[a-z_]{2,}", " ".join(patterns)))


def kinds(text):
    return {piece: kind for kind, piece in BnLexer().get_tokens(text)}


def test_the_grammar_lists_exactly_the_languages_words():
    assert words_of("keyword") == {text for text in lexicon().literals if text.isalpha()}
    assert words_of("support.function.distribution") == set(NAMES)
    assert words_of("support.function.formula") == set(FUNCTIONS)


@pytest.mark.parametrize("model", [None, *sorted(bundled_folder("models").glob("*.bn"))], ids=lambda p: p and p.stem)
def test_tokens_are_the_parsers(model):
    text = model.read_text(encoding="utf-8") if model else AWKWARD
    pieces = list(BnLexer().get_tokens_unprocessed(text))
    assert "".join(piece for _, _, piece in pieces) == text
    for start, kind, piece in pieces:
        if piece.strip() and kind not in Comment:
            terminal, *span = next_token(text, start)
            assert span == [start, start + len(piece)]
            assert (kind in Number, kind in String) == (terminal == "NUMBER", terminal == "STRING")


def test_a_keyword_used_as_a_name_is_a_name():
    assert kinds("loss Pay = 1")["loss"] is Keyword
    assert kinds("loss ~ 0.1")["loss"] is Name
    assert kinds("var Door : {in, out}")["in"] is Name


def test_pygments_finds_the_lexer():
    assert isinstance(get_lexer_by_name("bn"), BnLexer)
    assert isinstance(get_lexer_for_filename("model.bn"), BnLexer)


def test_the_extension_names_the_grammar_and_its_own_files():
    manifest = json.loads((GRAMMARS / "vscode" / "package.json").read_bytes())
    (language,), (grammar,) = manifest["contributes"]["languages"], manifest["contributes"]["grammars"]
    assert (grammar["language"], grammar["scopeName"]) == (language["id"], GRAMMAR["scopeName"])
    assert (GRAMMARS / grammar["path"]).exists()
    assert all((GRAMMARS / "vscode" / name).exists() for name in (manifest["main"], language["configuration"]))
