"""Operators and functions as terms. Each checks its operands' kinds, and works element by element on arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from bnlang.base.errors import did_you_mean, fault, listing
from bnlang.base.source import Span
from bnlang.language.formulas import states
from bnlang.language.formulas.terms import Apply, Parent, Term, Value, apply, flattened, has_named_states, is_truth
from bnlang.language.syntax import tree
from bnlang.language.syntax.precedence import COMPARISONS
from bnlang.language.syntax.tree import Expression

if TYPE_CHECKING:
    from bnlang.language.formulas.resolver import Resolver

FUNCTIONS = ("abs", "exp", "log", "logistic", "min", "max", "sum", "any", "all")
_OF_ONE_NUMBER = FUNCTIONS[:4]
_MIRRORED = {">": "<", ">=": "<="}


def unlabelled(items: Sequence[tree.Item]) -> list[Expression]:
    for item in items:
        if item.label is not None:
            raise fault("a label cannot stand here", item.label.span)
    return [item.value for item in items]


def numeric(value: Value, span: Span) -> Value:
    """The value, if it is made of numbers. True counts as 1 and false as 0."""
    for term in flattened(value):
        if has_named_states(term):
            raise fault(f"the states of {term.variable.name} are not numbers", span, _comparison_hint(term))
    return value


def truth(value: Value, span: Span) -> Value:
    """The value, if it is made of conditions."""
    for term in flattened(value):
        if isinstance(term, Parent) and term.variable.domain.is_real:
            raise states.not_a_condition(term.variable, span)
        if isinstance(term, Parent) and not is_truth(term):
            message = f"{term.variable.name} is not a bool, so say which of its states counts"
            raise fault(message, span, _comparison_hint(term))
        if not is_truth(term):
            raise fault("a condition is needed here, but this is a number", span, "compare it, as in N > 0")
    return value


def _comparison_hint(parent: Parent) -> str:
    variable = parent.variable
    return (
        f"write a condition such as {variable.name} == {variable.states[-1]}; its states are {listing(variable.states)}"
    )


def _elementwise(combine: Callable[[list[Term]], Term], values: Sequence[Value], span: Span) -> Value:
    singles = [value for value in values if not isinstance(value, list)]
    if len(singles) == len(values):
        return combine(singles)
    columns = [flattened(value) if isinstance(value, list) else value for value in values]
    lengths = sorted({len(column) for column in columns if isinstance(column, list)})
    if len(lengths) > 1:
        raise fault(f"these arrays differ in length: {lengths[0]:,} and {lengths[-1]:,}", span)
    return [combine([c[at] if isinstance(c, list) else c for c in columns]) for at in range(lengths[0])]


def _applied(name: str, values: Sequence[Value], span: Span) -> Value:
    return _elementwise(lambda terms: apply(name, terms, span), values, span)


def prefixed(resolver: Resolver, expression: tree.Prefixed) -> Value:
    value, span = resolver.value(expression.operand), expression.operand.span
    if expression.operator == "not":
        return _applied("not", [truth(value, span)], expression.span)
    numeric(value, span)
    return value if expression.operator == "+" else _applied("negate", [value], expression.span)


def chain(resolver: Resolver, expression: tree.Chain) -> Value:
    operands, operators, span = expression.operands, expression.operators, expression.span
    if operators[0] in ("and", "or"):
        return _connected(resolver, expression)
    if operators[0] in COMPARISONS:
        links = zip(operands, operators, operands[1:], strict=False)
        return _applied("all", [_compared(resolver, *link) for link in links], span)
    values = [numeric(resolver.value(operand), operand.span) for operand in operands]
    if operators[0] == "^":
        power = values.pop()
        while values:
            power = _applied("^", [values.pop(), power], span)
        return power
    signed = list(zip(("", *operators), values, strict=True))
    if operators[0] in "+-":
        return _applied("sum", [_applied("negate", [v], span) if sign == "-" else v for sign, v in signed], span)
    product = _applied("product", [value for sign, value in signed if sign != "/"], span)
    divisors = [value for sign, value in signed if sign == "/"]
    return _applied("/", [product, _applied("product", divisors, span)], span) if divisors else product


def _connected(resolver: Resolver, expression: tree.Chain) -> Value:
    """`and` and `or` stop at a constant that settles them, so `t > 1 and X[t - 1]` never names X[0]."""
    settles = expression.operators[0] == "or"
    values = []
    for operand in expression.operands:
        values.append(truth(resolver.value(operand), operand.span))
        if values[-1] is settles:
            break
    return _applied("any" if settles else "all", values, expression.span)


def _compared(resolver: Resolver, left: Expression, operator: str, right: Expression) -> Value:
    span = tree.joined(left.span, right.span)
    if operator == "in":
        return _membership(resolver, left, right, span)
    if operator in ("==", "!="):
        if not states.variable_in(resolver, left) and states.variable_in(resolver, right):
            left, right = right, left
        value = resolver.value(left)
        if variable := states.variable_in(resolver, left):
            return _applied(operator, [value, states.state_value(resolver, right, variable, compared=True)], span)
        return _applied(operator, [numeric(value, left.span), numeric(resolver.value(right), right.span)], span)
    sides = [numeric(resolver.value(side), side.span) for side in (left, right)]
    return _applied(_MIRRORED.get(operator, operator), sides[::-1] if operator in _MIRRORED else sides, span)


def _membership(resolver: Resolver, left: Expression, right: Expression, span: Span) -> Value:
    if bounds := tree.pair(right, ".."):
        return _applied(
            "all", [_compared(resolver, left, ">=", bounds[0]), _compared(resolver, left, "<=", bounds[1])], span
        )
    if not isinstance(right, tree.StateSet):
        raise fault("'in' takes a set of states", right.span, "write it as X in {a, b} or N in 1..3")
    return _applied("any", [_compared(resolver, left, "==", member) for member in unlabelled(right.items)], span)


def live_branches(resolver: Resolver, expression: tree.Conditional) -> tuple[list[Value], list[Expression]]:
    """The conditions and results that are left once constant conditions are settled."""
    conditions: list[Value] = []
    results: list[Expression] = []
    for written, result in zip(expression.conditions, expression.results, strict=False):
        condition = truth(resolver.value(written), written.span)
        if condition is True:
            return conditions, [*results, result]
        if condition is not False:
            conditions.append(condition)
            results.append(result)
    return conditions, [*results, expression.results[-1]]


def conditional(
    resolver: Resolver, expression: tree.Conditional, value_of: Callable[[Expression], Value] | None = None
) -> Value:
    conditions, written = live_branches(resolver, expression)
    results = [value_of(result) if value_of else numeric(resolver.value(result), result.span) for result in written]
    if not conditions:
        return results[0]
    operands = [part for branch in zip(conditions, results, strict=False) for part in branch]
    return _elementwise(
        lambda terms: Apply("if", tuple(terms), expression.span), [*operands, results[-1]], expression.span
    )


def call(resolver: Resolver, expression: tree.Call) -> Value:
    name, span = expression.name.text, expression.span
    if name not in FUNCTIONS:
        from bnlang.language.distributions.catalogue import NAMES

        if name in NAMES:
            hint = "a distribution comes straight after ~, or after -> in a table that follows ~"
            raise fault(f"{name} is a distribution, but a value is needed here", expression.name.span, hint)
        hint = did_you_mean(name, (*NAMES, *FUNCTIONS)) or f"the choices are {', '.join((*NAMES, *FUNCTIONS))}"
        if name in resolver.symbols.arrays:
            hint = f"an index goes in square brackets, as in {name}[1]"
        raise fault(f"there is no distribution or function '{name}'", expression.name.span, hint)
    check = truth if name in ("any", "all") else numeric
    values = [check(resolver.value(argument), argument.span) for argument in unlabelled(expression.items)]
    if name in _OF_ONE_NUMBER:
        if len(values) != 1:
            raise fault(f"{name} takes one number, not {len(values)}", span)
        return _applied(name, values, span)
    terms = flattened(values)
    if not values or (not terms and name in ("min", "max")):
        raise fault(f"{name} needs at least one value", span)
    return apply(name, terms, span)
