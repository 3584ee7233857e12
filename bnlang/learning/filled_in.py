"""The closing comment that names the variables whose `worth` counts cases that EM filled in, rather than saw.

Such a `worth` is the right weight for learning further, but an interval drawn from it would be far too narrow.
"""

import json
import re
from collections.abc import Iterable

_OPENING = "# EM filled in some of the cases behind the worth of: "
_LINE = re.compile(f"^{_OPENING}(.*)\n?", re.MULTILINE)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


def is_filled_in(name: str, listed: set[str]) -> bool:
    return _quoted(name) in listed


def listed_in(text: str) -> set[str]:
    return {name for line in _LINE.findall(text) for name in _QUOTED.findall(line)}


def with_listed(text: str, names: Iterable[str]) -> str:
    listed = listed_in(text).union(map(_quoted, names))
    return f"{_LINE.sub('', text).rstrip()}\n\n{_OPENING}{', '.join(sorted(listed))}\n" if listed else text


def _quoted(name: str) -> str:
    """An element stands for its whole array, which keeps the line short."""
    return json.dumps(re.sub(r"\[[\d,]+\]$", "", name), ensure_ascii=False)
