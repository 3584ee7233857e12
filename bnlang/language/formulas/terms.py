"""A formula with its names resolved and its constant parts folded."""

from collections.abc import Sequence
from typing import TypeGuard

from bnlang.base.source import Span
from bnlang.language.formulas.exact import Exact, folded
from bnlang.language.records import record
from bnlang.model.variable import Variable


@record
class Parent:
    """`slot` is the variable's position among the parents. Its value is its state's number, truth or else index."""

    slot: int
    variable: Variable


@record
class Apply:
    """An operation of `operations.py`. Those on constants stay here only if they have no value, such as 1/0."""

    name: str
    operands: tuple["Term", ...]
    span: Span


Term = Exact | Parent | Apply
Value = Term | list["Value"]

REDUCTIONS = ("sum", "product", "all", "any", "min", "max")
_GIVE_TRUTH = frozenset({"==", "!=", "<", "<=", "not", "all", "any"})
_IDENTITY: dict[str, Exact] = {"sum": 0, "product": 1, "all": True, "any": False}


def is_constant(value: Value) -> TypeGuard[Exact]:
    return not isinstance(value, (Parent, Apply, list))


def has_named_states(value: Value) -> TypeGuard[Parent]:
    return isinstance(value, Parent) and not value.variable.domain.is_bool and value.variable.domain.numbers is None


def is_truth(term: Term) -> bool:
    if isinstance(term, Apply):
        if term.name == "if":
            return all(is_truth(result) for result in (*term.operands[1::2], term.operands[-1]))
        return term.name in _GIVE_TRUTH or (term.name in ("min", "max") and all(map(is_truth, term.operands)))
    return term.variable.domain.is_bool if isinstance(term, Parent) else isinstance(term, bool)


def flattened(value: Value) -> list[Term]:
    return [term for part in value for term in flattened(part)] if isinstance(value, list) else [value]


def parents_in(term: Term) -> list[Parent]:
    """Each once, in the order of the text. A part that stands in several places is searched once."""
    seen: dict[Parent | Apply, None] = {}
    pending = [term]
    while pending:
        if isinstance(part := pending.pop(), (Parent, Apply)) and part not in seen:
            seen[part] = None
            pending += reversed(part.operands) if isinstance(part, Apply) else ()
    return [part for part in seen if isinstance(part, Parent)]


def apply(name: str, operands: Sequence[Term], span: Span) -> Term:
    constants = [operand for operand in operands if is_constant(operand)]
    if len(constants) == len(operands):
        result = folded(name, constants) if constants else _IDENTITY[name]
        return Apply(name, tuple(operands), span) if result is None else result
    if name in REDUCTIONS:
        return _reduction(name, operands, span)
    if name == "negate" and isinstance(inner := operands[0], Apply):
        if inner.name == "negate":
            return inner.operands[0]
        if inner.name == "sum":
            return _reduction("sum", [apply(name, [operand], span) for operand in inner.operands], span)
    return Apply(name, tuple(operands), span)


def _reduction(name: str, operands: Sequence[Term], span: Span) -> Term:
    """One flat list, with a single constant in front, so that terms over the same parents can be merged."""
    flat = [term for each in operands for term in (each.operands if _is(each, name) else (each,))]
    constants = [term for term in flat if is_constant(term)]
    others = [term for term in flat if not is_constant(term)]
    if constants and (constant := apply(name, constants, span)) != _IDENTITY.get(name):
        if name == "sum" and constant == 1 and len(others) == 1 and _is(others[0], "negate"):
            return complement(others[0].operands[0], span)
        others.insert(0, constant)
    return others[0] if len(others) == 1 else Apply(name, tuple(others), span)


def complement(term: Term, span: Span) -> Term:
    """1 - term, in a form that keeps the digits of a tiny result."""
    if is_constant(term):
        return 1 - term
    if isinstance(term, Apply):
        first, last = term.operands[0], term.operands[-1]
        if term.name == "if":
            pairs = zip(term.operands[:-1:2], term.operands[1::2], strict=True)
            branches = [part for condition, result in pairs for part in (condition, complement(result, span))]
            return Apply("if", (*branches, complement(last, span)), span)
        if term.name == "logistic":
            return Apply("logistic", (Apply("negate", (first,), span),), span)
        if term.name == "exp":
            return Apply("negate", (Apply("expm1", (first,), span),), span)
        if term.name == "^" and is_constant(first) and 0.999 < first < 1:
            return complement(Apply("exp", (apply("product", [apply("log", [first], span), last], span),), span), span)
        if term.name == "sum" and is_constant(first) and 0.999 < first < 1.001:
            return apply("sum", [1 - first, *(apply("negate", [other], span) for other in term.operands[1:])], span)
    # Left unflattened, so that the term is worked out once for itself and its complement.
    return Apply("sum", (1, Apply("negate", (term,), span)), span)


def _is(term: Term, name: str) -> TypeGuard[Apply]:
    return isinstance(term, Apply) and term.name == name


def why_undefined(term: Apply) -> str:
    """What is wrong where the operation has no value though its operands have."""
    return {
        "/": "this divides by zero",
        "log": "this takes the logarithm of a number that is not positive",
        "^": "this power is too large or has no real value",
    }.get(term.name, "this number is too large")
