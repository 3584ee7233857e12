"""Which builder takes what stands after `~` or `=`. A new named distribution is one more line in `_BUILDERS`."""

from collections.abc import Callable
from importlib import import_module

from bnlang.base.errors import did_you_mean, fault
from bnlang.language.distributions import lists, outcomes, priors, tables
from bnlang.language.distributions.family import Family
from bnlang.language.formulas.states import unknown_word, written_state
from bnlang.language.syntax import tree
from bnlang.language.syntax.tree import Call, Expression
from bnlang.model.distributions.base import Distribution, Part

# The module that holds the function of each name. It is imported only for a model that uses it.
_BUILDERS = {
    "bernoulli": "lists",
    "beta": "priors",
    "binomial": "counts",
    "dirichlet": "priors",
    "noisy_max": "noisy",
    "noisy_or": "noisy",
    "poisson": "counts",
    "uniform": "lists",
}
NAMES = (*_BUILDERS, "normal")


def distribution_of(definition: tree.Definition, family: Family) -> Distribution:
    value, is_function = definition.value, definition.operator == "="
    if not isinstance(value, tree.TableText):
        if is_function:
            return family.finished(outcomes.formula(value, family))
        return family.finished(priors.for_each_combination(_row(value, family), value.span, family))
    part = None
    if value.rows is None and not (family.marks and family.marks.refit):
        from bnlang.language.distributions.plain_rows import plain_table

        part = plain_table(value, family, is_function, _row)
    return family.finished(part or tables.table(value, family, _determined if is_function else _row))


def _determined(value: Expression, family: Family) -> Part:
    state = written_state(value, family.child)
    return outcomes.formula(value, family) if state is None else outcomes.always(state, family)


def _row(value: Expression, family: Family) -> Part:
    reads_before = len(family.resolver.reads)
    return priors.marked(_random(value, family), value.span, family, reads_before)


def _random(value: Expression, family: Family) -> Part:
    if isinstance(value, tree.Listing):
        return lists.listed(value, family)
    if tree.is_word(value, "uniform"):
        value = Call(tree.Name("uniform", False, value.span), (), value.span)
    if isinstance(value, Call) and value.name.text in NAMES:
        return _builder(value.name)(value, family)
    if isinstance(value, tree.Unknown):
        return priors.unknown(value.span, family)
    if isinstance(value, tree.TableText):
        return tables.table(value, family, _row)
    if isinstance(value, tree.Conditional) and (
        family.refits(len(family.resolver.reads)) or not _is_formula(value, family)
    ):
        return tables.branches(value, family, _row)
    if sides := tree.pair(value, "worth"):
        means = lists.constant_row(_random(sides[0], family), sides[0].span)
        return priors.prior(means, float(priors.cases_behind(sides[1], family.resolver)))
    if (state := _bare_state(value, family)) is not None:
        return outcomes.certainly(state, value.span, family)
    return lists.from_formula(value, family)


def _builder(name: tree.Name) -> Callable[[Call, Family], Part]:
    if name.text not in _BUILDERS:
        raise fault(f"{name.text} is for a real variable", name.span, "declare it, as in: var X : real")
    module = import_module(f"{__package__}.{_BUILDERS[name.text]}")
    builder: Callable[[Call, Family], Part] = getattr(module, name.text)
    return builder


def _is_formula(value: Expression, family: Family) -> bool:
    """Whether this is a bool's probability, with no distribution in any branch."""
    if isinstance(value, tree.Conditional):
        return family.child.domain.is_bool and all(_is_formula(result, family) for result in value.results)
    if isinstance(value, Call):
        return value.name.text not in NAMES
    if isinstance(value, tree.Name):
        return family.resolver.knows(value.text) and not isinstance(
            family.resolver.symbols.constants.get(value.text), list
        )
    return not (isinstance(value, tree.Listing | tree.Unknown | tree.TableText) or tree.pair(value, "worth"))


def _bare_state(value: Expression, family: Family) -> int | None:
    child, state = family.child, written_state(value, family.child)
    if state is not None or not isinstance(value, tree.Name) or family.resolver.knows(value.text):
        return state
    if child.domain.find(value.text) is None:
        if value.text in NAMES:
            raise fault(f"{value.text} needs its arguments", value.span, f"write {value.text}(...)")
        if hint := did_you_mean(value.text, ["uniform"]):
            raise fault(f"there is no distribution '{value.text}'", value.span, hint)
    return unknown_word(family.resolver, value, child)
