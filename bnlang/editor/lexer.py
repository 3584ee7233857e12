"""The Pygments lexer. Pygments finds it through the package's entry point."""

from collections.abc import Iterator
from typing import Any

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text

from bnlang.editor.colours import coloured

_PALETTE = {
    "comment": Comment.Single,
    "string": String.Double,
    "constant.numeric": Number,
    "constant.language": Keyword.Constant,
    "keyword.operator": Operator,
    "keyword": Keyword,
    "support.type": Keyword.Type,
    "support.function": Name.Builtin,
    "punctuation": Punctuation,
    "meta.name": Name,
}


class BnLexer(Lexer):
    """Bayesian networks in bnlang's `.bn` text."""

    name = "bnlang"
    aliases = ("bn", "bnlang")
    filenames = ("*.bn",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        for kind, start, end in coloured(text, _PALETTE):
            yield start, kind or Text, text[start:end]
