"""Grouping a flat run of operands and operators by precedence."""

from bnlang.language.syntax.tree import Chain, Expression, Prefixed, Token, joined

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in")
_LEVELS = (("worth",), ("or",), ("and",), COMPARISONS, ("..",), ("+", "-"), ("*", "/"), ("^",))
_LEVEL_OF = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_LOOSEST_AFTER_PREFIX = {"not": _LEVEL_OF["=="], "+": _LEVEL_OF["^"], "-": _LEVEL_OF["^"]}


def grouped(pieces: list[Expression | Token]) -> Expression:
    return _take(pieces[::-1], 0)


def _take(pending: list[Expression | Token], loosest: int) -> Expression:
    """Pop the longest expression whose operators bind at least as tightly as `loosest`."""
    left = pending.pop()
    if isinstance(left, Token):
        operand = _take(pending, _LOOSEST_AFTER_PREFIX[left.text])
        left = Prefixed(left.text, operand, joined(left.span, operand.span))
    while (level := _LEVEL_OF.get(_next_operator(pending), -1)) >= loosest:
        operands, operators = [left], []
        while (operator := _next_operator(pending)) in _LEVELS[level]:
            pending.pop()
            operators.append(operator)
            operands.append(_take(pending, level + 1))
        left = Chain(tuple(operands), tuple(operators), joined(left.span, operands[-1].span))
    return left


def _next_operator(pending: list[Expression | Token]) -> str:
    return pending[-1].text if pending and isinstance(pending[-1], Token) else ""
