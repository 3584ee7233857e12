"""Applies the TextMate grammar, so that Pygments and the language server colour a text as VS Code does."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TypeVar

from bnlang.base.files import bundled_folder

_Colour = TypeVar("_Colour")


def coloured(text: str, palette: Mapping[str, _Colour]) -> Iterator[tuple[_Colour | None, int, int]]:
    """Pieces that cover the text, each with the colour of the first key of `palette` that its scope starts with."""
    pattern, scopes = _rules()
    colours = [next((palette[key] for key in palette if scope.startswith(key)), None) for scope in scopes]
    for match in pattern.finditer(text):
        yield colours[match.lastindex - 1] if match.lastindex else None, *match.span()


@cache
def _rules() -> tuple[re.Pattern[str], list[str]]:
    rules = json.loads((bundled_folder("grammars") / "bn.tmLanguage.json").read_bytes())["patterns"]
    choices = "|".join(f"({rule['match']})" for rule in rules)
    return re.compile(rf"{choices}|\s+|."), [rule["name"] for rule in rules]
