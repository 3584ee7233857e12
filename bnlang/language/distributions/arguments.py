"""Matching what stands between brackets to parameters, or to a variable's states."""

from collections.abc import Sequence
from itertools import pairwise

from bnlang.base.errors import did_you_mean, fault, listing
from bnlang.base.source import Span
from bnlang.language.distributions.family import Family
from bnlang.language.formulas.states import constant_state
from bnlang.language.mistakes import counted, each
from bnlang.language.syntax.tree import Call, Expression, Item, Name


def arguments(call: Call, *parameters: str) -> list[Expression]:
    """One argument for each parameter, given in order or by name."""
    name = call.name.text
    usage = f"write {name}({', '.join(f'{parameter}: ...' for parameter in parameters)})"
    if len(call.items) > len(parameters):
        message = f"{name} takes {counted(len(parameters), 'argument')}, not {len(call.items)}"
        raise fault(message, call.span, decimal_comma_hint(call.items) or usage)
    found = named_arguments(call, parameters, usage, len(parameters))
    if missing := [parameter for parameter in parameters if parameter not in found]:
        raise fault(f"{name} needs '{missing[0]}'", call.span, usage)
    return [found[parameter] for parameter in parameters]


def named_arguments(call: Call, parameters: Sequence[str], usage: str, in_order: int) -> dict[str, Expression]:
    """The arguments that are given. Only the first `in_order` of them may go without their names."""
    name = call.name.text
    found: dict[str, Expression] = {}
    for position, (label, value) in enumerate(call.items):
        if label is None and position >= in_order:
            raise fault("this argument needs its name", value.span, decimal_comma_hint(call.items) or usage)
        if label is not None and not (isinstance(label, Name) and label.text in parameters):
            raise fault(
                f"{name} has no argument '{label.span.text}'",
                label.span,
                did_you_mean(label.span.text, parameters) or usage,
            )
        parameter = label.text if isinstance(label, Name) else parameters[position]
        if parameter in found:
            raise fault(f"{name} is given '{parameter}' twice", value.span, usage)
        found[parameter] = value
    return found


def by_state(items: Sequence[Item], span: Span, family: Family) -> dict[int, Expression]:
    """The entry for each of the child's states: all of them in declared order, or some by name."""
    child = family.child
    labels = [item.label for item in items if item.label is not None]
    if not labels:
        require_one_for_each_state(len(items), span, family, decimal_comma_hint(items))
        return {state: item.value for state, item in enumerate(items)}
    if len(labels) < len(items):
        bare = next(item.value for item in items if item.label is None)
        raise fault("name the state of every entry in this list, or of none", bare.span, decimal_comma_hint(items))
    found: dict[int, Expression] = {}
    states = each(lambda label: constant_state(family.resolver, label, child), labels)
    for state, label, item in zip(states, labels, items, strict=True):
        if state in found:
            raise fault(f"the state {child.states[state]} is listed twice", label.span)
        found[state] = item.value
    return found


def require_one_for_each_state(count: int, span: Span, family: Family, hint: str | None = None) -> None:
    child = family.child
    if count != family.size:
        message = (
            f"{child.name} has {counted(family.size, 'state')}, but this list has {counted(count, 'entry', 'entries')}"
        )
        raise fault(message, span, hint or f"its states are {listing(child.states)}")


def decimal_comma_hint(items: Sequence[Item]) -> str | None:
    for (_, whole), (label, digits) in pairwise(items):
        touching = digits.span.start == whole.span.end + 1
        if touching and label is None and whole.span.text == "0" and digits.span.text.isdigit():
            return f"write decimals with a point, as in 0.{digits.span.text}"
    return None
