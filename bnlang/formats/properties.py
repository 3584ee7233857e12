"""The free-text properties of BIF and XMLBIF, such as `observed true` and `description = ...`."""

import re
from collections.abc import Iterable

from bnlang.base.source import Span
from bnlang.formats.builder import SAVED_EVIDENCE, Builder, description_of, unsupported

_PROPERTY = re.compile(r'\s*"?([^\s="]*)\s*=?(.*)', re.DOTALL)


def read_properties(texts: Iterable[str]) -> dict[str, str]:
    matches = filter(None, map(_PROPERTY.match, texts))
    return {match[1].lower(): match[2].strip().strip('"') for match in matches}


def describe_variable(builder: Builder, name: str, properties: dict[str, str]) -> str:
    """The variable's description. Evidence among its properties gets a notice."""
    if not properties:
        return ""
    if "observed" in properties:
        builder.remark(SAVED_EVIDENCE, name)
    return description_of(name, properties.get("label", ""), properties.get("description", ""))


def check_plain_table(name: str, properties: dict[str, str], span: Span) -> None:
    if "function" in properties:
        hint = "the file does not say whether its rows include the leak: save full tables, or XDSL"
        raise unsupported(name, f"a noisy gate (property function {properties['function']})", span, hint)
