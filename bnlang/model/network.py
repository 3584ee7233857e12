"""The network: valid from the moment that it exists, and never changed."""

from __future__ import annotations

import graphlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

from bnlang.base.errors import Problem, did_you_mean, fault, raise_all
from bnlang.base.source import Source, Span
from bnlang.model.cycles import cycles
from bnlang.model.decision import Decision
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.normal import Normal
from bnlang.model.elements import elements_named
from bnlang.model.variable import Variable

if TYPE_CHECKING:
    import networkx

_Derived = TypeVar("_Derived")


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """P(name | parents). The parents are distinct, and `span` is the statement that gave the distribution.

    `group` names the variables that are jointly normal with this one, itself included, in the order of their
    distribution. They all have the same parents and distribution. Any other variable is a group of one.
    """

    name: str
    parents: tuple[str, ...]
    distribution: Distribution | Normal
    span: Span | None = field(default=None, repr=False)
    group: tuple[str, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if not self.group:
            object.__setattr__(self, "group", (self.name,))


class Network:
    """A Bayesian network. It is immutable, and safe to share between threads.

    `variables`, `nodes` and `decisions` are keyed by name, in declared order; a decision is not a variable.
    `observed` holds the model's own findings, as the state or measurement of each variable. `source` is the `.bn`
    text, for a network that came from one. `notes` is the free text of an imported file.
    """

    title: str
    variables: Mapping[str, Variable]
    nodes: MappingProxyType[str, Node]
    decisions: Mapping[str, Decision]
    observed: Mapping[str, str | float]
    source: Source | None
    notes: str
    _derived: dict[Callable[[Network], Any], Any]

    def __init__(
        self,
        variables: Iterable[Variable],
        nodes: Iterable[Node],
        title: str = "",
        observed: Mapping[str, str | float] | None = None,
        source: Source | None = None,
        notes: str = "",
        decisions: Iterable[Decision] = (),
    ) -> None:
        variable_of = {variable.name: variable for variable in variables}
        node_of = {node.name: node for node in nodes}
        _require_valid(variable_of, node_of)
        vars(self).update(
            title=title,
            variables=MappingProxyType(variable_of),
            nodes=MappingProxyType({name: node_of[name] for name in variable_of}),
            decisions=MappingProxyType({decision.name: decision for decision in decisions}),
            observed=MappingProxyType(dict(observed or {})),
            source=source,
            notes=notes,
            _derived={},
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Network is immutable")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Network is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        parts = list(self.variables.values()), list(self.nodes.values())
        rest = self.title, dict(self.observed), self.source, self.notes, list(self.decisions.values())
        return Network, (*parts, *rest)

    def __deepcopy__(self, memo: object) -> Network:
        """Itself, so that the clones of a scikit-learn estimator share its plans."""
        return self

    def __repr__(self) -> str:
        return f"<Network {self.title!r}: {len(self.variables)} variables>"

    def _repr_svg_(self) -> str:
        from bnlang.views.notebook import network_svg

        return network_svg(self)

    @cached_property
    def graph(self) -> networkx.DiGraph[str]:
        """A frozen DAG of variable names. Built on first use, since importing networkx outlasts a small query."""
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        graph.add_nodes_from(self.variables)
        graph.add_edges_from((parent, name) for name, node in self.nodes.items() for parent in node.parents)
        networkx.freeze(graph)
        return graph

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The names, with every parent before its children."""
        return tuple(graphlib.TopologicalSorter({n: node.parents for n, node in self.nodes.items()}).static_order())

    def variable(self, name: str) -> Variable:
        """The variable that a user names, or an error that offers the nearest."""
        if not isinstance(name, str):
            raise fault(f"expected one variable's name, but found {name!r:.60}")
        if name in self.variables:
            return self.variables[name]
        if name in self.decisions:
            hint = "`infer` gives each action's expected loss; to see what an action would cause, make it a variable"
            raise fault(f"{name} is a decision, not a variable", hint=hint)
        if elements := self.elements(name):
            hint = f"name its elements one by one, such as '{elements[0].name}'"
            raise fault(f"{name} is an array, but one variable is needed here", hint=hint)
        raise fault(f"the model has no variable '{name}'", hint=did_you_mean(name, self.variables))

    def variables_named(self, name: str) -> list[Variable]:
        """One variable, or the elements of an array or of a range of one."""
        if name in self.variables:
            return [self.variables[name]]
        return self.elements(name) or [self.variable(name)]

    def elements(self, name: str) -> list[Variable]:
        """Those of an array, or of a range such as `Rain[2..4]`. Any other name has none."""
        return [self.variables[element] for element in elements_named(name, self.variables)]

    def parent_sizes(self, name: str) -> tuple[int, ...]:
        return tuple(len(self.variables[parent].domain) for parent in self.nodes[name].parents)

    def with_nodes(self, changed: Iterable[Node]) -> Network:
        """A network with these nodes in place of those of the same names. It has no source."""
        nodes, has_same_links = self.nodes.copy(), True
        for node in changed:
            has_same_links &= node.parents == nodes[node.name].parents
            nodes[node.name] = node
        if not has_same_links:
            _require_valid(self.variables, nodes)
        network = Network.__new__(Network)
        kept = {part: vars(self)[part] for part in ("title", "variables", "decisions", "observed", "notes")}
        vars(network).update(kept, nodes=MappingProxyType(nodes), source=None, _derived={})
        return network

    def derived(self, build: Callable[[Network], _Derived]) -> _Derived:
        """`build(self)`, kept for as long as the network lives. This is how plans are reused."""
        try:
            result: _Derived = self._derived[build]
        except KeyError:
            result = self._derived.setdefault(build, build(self))
        return result


def _require_valid(variables: Mapping[str, Variable], nodes: Mapping[str, Node]) -> None:
    lacking = [Problem(f"{name} has no distribution", own.span) for name, own in variables.items() if name not in nodes]
    parents = {name: node.parents for name, node in nodes.items()}
    raise_all(lacking + _real_parents_of_discrete(variables, nodes) + cycles(parents, lambda name: nodes[name].span))


def real_parent(child: str, parent: str, span: Span | None) -> Problem:
    hint = f"turn the link round, as in: {parent} | {child} ~ normal(mean: ?, sd: ?)"
    return Problem(f"{child} is discrete, so it cannot depend on {parent}, which is real", span, hint)


def _real_parents_of_discrete(variables: Mapping[str, Variable], nodes: Mapping[str, Node]) -> list[Problem]:
    real = {name for name, variable in variables.items() if variable.domain.is_real}
    discrete = [node for node in nodes.values() if node.name not in real] if real else []
    return [real_parent(node.name, parent, node.span) for node in discrete for parent in node.parents if parent in real]
