"""The closing comment that names the variables whose `worth` counts cases that EM filled in, rather than saw.

Such a `worth` overstates what is known: an interval drawn from it would be far too narrow.
"""

import json
import re
from collections.abc import Iterable

from bnlang.model.network import Network

_OPENING = "# EM filled in some of the cases behind the worth of: "
_LINE = re.compile(f"^{_OPENING}(.*)\n?", re.MULTILINE)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


def filled_in(network: Network) -> set[str]:
    text = network.source.text if network.source else ""
    listed = {name for line in _LINE.findall(text) for name in _QUOTED.findall(line)}
    return {name for name in network.variables if _quoted(name) in listed} if listed else set()


def with_filled_in(text: str, names: Iterable[str]) -> str:
    """The text with a comment for just these names, or with none."""
    listed = ", ".join(sorted(set(map(_quoted, names))))
    if not listed and _OPENING not in text:
        return text
    return _LINE.sub("", text).rstrip() + "\n" + f"\n{_OPENING}{listed}\n" * bool(listed)


def _quoted(name: str) -> str:
    """An element stands for its whole array, which keeps the line short."""
    return json.dumps(re.sub(r"\[[\d,]+\]$", "", name), ensure_ascii=False)
