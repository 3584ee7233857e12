"""Probabilities written out: a list, one number for a bool, `bernoulli` and `uniform`."""

from collections.abc import Mapping

import numpy as np

from bnlang.base.errors import Problem, fault, listing
from bnlang.base.source import Span
from bnlang.language.distributions.arguments import arguments, by_state, require_one_for_each_state
from bnlang.language.distributions.family import Family
from bnlang.language.formulas.exact import Exact
from bnlang.language.formulas.operators import numeric
from bnlang.language.formulas.resolver import single
from bnlang.language.formulas.terms import Term, Value, apply, complement, flattened, is_constant
from bnlang.language.mistakes import each
from bnlang.language.syntax import tree
from bnlang.language.syntax.tree import Expression
from bnlang.model.arrays import Floats
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.table import Table
from bnlang.model.rows import WRITTEN_TOLERANCE, normalised

_NOISE = 1e-14


def listed(expression: tree.Listing, family: Family) -> Part:
    entries = by_state(expression.items, expression.span, family)
    rests = [state for state, entry in entries.items() if tree.is_word(entry, "rest")]
    if len(rests) > 1:
        raise fault("only one entry can be 'rest'", entries[rests[1]].span)
    written = [state for state in entries if state not in rests]
    terms = dict(zip(written, each(lambda state: probability(entries[state], family), written), strict=True))
    if rests:
        terms[rests[0]] = _rest(apply("sum", list(terms.values()), expression.span), expression.span)
    return _row_of(terms, expression.span, family)


def _rest(others: Term, span: Span) -> Term:
    # Where the others pass 1, the row's sum is at fault.
    left = complement(others, span)
    return max(left, 0) if is_constant(left) else apply("max", [left, 0], span)


def from_formula(expression: Expression, family: Family) -> Part:
    """A list held in a constant or an array, or else the probability that a bool is true."""
    value, span, child = family.resolver.value(expression), expression.span, family.child
    if isinstance(value, list) and all(map(is_constant, terms := flattened(value))):
        require_one_for_each_state(len(terms), span, family)
        return _row_of(dict(enumerate(terms)), span, family)
    hint = f"give a list with a probability for each state, as in [{child.states[0]}: 0.3, ...], or use = for a formula"
    family.require_bool("a single probability", span, hint)
    return _two_sided(_checked(value, span), span, family)


def bernoulli(call: tree.Call, family: Family) -> Part:
    (chance,) = arguments(call, "p")
    if family.child.domain.find(True) is None:
        message = f"bernoulli is for a bool, but {family.child.name} has the states {listing(family.child.states)}"
        raise fault(message, call.span, "give a list with a probability for each state")
    return _two_sided(probability(chance, family), call.span, family)


def uniform(call: tree.Call, family: Family) -> Part:
    if call.items:
        raise fault("uniform takes no arguments: it covers all the variable's states", call.span)
    return Part((), Table(family.filled_row(1 / family.size, call.span)))


def _two_sided(chance: Term, span: Span, family: Family) -> Part:
    success = family.child.domain.find(True) or 0
    return _row_of({success: chance, 1 - success: complement(chance, span)}, span, family)


def probability(expression: Expression, family: Family) -> Term:
    return _checked(family.resolver.value(expression), expression.span)


def _checked(value: Value, span: Span) -> Term:
    term = single(numeric(value, span), span)
    if is_constant(term):
        require_probability(term, span)
    return term


def require_probability(number: Exact, span: Span) -> None:
    if not 0 <= number.numerator <= number.denominator:
        is_percentage = 2 <= number <= 100 and span.text.replace(".", "").isdigit()
        hint = f"for a percentage, write {span.text}%" if is_percentage else None
        raise fault(f"a probability is between 0 and 1, but this is {float(number):.16g}", span, hint)


def _row_of(terms: Mapping[int, Term], span: Span, family: Family) -> Part:
    """The distribution with these probabilities for some of the child's states, and 0 for the others."""
    family.budget.spend("terms", len(terms), span)
    constants = [float(term) for term in terms.values() if is_constant(term)]
    if len(constants) < len(terms):
        family.budget.spend("terms", family.size, span)
        return _rows_of_formulas([terms.get(state, 0) for state in range(family.size)], span, family)
    row = family.filled_row(0.0, span)
    row[list(terms)] = constants
    return Part((), Table(normalised(row, WRITTEN_TOLERANCE, lambda _: (f"of {family.child.name}", span))))


def _rows_of_formulas(terms: list[Term], span: Span, family: Family) -> Part:
    inputs, columns = family.side_by_side(terms, span)
    rows = np.stack(columns, axis=-1)
    outside = ~((rows >= -_NOISE) & (rows <= 1 + _NOISE))
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=-1)
    faulty = outside.any(axis=-1) | ~(np.abs(sums - 1) <= WRITTEN_TOLERANCE + 1e-12)

    def problem_at(cell: tuple[int, ...]) -> Problem:
        if outside[cell].any():
            return Problem(
                f"a probability is between 0 and 1, but this gives {rows[cell][outside[cell]][0]:.10g}", span
            )
        return Problem(f"the probabilities of {family.child.name} sum to {sums[cell]:.10g}, not 1", span)

    family.forbid(inputs, faulty, problem_at)
    return computed(inputs, np.where(faulty[..., None], 1.0, np.maximum(rows, 0)))


def computed(inputs: tuple[int, ...], weights: Floats) -> Part:
    """The table whose rows are in proportion to these weights."""
    return Part(inputs, Table(weights / weights.sum(axis=-1, keepdims=True), computed=True))


def constant_row(part: Part, span: Span) -> Floats:
    """The probabilities of a distribution that has to be fixed numbers."""
    if part.inputs or not isinstance(part.distribution, Table) or part.distribution.worth is not None:
        raise fault("constant probabilities are needed here", span)
    return part.distribution.values
