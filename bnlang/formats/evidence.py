"""Evidence files: a JSON object of findings, or UAI's list of numbers."""

import json
import re

from bnlang.base.errors import fault
from bnlang.base.files import PathLike, read_source
from bnlang.base.source import Source, Span
from bnlang.model.network import Network

_KEY_OR_BRACE = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[{}]')


def read_evidence(path: PathLike, network: Network) -> dict[str, object]:
    """The findings in a file, by variable. Values from JSON are as written: inference judges them."""
    source = read_source(path)
    if re.match(r"\s*[\d#]", source.text):
        from bnlang.formats.uai import read_findings

        return read_findings(source, network)
    return _read_json(source)


def _read_json(source: Source) -> dict[str, object]:
    hint = 'evidence is a JSON object, such as {"Rain": true, "Traffic": "slow"}'
    try:
        findings = json.loads(source.text)
    except json.JSONDecodeError as error:
        message = f"this is not valid JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')}"
        raise fault(message, Span(source, error.pos, error.pos + 1), hint) from None
    except (RecursionError, ValueError):
        raise fault("this JSON is nested too deeply, or has too long a number", Span(source, 0, 1), hint) from None
    if not isinstance(findings, dict):
        raise fault("this JSON is not an object", Span(source, 0, 1), hint)
    _refuse_repeated_keys(source)
    return findings


def _refuse_repeated_keys(source: Source) -> None:
    """The JSON library keeps the last of them in silence, and knows no places."""
    open_objects: list[set[str]] = []
    for match in _KEY_OR_BRACE.finditer(source.text):
        if match[0] == "{":
            open_objects.append(set())
        elif match[0] == "}":
            open_objects.pop()
        elif match[2]:
            key = json.loads(match[1])
            if key in open_objects[-1]:
                raise fault(f"'{key}' is given twice", Span(source, *match.span(1)))
            open_objects[-1].add(key)
