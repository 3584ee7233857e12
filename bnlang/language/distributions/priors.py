"""Numbers that data can update: `?`, `beta`, `dirichlet` and `worth`."""

import math
from collections.abc import Sequence

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.limits import MOST_TABLE_ENTRIES
from bnlang.base.source import Span
from bnlang.language.distributions.arguments import arguments, by_state
from bnlang.language.distributions.family import MOST_AXES, Family
from bnlang.language.formulas.exact import Exact, folded
from bnlang.language.formulas.resolver import Resolver
from bnlang.language.marks import Mark
from bnlang.language.syntax import tree
from bnlang.language.syntax.tree import Expression
from bnlang.model.arrays import Floats
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.table import Table


def prior(means: Floats, worth: float) -> Part:
    return Part((), Table(means, np.array(worth)))


def unknown(span: Span, family: Family) -> Part:
    return prior(family.filled_row(np.nan, span), 0.0)


def cases_behind(expression: Expression, resolver: Resolver) -> Exact:
    """The number after `worth`, or a count of `beta` or `dirichlet`."""
    count = resolver.number(expression)
    if float(count) <= 0:
        raise fault(f"a prior's count is above 0, but this is {float(count):.10g}", expression.span)
    return count


def beta_counts(call: tree.Call, resolver: Resolver) -> list[Exact]:
    return [cases_behind(count, resolver) for count in arguments(call, "a", "b")]


def beta(call: tree.Call, family: Family) -> Part:
    family.require_bool("beta", call.span, "use dirichlet, with a count for each state")
    return _of_counts(beta_counts(call, family.resolver), call.span)


def dirichlet(call: tree.Call, family: Family) -> Part:
    """A count for each state, in a list or not, or one count for them all."""
    items = call.items
    if len(items) == 1 and items[0].label is None:
        if not isinstance(items[0].value, tree.Listing):
            total = total_of([cases_behind(items[0].value, family.resolver) * family.size], call.span)
            return prior(family.filled_row(1 / family.size, call.span), float(total))
        items = items[0].value.items
    written = by_state(items, call.span, family)
    if missing := [name for state, name in enumerate(family.child.states) if state not in written]:
        raise fault(f"dirichlet needs a count for the state {missing[0]}", call.span)
    return _of_counts([cases_behind(written[state], family.resolver) for state in range(family.size)], call.span)


def total_of(counts: Sequence[Exact], span: Span) -> Exact:
    total = folded("sum", counts)
    if total is None:
        raise fault("these counts are too large", span)
    return total


def _of_counts(counts: Sequence[Exact], span: Span) -> Part:
    total = total_of(counts, span)
    return prior(np.array([float(count / total) for count in counts]), float(total))


def marked(part: Part, span: Span, family: Family, reads_before: int) -> Part:
    """A row that was just built, with its place noted if learning can update it."""
    table = part.distribution
    if not family.marks or part.inputs or not isinstance(table, Table) or table in family.marks.discrete:
        return part
    if table.worth is None:
        if table.computed or not family.refits(reads_before):
            return part
        part = prior(table.values, 0.0)
    family.marks.discrete[part.distribution] = [Mark(span, range(1), family.when)]
    return part


def for_each_combination(part: Part, span: Span, family: Family) -> Part:
    """A prior after `|` gives every combination of those parents a row of its own."""
    table, sizes = part.distribution, family.given_sizes
    if part.inputs or not sizes or not isinstance(table, Table) or table.worth is None:
        return part
    if len(sizes) >= MOST_AXES or math.prod(sizes) * family.size > MOST_TABLE_ENTRIES:
        message = f"a row for each combination of these parents is past the limit of {MOST_TABLE_ENTRIES:,} entries"
        raise fault(message, span, "use noisy_or(?), or a table with wildcards")
    family.budget.spend("table entries", math.prod(sizes) * family.size, span)
    # Views take no memory, so a model with too many of these is refused before it holds any.
    whole = Table(np.broadcast_to(table.values, (*sizes, family.size)), np.broadcast_to(table.worth, sizes))
    if family.marks:
        over = tuple(parent.variable for parent in family.given)
        family.marks.discrete[whole] = [
            Mark(family.marks.discrete.pop(table)[0].span, range(math.prod(sizes)), over=over)
        ]
    return Part(tuple(range(len(sizes))), whole)
