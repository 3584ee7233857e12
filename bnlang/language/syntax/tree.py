"""The syntax tree. Every node's `span` is exactly its text, so an edit can replace one node and keep the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from bnlang.base.source import Span
from bnlang.language.records import record


class Token(NamedTuple):
    type: str
    text: str
    span: Span


@record
class Name:
    """A word or a quoted string: a variable, a constant or a state, as its place decides."""

    text: str
    quoted: bool
    span: Span


@record
class Number:
    text: str
    span: Span


@record
class Unknown:
    """`?`"""

    span: Span


@record
class Wildcard:
    """`*` in a row's pattern."""

    span: Span


@record
class Indexed:
    name: Name
    indices: tuple[Expression, ...]
    span: Span


class Item(NamedTuple):
    """`value` or `label: value`, between brackets."""

    label: Expression | None
    value: Expression


@record
class Call:
    name: Name
    items: tuple[Item, ...]
    span: Span


@record
class Listing:
    """`[...]`"""

    items: tuple[Item, ...]
    span: Span


@record
class StateSet:
    """`{...}`"""

    items: tuple[Item, ...]
    span: Span


@record
class Prefixed:
    operator: str
    operand: Expression
    span: Span


@record
class Chain:
    """Operands with an operator between each two, all of one precedence. `a..b` and `p worth n` are chains too."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]
    span: Span


@record
class Conditional:
    """`if ... then ... else if ... then ... else ...`, with one more result than conditions."""

    conditions: tuple[Expression, ...]
    results: tuple[Expression, ...]
    span: Span


@record
class Broken:
    """A statement or row with a syntax error, which has been reported."""

    span: Span


@record
class Row:
    """`patterns` is None for `else`."""

    patterns: tuple[Expression | Wildcard, ...] | None
    value: Expression
    span: Span


@record
class TableText:
    """`table {...}`. In a long text, plain rows are left unread and `rows` is None: `parser.rows_of` gives them."""

    rows: tuple[Row | Broken, ...] | None
    span: Span


Reference = Name | Indexed
Expression = Reference | Number | Unknown | Call | Listing | StateSet | Prefixed | Chain | Conditional | TableText


@record
class Title:
    text: str
    span: Span


@record
class Declaration:
    """`keyword` is `var` or `decision`. An indexed name declares an array of that size."""

    keyword: str
    names: tuple[Reference, ...]
    domain: Expression
    description: str
    span: Span


@record
class Constant:
    name: Name
    value: Expression
    span: Span


@record
class Observation:
    target: Reference
    value: Expression
    span: Span


@record
class Definition:
    """`targets | given ~ value`, or with `=`. `kind` is `separate`, `joint` for `(A, B)`, or `loss`."""

    kind: str
    targets: tuple[Reference, ...]
    given: tuple[Reference, ...]
    operator: str
    value: Expression
    span: Span


@record
class Loop:
    counter: Name
    values: Expression
    body: tuple[Statement, ...]
    span: Span


Statement = Title | Declaration | Constant | Observation | Definition | Loop | Broken


def joined(first: Span, last: Span) -> Span:
    return Span(first.source, first.start, last.end)


def name_of(reference: Reference) -> Name:
    return reference.name if isinstance(reference, Indexed) else reference


def parts_of(expression: Expression) -> Iterator[Expression]:
    """The expression and all that it holds, but for sets of states, rows' patterns and the names of functions."""
    pending: list[object] = [expression]
    while pending:
        node = pending.pop()
        if isinstance(node, Expression):
            yield node
            if not isinstance(node, StateSet):
                pending += reversed(node.items if isinstance(node, Call) else [*vars(node).values()])
        elif isinstance(node, Row):
            pending.append(node.value)
        elif isinstance(node, tuple) and not isinstance(node, Span):
            pending += reversed(node)


def pair(expression: Expression, operator: str) -> tuple[Expression, Expression] | None:
    """The two sides, if the expression is `left operator right`."""
    if isinstance(expression, Chain) and expression.operators == (operator,):
        return expression.operands[0], expression.operands[1]
    return None


def is_word(expression: Expression | None, word: str) -> bool:
    """Whether this is the word itself. In quotes it would be an ordinary name."""
    return isinstance(expression, Name) and not expression.quoted and expression.text == word


def state_text(expression: Expression) -> str | None:
    """The state that a name, or a number such as `01`, `-1` or `1/3`, spells."""
    if isinstance(expression, Name | Number):
        return expression.text
    if isinstance(expression, Prefixed) and expression.operator != "not" and isinstance(expression.operand, Number):
        return expression.operator + expression.operand.text
    sides = pair(expression, "/")
    if sides and isinstance(sides[0], Number | Prefixed) and isinstance(sides[1], Number):
        numerator = state_text(sides[0])
        return numerator and f"{numerator}/{sides[1].text}"
    return None
