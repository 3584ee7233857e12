"""What every reader hands its variables and tables to, and the checks that they share."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from bnlang.base.errors import Error, Notice, Problem, did_you_mean, fault, listing, raise_all
from bnlang.base.limits import MOST_STATES, MOST_TABLE_ENTRIES, MOST_VARIABLES
from bnlang.base.source import Source, Span
from bnlang.formats.text import find_word
from bnlang.model.arrays import Floats
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network, Node
from bnlang.model.rows import IMPORTED_TOLERANCE, normalised
from bnlang.model.variable import Domain, Variable, domain_of

_MOST_TABLE_PARENTS = 60
_Item = TypeVar("_Item")


class Family(NamedTuple):
    """A variable and its parents. Rows are numbered with the last parent changing fastest."""

    child: Variable
    parents: tuple[Variable, ...]
    span: Span

    @property
    def parent_sizes(self) -> tuple[int, ...]:
        return tuple([len(parent.domain.states) for parent in self.parents])

    def table_shape(self) -> tuple[int, ...]:
        shape = (*self.parent_sizes, len(self.child.domain.states))
        if math.prod(shape) > MOST_TABLE_ENTRIES or len(self.parents) > _MOST_TABLE_PARENTS:
            limits = f"{MOST_TABLE_ENTRIES:,} entries or {_MOST_TABLE_PARENTS} parents"
            raise fault(f"the table of {self.child.name} is past the limit of {limits}", self.span)
        return shape

    def condition(self, row: int) -> str:
        states = np.unravel_index(row, self.parent_sizes)
        return ", ".join(f"{p.name} = {p.states[state]}" for p, state in zip(self.parents, states, strict=True))

    def describe(self, row: int) -> str:
        return f"of {self.child.name} when {self.condition(row)}" if self.parents else f"of {self.child.name}"

    def check_count(self, found: int, wanted: int, things: str, span: Span) -> None:
        if found != wanted:
            raise fault(f"{self.child.name} needs {wanted:,} {things}, but has {found:,}", span)

    def table(self, values: Floats, span: Span, place_of_row: Callable[[int], Span] | None = None) -> Table:
        """The table of numbers in which the child's state changes fastest."""
        shape = self.table_shape()
        self.check_count(values.size, math.prod(shape), "probabilities", span)

        def locate(row: int) -> tuple[str, Span]:
            return self.describe(row), place_of_row(row) if place_of_row else span

        return Table(normalised(values.reshape(shape), IMPORTED_TOLERANCE, locate))


class Builder:
    """Collects a network, and every independent mistake in it. Declare all variables before any family."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.title = ""
        self.variables: dict[str, Variable] = {}
        self._nodes: dict[str, Node] = {}
        self._domains: dict[tuple[str, ...], Domain] = {}
        self._findings: list[str] = []

    def each(self, items: Iterable[_Item], read: Callable[[_Item], object]) -> None:
        """Read all the items, then raise their mistakes together."""
        problems: list[Problem] = []
        for item in items:
            try:
                read(item)
            except Error as error:
                problems += error.problems
        raise_all(problems)

    def declare(self, name: str, states: Sequence[str], span: Span, description: str = "") -> None:
        if not name:
            raise fault("this variable has no name", span)
        if name in self.variables:
            raise fault(f"{name} is declared twice", span)
        if len(self.variables) >= MOST_VARIABLES:
            raise fault(f"the model is past the limit of {MOST_VARIABLES:,} variables", span)
        key = tuple(states)
        if key not in self._domains:
            self._domains[key] = _checked_domain(name, key, span)
        self.variables[name] = Variable(name, self._domains[key], description, span)

    def variable(self, name: str, within: Span) -> Variable:
        if name not in self.variables:
            raise fault(f"{name} is not declared", find_word(within, name), did_you_mean(name, self.variables))
        return self.variables[name]

    def family(self, child: str, parents: Sequence[str], span: Span) -> Family:
        if child in self._nodes:
            raise fault(f"{child} has a second distribution", span)
        if len(set(parents)) < len(parents):
            raise fault(f"{_repeated(parents)} is a parent of {child} twice", span)
        return Family(self.variable(child, span), tuple([self.variable(name, span) for name in parents]), span)

    def define(self, family: Family, distribution: Distribution) -> None:
        name = family.child.name
        self._nodes[name] = Node(name, tuple([parent.name for parent in family.parents]), distribution, family.span)

    def saved_finding(self, name: str) -> None:
        self._findings.append(name)

    def notice(self, text: str) -> None:
        warnings.warn(f"{self.source.path}: {text}", Notice, stacklevel=2)

    def network(self) -> Network:
        if not self.variables:
            raise fault("this file declares no variables", Span(self.source, 0, 0))
        network = Network(self.variables.values(), self._nodes.values(), self.title)
        if self._findings:
            self.notice(f"the evidence saved in this file, on {listing(self._findings)}, is not applied")
        return network


def check_state_count(name: str, count: float, span: Span) -> None:
    if count < 1:
        raise fault(f"{name} has no states", span)
    if count > MOST_STATES:
        raise fault(f"{name} is past the limit of {MOST_STATES:,} states", span)


def _checked_domain(name: str, states: tuple[str, ...], span: Span) -> Domain:
    check_state_count(name, len(states), span)
    if "" in states:
        raise fault(f"a state of {name} has no name", span)
    if len(set(states)) < len(states):
        raise fault(f"{name} has the state '{_repeated(states)}' twice", span)
    return domain_of(states)


def _repeated(names: Sequence[str]) -> str:
    return Counter(names).most_common(1)[0][0]
