"""The Lark parsers of the files in grammars/, and their complaints as located problems."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from lark import Lark, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from bnlang.base.errors import Error, Problem, fault
from bnlang.base.files import bundled_folder
from bnlang.base.limits import MOST_NESTING
from bnlang.base.source import Source, Span

_MOST_ALTERNATIVES = 6
_LONGEST_QUOTE = 30
_CHANGE_OF_DEPTH = {"LBRACE": 1, "RBRACE": -1}


@cache
def parser_for(name: str, builder: type[Transformer[Any, Any]] | None = None) -> Lark:
    """The LALR parser of grammars/NAME.lark. A `builder` turns each rule into a value as soon as it is read."""
    grammar = (bundled_folder("grammars") / f"{name}.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", transformer=builder() if builder else None)


def parse_source(parser: Lark, source: Source, words: Mapping[str, str]) -> Any:
    """The whole text's tree, or an Error at its first fault.

    `words` describes terminals, as in {"NAME": "a name"}. Others are shown by their text, or else by their name.
    """
    reading: Any = parser.parse_interactive(source.text)
    depth = 0
    try:
        for token in reading.iter_parse():
            depth += _CHANGE_OF_DEPTH.get(token.type, 0)
            if depth > MOST_NESTING:
                raise too_deep(Span(source, token.start_pos, token.end_pos))
        return reading.feed_eof()
    except UnexpectedInput as error:
        raise Error(_syntax_problem(error, reading.accepts(), parser, source, words)) from None


def too_deep(bracket: Span) -> Error:
    return fault(f"brackets nest more than {MOST_NESTING} deep here", bracket)


def _syntax_problem(
    error: UnexpectedInput, accepted: Iterable[str], parser: Lark, source: Source, words: Mapping[str, str]
) -> Problem:
    text = source.text
    if isinstance(error, UnexpectedToken) and error.token.type != "$END":
        start = error.token.start_pos or 0
        span = Span(source, start, start + len(error.token))
    elif isinstance(error, UnexpectedCharacters):
        start = error.pos_in_stream or 0
        span = Span(source, start, start + 1)
    else:
        span = Span(source, len(text.rstrip()), len(text.rstrip()))
    return Problem(unexpected(span, alternatives(_describe_terminal(name, parser, words) for name in accepted)), span)


def unexpected(span: Span, wanted: str) -> str:
    """Say what was found and, unless `wanted` is empty, what could stand there."""
    found = describe_found(span)
    return f"expected {wanted}, but found {found}" if wanted else f"did not expect {found} here"


def _describe_terminal(name: str, parser: Lark, words: Mapping[str, str]) -> str:
    if name in words:
        return words[name]
    if name == "$END":
        return "the end of the file"
    pattern = parser.get_terminal(name).pattern
    return f"'{pattern.value}'" if pattern.type == "str" else name.strip("_").replace("_", " ").lower()


def describe_found(span: Span) -> str:
    line = span.text.partition("\n")[0]
    if not line:
        return "the end of the line" if span.text else "the end of the file"
    return f"'{line[:_LONGEST_QUOTE]}{'...' * (len(line) > _LONGEST_QUOTE)}'"


def alternatives(choices: Iterable[str]) -> str:
    """`a, b or c`; empty when there are too many to help."""
    distinct = sorted(
        set(choices) - {""}, key=lambda choice: (choice.startswith("the "), choice.startswith("'"), choice)
    )
    if len(distinct) > _MOST_ALTERNATIVES:
        return ""
    return " or ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))
