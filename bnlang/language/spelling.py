"""Names and states as `.bn` text: bare where that reads back the same, and else quoted."""

import re

from bnlang.language.syntax.lexicon import lexicon, next_token

_SPECIAL_STATES = frozenset({"rest", "uniform"})
_SPECIAL_NAMES = _SPECIAL_STATES | {"true", "false", "leak", "order"}
_NUMERIC_STATE = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?:/[0-9]+)?"


def quoted(text: str) -> str:
    import json

    return json.dumps(text, ensure_ascii=False)


def spell_name(text: str) -> str:
    return text if _is_plain_word(text) and text not in _SPECIAL_NAMES else quoted(text)


def spell_state(text: str) -> str:
    is_bare = (_is_plain_word(text) and text not in _SPECIAL_STATES) or re.fullmatch(_NUMERIC_STATE, text)
    return text if is_bare else quoted(text)


def _is_plain_word(text: str) -> bool:
    return next_token(text, 0) == ("NAME", 0, len(text)) and text not in lexicon().literals
