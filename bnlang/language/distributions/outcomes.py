"""A state that the parents determine: what stands after `=`, or a bare state as a distribution."""

import numpy as np

from bnlang.base.errors import Problem, fault, listing
from bnlang.base.source import Span
from bnlang.language.distributions.family import Family
from bnlang.language.formulas.operations import nearest
from bnlang.language.formulas.resolver import single
from bnlang.language.formulas.states import codes_of, state_value
from bnlang.language.syntax import tree
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.table import Table


def formula(expression: tree.Expression, family: Family) -> Part:
    child, span = family.child, expression.span
    if isinstance(expression, tree.Listing | tree.Unknown) or tree.is_word(expression, "uniform"):
        raise fault("this is a distribution, but = takes a formula", span, "write ~ in place of =")
    grid = family.grids.of(single(state_value(family.resolver, expression, child), span))
    family.require_value(grid)
    outcome = nearest(grid.values, codes_of(child.domain))

    def problem_at(cell: tuple[int, ...]) -> Problem:
        value = grid.values[cell]
        shown = f"{value:.15g}, which" if child.domain.numbers is not None or child.domain.is_bool else "a value that"
        is_chance = child.domain.is_bool and 0 < value < 1
        hint = "for a probability, write ~ in place of =" if is_chance else f"its states are {listing(child.states)}"
        return Problem(f"this gives {shown} is not a state of {child.name}", span, hint)

    family.forbid(grid.inputs, outcome < 0, problem_at)
    return Part(grid.inputs, Function(np.asarray(np.maximum(outcome, 0)), family.size))


def always(state: int, family: Family) -> Part:
    return Part((), Function(np.array(state), family.size))


def certainly(state: int, span: Span, family: Family) -> Part:
    row = family.filled_row(0.0, span)
    row[state] = 1
    return Part((), Table(row))
