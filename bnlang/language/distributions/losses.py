"""`loss Decision | Variables = ...`: a formula, a list with a loss for each action, or a table of these."""

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.source import Span
from bnlang.language.distributions.arguments import by_state
from bnlang.language.distributions.combinations import Choice, Combinations
from bnlang.language.distributions.family import Family
from bnlang.language.formulas.grids import Grid
from bnlang.language.formulas.operators import numeric
from bnlang.language.formulas.resolver import single
from bnlang.language.formulas.terms import Parent
from bnlang.language.syntax import tree
from bnlang.model.arrays import Floats

_TOO_MANY_HINT = "define a variable that sums these up, as in N = sum(X), and let the loss read that"


def loss_table(written: tree.Expression, family: Family) -> tuple[tuple[str, ...], Floats]:
    """The variables that the loss of the family's child reads, and its table, with the actions last."""
    choice = Choice(written, family, lambda value: _losses(value, family))
    parents, decision = family.resolver.parents, family.child
    action = parents.setdefault(decision.name, Parent(len(parents), decision)).slot
    combinations = Combinations(family, written.span, _TOO_MANY_HINT)
    table = np.empty(combinations.count)
    for (entries, span), chosen in combinations.covered(choice):
        for state, entry in enumerate(entries):
            cells = chosen if len(entries) == 1 else chosen[combinations.states(action, chosen) == state]
            table[cells] = combinations.values([entry], cells, span)[:, 0]
    names = tuple(name for name in parents if name != decision.name)
    return names, np.ascontiguousarray(np.moveaxis(table.reshape(combinations.sizes), action, -1))


def _losses(written: tree.Expression, family: Family) -> tuple[list[Grid | float], Span]:
    """One formula for all the actions, or one for each."""
    entries = [written]
    if isinstance(written, tree.Listing):
        by_action = by_state(written.items, written.span, family)
        if missing := [name for action, name in enumerate(family.child.states) if action not in by_action]:
            raise fault(f"this list has no loss for the action {missing[0]}", written.span)
        entries = [by_action[action] for action in range(family.size)]
    if unknown := next((e for e in entries if isinstance(e, tree.Unknown) or tree.pair(e, "worth")), None):
        raise fault("a loss is not learned from data", unknown.span, "write a number or a formula")
    terms = [single(numeric(family.resolver.value(entry), entry.span), entry.span) for entry in entries]
    return [family.grids.entry(term) for term in terms], written.span
