"""A tree node for each rule and terminal of grammars/bn.lark."""

from typing import Any

from lark import Transformer

from bnlang.base.errors import fault
from bnlang.base.source import Span
from bnlang.language.syntax import tree
from bnlang.language.syntax.precedence import grouped
from bnlang.language.syntax.tree import Token, joined

Parts = list[Any]


def unquoted(literal: str) -> str:
    """The text of a quoted string. Raises ValueError for a bad escape."""
    if "\\" not in literal:
        return literal[1:-1]
    import json

    # Encoding refuses half of a surrogate pair, which could never be printed.
    return str(json.loads(literal, strict=False)).encode().decode()


def _whole(parts: Parts) -> Span:
    return joined(parts[0].span, parts[-1].span)


class Builder(Transformer[Any, Any]):
    block = references = expressions = items = rows = patterns = tuple

    def NAME(self, token: Token) -> tree.Name:
        return tree.Name(token.text, False, token.span)

    def STRING(self, token: Token) -> tree.Name:
        try:
            return tree.Name(unquoted(token.text), True, token.span)
        except ValueError:
            raise fault("this string has a bad escape", token.span, r"write \\ for a backslash") from None

    def NUMBER(self, token: Token) -> tree.Number:
        return tree.Number(token.text, token.span)

    def start(self, parts: Parts) -> Any:
        return parts[0]

    def title(self, parts: Parts) -> tree.Title:
        return tree.Title(parts[1].text, _whole(parts))

    def declaration(self, parts: Parts) -> tree.Declaration:
        keyword, names, _, domain, *description = parts
        return tree.Declaration(keyword.text, names, domain, description[0].text if description else "", _whole(parts))

    def constant(self, parts: Parts) -> tree.Constant:
        return tree.Constant(parts[1], parts[3], _whole(parts))

    def observation(self, parts: Parts) -> tree.Observation:
        return tree.Observation(parts[1], parts[3], _whole(parts))

    def loop(self, parts: Parts) -> tree.Loop:
        return tree.Loop(parts[1], parts[3], parts[5], _whole(parts))

    def definition(self, parts: Parts) -> tree.Definition:
        (kind, targets, first, given), operator, value = parts
        return tree.Definition(kind, targets, given, operator.text, value, joined(first, value.span))

    def broken(self, parts: Parts) -> tree.Broken:
        return tree.Broken(parts[0].span)

    def head(self, parts: Parts) -> tuple[Any, ...]:
        return *parts[0], parts[1] if len(parts) > 1 else ()

    def separate(self, parts: Parts) -> tuple[Any, ...]:
        return "separate", parts[0], parts[0][0].span

    def joint(self, parts: Parts) -> tuple[Any, ...]:
        return "joint", parts[1], parts[0].span

    def loss(self, parts: Parts) -> tuple[Any, ...]:
        return "loss", (parts[1],), parts[0].span

    def indexed(self, parts: Parts) -> tree.Indexed:
        return tree.Indexed(parts[0], parts[2], _whole(parts))

    def operation(self, parts: Parts) -> tree.Expression:
        return grouped(parts)

    def unknown(self, parts: Parts) -> tree.Unknown:
        return tree.Unknown(parts[0].span)

    def group(self, parts: Parts) -> Any:
        parts[1].span = _whole(parts)
        return parts[1]

    def call(self, parts: Parts) -> tree.Call:
        return tree.Call(parts[0], parts[2], _whole(parts))

    def listing(self, parts: Parts) -> tree.Listing:
        return tree.Listing(parts[1], _whole(parts))

    def state_set(self, parts: Parts) -> tree.StateSet:
        return tree.StateSet(parts[1], _whole(parts))

    def conditional(self, parts: Parts) -> tree.Conditional:
        _, condition, _, result, _, otherwise = parts
        if isinstance(otherwise, tree.Conditional):
            return tree.Conditional((condition, *otherwise.conditions), (result, *otherwise.results), _whole(parts))
        return tree.Conditional((condition,), (result, otherwise), _whole(parts))

    def table(self, parts: Parts) -> tree.TableText:
        return tree.TableText(parts[2], _whole(parts))

    def plain_table(self, parts: Parts) -> tree.TableText:
        return tree.TableText(None, parts[0].span)

    def item(self, parts: Parts) -> tree.Item:
        return tree.Item(parts[0] if len(parts) > 1 else None, parts[-1])

    def row(self, parts: Parts) -> tree.Row:
        head, _, value = parts
        if isinstance(head, Token):
            return tree.Row(None, value, _whole(parts))
        return tree.Row(head, value, joined(head[0].span, value.span))

    def wildcard(self, parts: Parts) -> tree.Wildcard:
        return tree.Wildcard(parts[0].span)
