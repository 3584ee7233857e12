"""A network as `.bn` text that a person can go on editing."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from bnlang.base.errors import printable
from bnlang.language.digits import spell_number, spell_rows
from bnlang.language.normal_text import spell_mean, spell_spread
from bnlang.language.spelling import quoted, spell_name, spell_state
from bnlang.language.table_text import (
    WIDEST_LINE,
    Labels,
    Rows,
    all_labels,
    own_numbers,
    shortened,
    spell_call,
    spell_probabilities,
    spell_table,
    with_worth,
)
from bnlang.model.decision import Decision
from bnlang.model.distributions.base import Distribution, Part
from bnlang.model.distributions.cases import Cases, Pattern
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import Noisy, NoisyMax, NoisyOr
from bnlang.model.distributions.normal import Normal
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network
from bnlang.model.variable import Domain, Variable, number_of

_MOST_NAMES_IN_A_DECLARATION = 6


def write(network: Network, wildcards: bool = True) -> Iterator[str]:
    """The text that the network came from or, if it has none, new text. It comes in pieces.

    Rows under one wildcard would learn together, so text that is to be refitted goes without them.
    """
    if network.source is not None:
        yield network.source.text
        return
    for paragraph in printable(network.notes).splitlines():
        yield from (f"# {line}".rstrip() + "\n" for line in textwrap.wrap(paragraph, WIDEST_LINE - 2) or [""])
    if network.title:
        yield f"network {quoted(network.title)}\n"
    if network.title or network.notes:
        yield "\n"
    yield from _declarations(network)
    was_long = True
    for name in [name for name, node in network.nodes.items() if name == node.group[0]]:
        text = statement(network, name, wildcards)
        yield "\n" * (was_long or "\n" in text) + f"{text}\n"
        was_long = "\n" in text
    yield from (f"\n{_loss(network, decision)}\n" for decision in network.decisions.values())
    if network.observed:
        yield "\n"
    for name, state in network.observed.items():
        yield f"observe {spell_name(name)} = {spell_state(state) if isinstance(state, str) else spell_number(state)}\n"


def statement(network: Network, name: str, wildcards: bool = True) -> str:
    """The statement that gives one variable, or its group, a distribution, with no line break after it."""
    node = network.nodes[name]
    given = _given(node.parents)
    if isinstance(node.distribution, Noisy) and _can_call(network) and _names_its_parents_in_order(node.distribution):
        given = ""
    sign = "=" if isinstance(node.distribution, Function) else "~"
    target = f"({', '.join(map(spell_name, node.group))})" if len(node.group) > 1 else spell_name(name)
    return f"{target}{given} {sign} {definition(network, name, wildcards)}"


def definition(network: Network, name: str, wildcards: bool = True) -> str:
    """What stands after `~` or `=`. A kind of distribution that has no syntax of its own becomes a table."""
    child, distribution = network.variables[name], network.nodes[name].distribution
    parents = [network.variables[parent] for parent in network.nodes[name].parents]
    if isinstance(distribution, Normal):
        return _normal(distribution, parents)
    if isinstance(distribution, Noisy) and _can_call(network):
        return _noisy(network, distribution, child, parents)
    if isinstance(distribution, Cases) and all(_fits_in_a_row(network, row) for row in distribution.rows):
        return _cases(network, distribution, child, parents)
    sizes = network.parent_sizes(name)
    if isinstance(distribution, Function):
        states = [_spell_value(network, state) for state in child.states]
        rows = Rows([states[state] for state in np.broadcast_to(distribution.outcome, sizes).flat])
    else:
        rows = _probabilities(network, distribution, child, sizes)
    if not parents or set(rows.texts) == {"?"}:
        return rows.texts[0]
    labels = all_labels([parent.domain for parent in parents])
    is_fixed = wildcards and getattr(distribution, "worth", None) is None
    return spell_table(*shortened(labels, rows, sizes)) if is_fixed else spell_table(labels, rows)


def _declarations(network: Network) -> Iterator[str]:
    """Neighbours with the same states share a line."""
    for (domain, description), alike in itertools.groupby(
        network.variables.values(), lambda v: (v.domain, v.description)
    ):
        names = [spell_name(variable.name) for variable in alike]
        ending = f"{spell_domain(domain)} {quoted(description)}" if description else spell_domain(domain)
        for start in range(0, len(names), _MOST_NAMES_IN_A_DECLARATION):
            yield f"var {', '.join(names[start : start + _MOST_NAMES_IN_A_DECLARATION])} : {ending}\n"


def spell_domain(domain: Domain) -> str:
    if domain.is_bool or domain.is_real:
        return "bool" if domain.is_bool else "real"
    first = domain.states[0]
    if (
        len(domain) > 2
        and first in ("0", "1")
        and domain.states == tuple(str(int(first) + n) for n in range(len(domain)))
    ):
        return f"{first}..{domain.states[-1]}"
    return f"{{{', '.join(map(spell_state, domain.states))}}}"


def _probabilities(network: Network, distribution: Distribution, child: Variable, sizes: Sequence[int]) -> Rows:
    if not isinstance(distribution, Table):
        return spell_probabilities(distribution.dense(sizes), None, child.domain, network.variables)
    values = np.broadcast_to(own_numbers(distribution), (*sizes, distribution.size))
    worth = None if distribution.worth is None else np.broadcast_to(distribution.worth, sizes)
    return spell_probabilities(values, worth, child.domain, network.variables)


def _spell_value(network: Network, state: str) -> str:
    """A state in a place where a bare word could also mean a variable."""
    return quoted(state) if state in network.variables and number_of(state) is None else spell_state(state)


def _can_call(network: Network) -> bool:
    """Whether the options of a noisy gate can be written. A bool with the name of one would make it ambiguous."""
    return not any(network.variables[word].domain.is_bool for word in ("leak", "order") if word in network.variables)


def _fits_in_a_row(network: Network, row: Part) -> bool:
    return _can_call(network) if isinstance(row.distribution, Noisy) else not row.inputs


def _cases(network: Network, cases: Cases, child: Variable, parents: Sequence[Variable]) -> str:
    texts = [
        _noisy(network, distribution, child, [parents[position] for position in inputs])
        if isinstance(distribution, Noisy)
        else _probabilities(network, distribution, child, ()).texts[0]
        for inputs, distribution in cases.rows
    ]
    return (
        spell_table([_labels(network, pattern, parents) for pattern in cases.patterns], Rows(texts))
        if parents
        else texts[0]
    )


def _labels(network: Network, pattern: Pattern, parents: Sequence[Variable]) -> Labels:
    if not pattern:
        return ()
    return tuple(
        _spell_set(network, parent, sorted(pattern[at])) if at in pattern else "*" for at, parent in enumerate(parents)
    )


def _spell_set(network: Network, variable: Variable, states: Sequence[int]) -> str:
    spelt = ", ".join(_spell_value(network, variable.states[state]) for state in states)
    return spelt if len(states) == 1 else f"{{{spelt}}}"


def _names_its_parents_in_order(noisy: Noisy) -> bool:
    return list(dict.fromkeys(cause.parent for cause in noisy.causes)) == list(range(len(noisy.parent_sizes)))


def _noisy(network: Network, noisy: Noisy, child: Variable, parents: Sequence[Variable]) -> str:
    keys = [*(_spell_cause(network, parents[parent], states) for parent, states in noisy.causes), "leak"]
    if isinstance(noisy, NoisyOr):
        worth = np.full(len(keys), np.inf) if noisy.worth is None else noisy.worth
        values = [with_worth(spell_number(weight), cases) for weight, cases in zip(noisy.weights, worth, strict=True)]
        arguments = [f"{key}: {value}" for key, value in zip(keys, values, strict=True)]
        return spell_call("noisy_or", arguments[:-1] if arguments[-1] == "leak: 0" and noisy.causes else arguments)
    assert isinstance(noisy, NoisyMax)
    arguments = [f"{key}: [{', '.join(row)}]" for key, row in zip(keys, spell_rows(noisy.chances), strict=True)]
    order = ", ".join(spell_state(child.states[state]) for state in noisy.ranking)
    return spell_call("noisy_max", [*arguments, f"order: [{order}]"])


def _spell_cause(network: Network, parent: Variable, states: Sequence[int]) -> str:
    if parent.domain.is_bool and tuple(states) == (0,):
        return spell_name(parent.name)
    return f"{spell_name(parent.name)} {'==' if len(states) == 1 else 'in'} {_spell_set(network, parent, states)}"


def _normal(normal: Normal, parents: Sequence[Variable]) -> str:
    discrete = [parent.domain for parent in parents[: len(normal.parent_sizes)]]
    regressors = [spell_name(parent.name) for parent in parents[len(discrete) :]]
    rows = Rows(
        [
            spell_call("normal", [spell_mean(intercepts, slopes, regressors), spell_spread(covariance)])
            for intercepts, slopes, covariance in zip(normal.intercepts, normal.slopes, normal.covariances, strict=True)
        ]
    )
    return spell_table(all_labels(discrete), rows) if discrete else rows.texts[0]


def _loss(network: Network, decision: Decision) -> str:
    actions = spell_domain(decision.actions) + f" {quoted(decision.description)}" * bool(decision.description)
    rows = Rows([f"[{', '.join(row)}]" for row in spell_rows(decision.losses)])
    labels = all_labels([network.variables[parent].domain for parent in decision.parents])
    name, table = spell_name(decision.name), spell_table(labels, rows) if decision.parents else rows.texts[0]
    return f"decision {name} : {actions}\nloss {name}{_given(decision.parents)} = {table}"


def _given(parents: Sequence[str]) -> str:
    return f" | {', '.join(map(spell_name, parents))}" if parents else ""
