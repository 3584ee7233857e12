"""`noisy_or` and `noisy_max`."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.base.source import Span
from bnlang.language.distributions import lists, priors
from bnlang.language.distributions.arguments import decimal_comma_hint
from bnlang.language.distributions.family import Family, numbered
from bnlang.language.formulas.exact import Exact
from bnlang.language.formulas.operators import truth, unlabelled
from bnlang.language.formulas.resolver import constant_number
from bnlang.language.formulas.states import constant_state
from bnlang.language.formulas.terms import Apply, Parent, Term, flattened, parents_in
from bnlang.language.marks import Mark
from bnlang.language.mistakes import counted, each
from bnlang.language.syntax import tree
from bnlang.language.syntax.tree import Call, Expression
from bnlang.model.arrays import Floats
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.noisy import Cause, NoisyMax, NoisyOr

# Closer to 1 than this, a float has lost most digits of the chance that the cause fails.
_ALMOST_CERTAIN = 1 - 1e-7


class _Weight(NamedTuple):
    """`chance` is None for `?`."""

    chance: Exact | None
    worth: float = math.inf


class _Group(NamedTuple):
    """Causes that share what is written after their colon."""

    conditions: list[Term]
    effect: Expression
    is_unnamed: bool = False


def noisy_or(call: Call, family: Family) -> Part:
    family.require_bool("noisy_or", call.span, "use noisy_max, with a list of probabilities for each cause")
    groups, options = _groups(call, family, "leak")
    leak = [_Group([True], options["leak"])] if options else []
    weights = [weight for some in each(lambda group: _weights(group, family), groups + leak) for weight in some]
    weights += [] if leak else [_Weight(0)]
    inputs, sizes, causes = _causes(groups, family)
    values = [math.nan if chance is None else float(chance) for chance, _ in weights]
    worth = [weight.worth for weight in weights]
    if min(worth) < math.inf:
        gate = NoisyOr(sizes, causes, np.array(values), np.array(worth))
        if family.marks:
            family.marks.discrete[gate] = [
                mark for mark in _marks(groups + leak, family) if worth[mark.positions[0]] < math.inf
            ]
        return Part(inputs, gate)
    if any(value > _ALMOST_CERTAIN and weight.chance != 1 for value, weight in zip(values, weights, strict=True)):
        failures = [float(1 - (weight.chance or 0)) for weight in weights]
        return Part(inputs, NoisyMax(sizes, causes, np.column_stack([values, failures]), (1, 0)))
    return Part(inputs, NoisyOr(sizes, causes, np.array(values)))


def _marks(groups: Sequence[_Group], family: Family) -> Iterator[Mark]:
    """The text of each weight, or of several where one stands for them all."""
    start = 0
    for conditions, effect, is_unnamed in groups:
        causes = tuple(_spell_cause(condition, family) for condition in conditions)
        if isinstance(effect, tree.Listing):
            for at, (_, entry) in enumerate(effect.items):
                yield Mark(entry.span, range(start + at, start + at + 1), family.when, causes=causes[at : at + 1])
        elif causes:
            yield Mark(effect.span, range(start, start + len(causes)), family.when, (), causes, is_unnamed)
        start += len(causes)


def _spell_cause(condition: Term, family: Family) -> str:
    if not isinstance(condition, Parent):
        return condition.span.text if isinstance(condition, Apply) else "leak"
    text = family.resolver.spelt(condition)
    return '"leak"' if text == "leak" else text


def noisy_max(call: Call, family: Family) -> Part:
    groups, options = _groups(call, family, "leak", "order")
    ranking = _ranking(options.get("order"), family)
    causes_given = sum(len(group.conditions) for group in groups)
    family.budget.spend("table entries", causes_given * family.size, call.span)
    chances = each(lambda group: _chances(group.effect, family), groups)
    rows = [row for row, group in zip(chances, groups, strict=True) for _ in group.conditions]
    rows.append(
        _chances(options["leak"], family) if "leak" in options else 1.0 * (np.arange(family.size) == ranking[0])
    )
    inputs, sizes, causes = _causes(groups, family)
    return Part(inputs, NoisyMax(sizes, causes, np.array(rows), ranking))


def _groups(call: Call, family: Family, *option_names: str) -> tuple[list[_Group], dict[str, Expression]]:
    """The causes and the options. An effect with no cause serves every parent after `|` that no cause names."""
    options: dict[str, Expression] = {}
    named, unnamed = [], []
    for label, value in call.items:
        if label is None:
            unnamed.append(value)
        elif isinstance(label, tree.Name) and not label.quoted and label.text in option_names:
            _check_option(label, options, call, family)
            options[label.text] = value
        else:
            named.append((label, value))
    groups = each(lambda item: _Group(flattened(truth(family.resolver.value(item[0]), item[0].span)), item[1]), named)
    _refuse_repeats(groups, [label for label, _ in named])
    usage = f"write {call.name.text}(Cause: ..., Other: ...), or list the causes after | and give one weight for all"
    if len(unnamed) > 1:
        raise fault(
            "only one weight can stand without its cause", unnamed[1].span, decimal_comma_hint(call.items) or usage
        )
    if unnamed:
        used = {parent.slot for group in groups for term in group.conditions for parent in parents_in(term)}
        others: list[Term] = [parent for parent in family.given if parent.slot not in used]
        if not others:
            raise fault("this weight has no cause", unnamed[0].span, decimal_comma_hint(call.items) or usage)
        groups.insert(0, _Group(flattened(truth(list(others), unnamed[0].span)), unnamed[0], True))
    if not groups and not options:
        raise fault(f"{call.name.text} needs a cause", call.span, usage)
    return groups, options


def _check_option(label: tree.Name, options: dict[str, Expression], call: Call, family: Family) -> None:
    word = label.text
    if word in options:
        raise fault(f"'{word}' is given twice", label.span)
    namesake = family.resolver.symbols.variables.get(word)
    if namesake and namesake.domain.is_bool and namesake is not family.child and f'"{word}"' not in call.span.text:
        hint = f'write "{word}" in quotes for the variable, or rename it'
        raise fault(f"{word} is both a variable and an option of {call.name.text}", label.span, hint)


def _refuse_repeats(groups: Sequence[_Group], labels: Sequence[Expression]) -> None:
    seen = set()
    for group, label in zip(groups, labels, strict=True):
        for term in group.conditions:
            if isinstance(term, Parent):
                if term.slot in seen:
                    raise fault(f"{term.variable.name} is listed twice as a cause", label.span)
                seen.add(term.slot)


def _causes(groups: Sequence[_Group], family: Family) -> tuple[tuple[int, ...], tuple[int, ...], tuple[Cause, ...]]:
    """The slots that the distribution reads, their sizes, and the causes by position among them."""
    found = [
        (term.slot, [0]) if isinstance(term, Parent) else family.condition_slot(family.grids.of(term))
        for group in groups
        for term in group.conditions
    ]
    position = numbered([*range(len(family.given)), *(slot for slot, _ in found)])
    inputs = tuple(position)
    return inputs, family.sizes_of(inputs), tuple(Cause(position[slot], tuple(states)) for slot, states in found)


def _weights(group: _Group, family: Family) -> list[_Weight]:
    """With a worth of 0 for the plain numbers that are to be learned afresh."""
    reads_before = len(family.resolver.reads)
    weights = _written_weights(group, family)
    if not family.refits(reads_before):
        return weights
    return [weight if weight.worth < math.inf else _Weight(weight.chance, 0.0) for weight in weights]


def _written_weights(group: _Group, family: Family) -> list[_Weight]:
    written, count = group.effect, len(group.conditions)
    if isinstance(written, tree.Listing):
        weights = [_weight(entry, family) for entry in unlabelled(written.items)]
    elif isinstance(written, tree.Name | tree.Indexed) and isinstance(value := family.resolver.value(written), list):
        weights = [_Weight(_chance(term, written.span)) for term in flattened(value)]
    else:
        return [_weight(written, family)] * count
    if len(weights) != count:
        raise fault(f"this list has {counted(len(weights), 'weight')} for {counted(count, 'cause')}", written.span)
    return weights


def _weight(written: Expression, family: Family) -> _Weight:
    resolver = family.resolver
    if isinstance(written, tree.Unknown):
        return _Weight(None, 0.0)
    if isinstance(written, Call) and written.name.text == "beta":
        counts = priors.beta_counts(written, resolver)
        total = priors.total_of(counts, written.span)
        return _Weight(Fraction(counts[0], total), float(total))
    if sides := tree.pair(written, "worth"):
        return _Weight(_chance(resolver.term(sides[0]), sides[0].span), float(priors.cases_behind(sides[1], resolver)))
    return _Weight(_chance(resolver.term(written), written.span))


def _chance(term: Term, span: Span) -> Exact:
    number = constant_number(term, span)
    lists.require_probability(number, span)
    return number


def _chances(written: Expression, family: Family) -> Floats:
    if isinstance(written, tree.Listing):
        return lists.constant_row(lists.listed(written, family), written.span)
    return lists.constant_row(lists.from_formula(written, family), written.span)


def _ranking(written: Expression | None, family: Family) -> tuple[int, ...]:
    child = family.child
    if written is None:
        return (1, 0) if child.domain.is_bool else tuple(range(family.size))
    entries = unlabelled(written.items) if isinstance(written, tree.Listing) else []
    ranking = each(lambda entry: constant_state(family.resolver, entry, child), entries)
    if sorted(ranking) != list(range(family.size)):
        message = f"'order' lists each state of {child.name} once, from absent to strongest"
        raise fault(message, written.span, f"its states are {listing(child.states)}")
    return tuple(ranking)
