"""Distributions over whole numbers: `binomial` and `poisson`."""

import math

import numpy as np

from bnlang.base.errors import Problem, fault, listing
from bnlang.language.distributions.arguments import arguments
from bnlang.language.distributions.family import Family
from bnlang.language.distributions.lists import computed, probability
from bnlang.language.formulas.operations import same
from bnlang.language.formulas.operators import numeric
from bnlang.language.formulas.resolver import single
from bnlang.language.formulas.terms import Term, complement
from bnlang.language.syntax.tree import Call, Expression
from bnlang.model.arrays import Floats, Mask
from bnlang.model.distributions.base import Part


def binomial(call: Call, family: Family) -> Part:
    trials, chance = arguments(call, "n", "p")
    counts, success = _counts(call, family), probability(chance, family)
    inputs, (n, p, q) = family.side_by_side(
        [_number(trials, family), success, complement(success, chance.span)], call.span
    )
    bad_n = ~((n >= 0) & (n < 2**53) & same(n, np.rint(n)))
    family.forbid(
        inputs, bad_n, lambda at: Problem(f"n is a whole number from 0 up, but this is {n[at]:.10g}", trials.span)
    )
    bad_p = ~((p >= -1e-14) & (q >= -1e-14))
    family.forbid(inputs, bad_p, lambda at: Problem(f"p is between 0 and 1, but this is {p[at]:.10g}", chance.span))
    unused = bad_n | bad_p
    n, p, q = np.where(unused, 0, np.rint(n)), np.clip(np.nan_to_num(p), 0, 1), np.clip(np.nan_to_num(q), 0, 1)

    def problem_at(at: tuple[int, ...]) -> Problem:
        count = int(n[at]) if n[at] not in counts and p[at] else min(set(range(len(counts) + 1)) - set(counts.tolist()))
        hint = f"its states are {listing(family.child.states)}"
        return Problem(f"this binomial can give {count}, which is not a state of {family.child.name}", call.span, hint)

    lowest, highest = np.where(q == 0, n, 0)[..., None], np.where(p == 0, 0, n)[..., None]
    possible = (counts >= lowest) & (counts <= highest)
    uncovered = possible.sum(axis=-1) <= (highest - lowest)[..., 0]
    family.forbid(inputs, uncovered & ~unused, problem_at)
    failures = np.where(possible, n[..., None] - counts, 0)
    logs = _log_power(p[..., None], counts) + _log_power(q[..., None], failures)
    return _from_logs(inputs, logs - _log_factorial(counts) - _log_factorial(failures), possible)


def poisson(call: Call, family: Family) -> Part:
    """Cut to the child's states, whose probabilities are rescaled to sum to 1."""
    (written,) = arguments(call, "rate")
    counts = _counts(call, family)
    inputs, (rate,) = family.side_by_side([_number(written, family)], call.span)
    bad = ~((rate >= 0) & np.isfinite(rate))
    family.forbid(inputs, bad, lambda at: Problem(f"a rate is 0 or more, but this is {rate[at]:.10g}", written.span))
    possible = (counts >= 0) & ((rate[..., None] != 0) | (counts == 0))
    nothing = Problem(f"this poisson gives none of the states of {family.child.name}", call.span)
    family.forbid(inputs, ~possible.any(axis=-1), lambda at: nothing)
    return _from_logs(inputs, _log_power(np.where(bad, 1, rate)[..., None], counts) - _log_factorial(counts), possible)


def _counts(call: Call, family: Family) -> Floats:
    child = family.child
    counts = child.domain.numbers
    if counts is None or (counts != np.rint(counts)).any() or counts.max() >= 2**53:
        message = f"{call.name.text} gives whole numbers, but {child.name} has the states {listing(child.states)}"
        raise fault(message, call.span, "declare it with a range, such as 0..10")
    return counts


def _number(expression: Expression, family: Family) -> Term:
    return single(numeric(family.resolver.value(expression), expression.span), expression.span)


def _log_power(base: Floats, exponent: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(exponent > 0, exponent * np.log(base), 0)


def _log_factorial(counts: Floats) -> Floats:
    distinct, at = np.unique(np.maximum(counts, 0), return_inverse=True)
    return np.array([math.lgamma(count + 1) for count in distinct.tolist()])[at]


def _from_logs(inputs: tuple[int, ...], logs: Floats, possible: Mask) -> Part:
    logs = np.where(possible, logs, -np.inf)
    # Rows with no possible state were shown to be out of the parents' reach.
    logs = np.where(np.isneginf(logs).all(axis=-1, keepdims=True), 0, logs)
    return computed(inputs, np.exp(logs - logs.max(axis=-1, keepdims=True)))
