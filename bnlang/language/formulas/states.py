"""Expressions in places where a state of a known variable is expected.

A state is then held as its code: its number, 1 or 0 for a bool, and otherwise its index.
"""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from bnlang.base.errors import Error, closest, fault, listing
from bnlang.base.source import Span
from bnlang.language.formulas import operators
from bnlang.language.formulas.exact import Exact
from bnlang.language.formulas.terms import Apply, Parent, Term, Value, flattened, has_named_states, is_constant
from bnlang.language.syntax import tree
from bnlang.language.syntax.tree import Expression, Name
from bnlang.model.arrays import Floats
from bnlang.model.variable import Domain, Variable, number_of

if TYPE_CHECKING:
    from bnlang.language.formulas.resolver import Resolver

NO_STATE = -1
_BOOL_CODES = np.array([1.0, 0.0])


def codes_of(domain: Domain) -> Floats:
    if domain.is_bool:
        return _BOOL_CODES
    return np.arange(float(len(domain))) if domain.numbers is None else domain.numbers


def not_a_condition(variable: Variable, span: Span) -> Error:
    return fault(f"{variable.name} is real, so a condition cannot read it", span, "a real parent stands only in a mean")


def variable_in(resolver: Resolver, expression: Expression) -> Variable | None:
    """The variable that the expression is a reference to; for an array, its first element."""
    name = expression.name if isinstance(expression, tree.Indexed) else expression
    if isinstance(name, Name) and resolver.symbols.is_variable(name.text):
        return resolver.symbols.named(name)[0]
    return None


def written_state(expression: Expression, variable: Variable) -> int | None:
    """The state that the expression spells exactly."""
    text = tree.state_text(expression)
    return None if text is None else variable.domain.index.get(text)


def constant_state(resolver: Resolver, expression: Expression, variable: Variable) -> int:
    """The index of the one state that a pattern, a label or a finding names."""
    found = written_state(expression, variable)
    if found is not None:
        return found
    if isinstance(expression, Name) and not (resolver.knows(expression.text) and not variable_in(resolver, expression)):
        return _leniently(resolver, expression, variable)
    value = resolver.term(expression)
    if not is_constant(value):
        raise fault(f"a state of {variable.name} is needed here", expression.span)
    return state_of_constant(value, variable, expression.span)


def state_of_constant(value: Exact, variable: Variable, span: Span) -> int:
    return variable.state_index(value if isinstance(value, int) else float(value), span)


def _leniently(resolver: Resolver, name: Name, variable: Variable) -> int:
    """As evidence is read: in any letter case, or as yes and no for a bool."""
    if name.text in resolver.symbols.failed:
        raise resolver.symbols.not_a_variable(name)
    if tree.is_word(name, "_"):
        raise fault(f"'_' is not a state of {variable.name}", name.span, "write * for any state")
    return variable.state_index(name.text, name.span)


def unknown_word(resolver: Resolver, name: Name, variable: Variable) -> int:
    """A word that is neither declared nor exactly a state, where both could stand.

    A single letter is never read as true or false here: it is more likely a name that was not declared.
    """
    domain, symbols = variable.domain, resolver.symbols
    found = domain.find(name.text)
    if found is not None and (len(name.text) > 1 or domain.find(True) is None):
        return found
    takes_formulas = domain.is_bool or domain.numbers is not None
    is_name = takes_formulas or closest(name.text, symbols.declared)
    if found is not None or symbols.is_in_doubt(name.text) or (is_name and not closest(name.text, domain.states)):
        raise symbols.not_a_variable(name)
    return variable.state_index(name.text, name.span)


def state_value(resolver: Resolver, expression: Expression, variable: Variable, compared: bool = False) -> Value:
    """The codes of the states that the expression gives, which are `compared` with the variable or else define it."""
    domain, span = variable.domain, expression.span
    if domain.is_real:
        raise not_a_condition(variable, span)
    if isinstance(expression, tree.Conditional):
        return operators.conditional(
            resolver, expression, lambda result: state_value(resolver, result, variable, compared)
        )
    found = written_state(expression, variable)
    if found is not None and isinstance(expression, Name):
        _refuse_ambiguity(resolver, expression, variable)
    elif isinstance(expression, Name) and not resolver.knows(expression.text):
        found = unknown_word(resolver, expression, variable)
    elif compared and found is None and tree.state_text(expression) and not isinstance(expression, Name):
        found = constant_state(resolver, expression, variable)
    if found is not None:
        return _code(domain, found)
    value = resolver.value(expression)
    if isinstance(value, list):
        return [_recoded(term, variable, span) for term in flattened(value)]
    return _recoded(value, variable, span)


def _code(domain: Domain, state: int) -> Exact:
    return state == 0 if domain.is_bool else state if domain.numbers is None else Fraction(domain.numbers[state])


def _refuse_ambiguity(resolver: Resolver, name: Name, variable: Variable) -> None:
    if name.quoted or name.text == variable.name or not resolver.symbols.is_variable(name.text):
        return
    if any(state in variable.domain.index for state in resolver.symbols.named(name)[0].states):
        hint = f'write "{name.text}" in quotes for the state, or rename the variable'
        raise fault(f"{name.text} is both a variable and a state of {variable.name}", name.span, hint)


def _recoded(term: Term, variable: Variable, span: Span) -> Term:
    """The term's values as codes of the variable's states."""
    domain = variable.domain
    is_numeric = domain.is_bool or domain.numbers is not None
    if isinstance(term, Parent) and term.variable.domain == domain:
        return term
    if is_numeric and not has_named_states(term):
        return term
    if is_constant(term):
        return state_of_constant(term, variable, span)
    keys: list[Exact]
    if has_named_states(term):
        matches = [_counterpart(state, domain) for state in term.variable.states]
        keys = list(range(len(matches)))
    else:
        keys, matches = _numbers_among(domain)
    if all(match is None for match in matches):
        what = f"the states of {term.variable.name}" if isinstance(term, Parent) else "this formula's values"
        raise fault(f"none of {what} is a state of {variable.name}", span, f"its states are {listing(variable.states)}")
    nowhere = int(codes_of(domain).min()) - 1 if is_numeric else NO_STATE
    pairs = [part for key, at in zip(keys, matches, strict=True) if at is not None for part in (key, _code(domain, at))]
    return Apply("recode", (term, nowhere, *pairs), span)


def _counterpart(state: str, domain: Domain) -> int | None:
    """The same state in another domain. Only a bool reads other spellings."""
    return domain.find(state) if domain.is_bool else domain.index.get(state)


def _numbers_among(domain: Domain) -> tuple[list[Exact], list[int | None]]:
    """The numbers that name a state of a domain such as {0, 1, many} or {yes, no}, and those states."""
    if domain.find(True) is not None:
        return [1, 0], [domain.find(True), domain.find(False)]
    numbers = {number for state in domain.states if (number := number_of(state)) is not None}
    return [Fraction(number) for number in numbers], [domain.find(number) for number in numbers]
