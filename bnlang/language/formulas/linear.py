"""A mean as an intercept and a slope for each real parent. Each of these may be a formula of discrete parents."""

from collections.abc import Sequence

from bnlang.base.errors import fault
from bnlang.base.source import Span
from bnlang.language.formulas.terms import Apply, Parent, Term, apply, parents_in

Linear = dict[Parent | None, Term]
"""The coefficient of each real parent, and the intercept under None."""


def linear(term: Term) -> Linear:
    if isinstance(term, Parent) and term.variable.domain.is_real:
        return {term: 1}
    if not isinstance(term, Apply) or not (reals := real_parents_in(term)):
        return {None: term}
    name, operands, span = term.name, term.operands, term.span
    varying = [at for at, operand in enumerate(operands) if real_parents_in(operand)]
    if name == "sum":
        return {key: apply(name, terms, span) for key, terms in _gathered(operands).items()}
    if name == "if" and all(at % 2 or at == len(operands) - 1 for at in varying):
        return _by_branch(operands, span)
    if len(varying) == 1 and (name in ("negate", "product") or (name == "/" and varying == [0])):
        before, after = operands[: varying[0]], operands[varying[0] + 1 :]
        return {key: apply(name, [*before, part, *after], span) for key, part in linear(operands[varying[0]]).items()}
    parent = reals[0].variable.name
    hint = f"a real parent can only be scaled and added, as in 0.5 + 2 * {parent}"
    raise fault(f"this mean is not linear in {parent}", span, hint)


def real_parents_in(term: Term) -> list[Parent]:
    return [parent for parent in parents_in(term) if parent.variable.domain.is_real]


def _gathered(operands: Sequence[Term]) -> dict[Parent | None, list[Term]]:
    found: dict[Parent | None, list[Term]] = {}
    for operand in operands:
        for key, coefficient in linear(operand).items():
            found.setdefault(key, []).append(coefficient)
    return found


def _by_branch(operands: Sequence[Term], span: Span) -> Linear:
    results = {at: linear(operands[at]) for at in (*range(1, len(operands), 2), len(operands) - 1)}
    return {
        key: Apply("if", tuple(results[at].get(key, 0) if at in results else o for at, o in enumerate(operands)), span)
        for result in results.values()
        for key in result
    }
