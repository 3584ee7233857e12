"""What every reader hands its variables and tables to, and the checks that they share."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from bnlang.base.budget import Budget
from bnlang.base.errors import Error, Notice, Problem, did_you_mean, fault, listing, raise_all
from bnlang.base.limits import MOST_PROBLEMS_SHOWN, MOST_STATES, MOST_TABLE_ENTRIES, MOST_TABLE_PARENTS
from bnlang.base.source import Source, Span
from bnlang.formats.text import Block, find_word
from bnlang.model.arrays import Floats
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.normal import Normal
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network, Node, real_parent
from bnlang.model.rows import IMPORTED_TOLERANCE, normalised
from bnlang.model.variable import REAL, Domain, Variable, domain_of

SAVED_EVIDENCE = "the evidence saved in this file is not applied"
SAVED_TABLES = "equations are not read: the tables saved with them are used"
STATE_VALUES = "the numbers attached to named states are not kept"

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Family(NamedTuple):
    """A variable and its parents, with any real ones last. Rows are numbered with the last parent changing fastest."""

    child: Variable
    parents: tuple[Variable, ...]
    span: Span

    @property
    def parent_sizes(self) -> tuple[int, ...]:
        return tuple([len(parent.domain.states) for parent in self.parents])

    def table_shape(self) -> tuple[int, ...]:
        shape = (*self.parent_sizes, len(self.child.domain.states))
        if math.prod(shape) > MOST_TABLE_ENTRIES or len(self.parents) > MOST_TABLE_PARENTS:
            limits = f"{MOST_TABLE_ENTRIES:,} entries or {MOST_TABLE_PARENTS} parents"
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

    def table(self, written: Floats, place_of_row: Callable[[int], Span]) -> Table:
        """The table of as many numbers as it needs, in which the child's state changes fastest."""
        written = written.reshape(self.table_shape())
        values = normalised(written, IMPORTED_TOLERANCE, lambda row: (self.describe(row), place_of_row(row)))
        return Table(values, written=written if (values != written).any() else None)

    def read_numbers(self, block: Block) -> Floats:
        numbers = block.numbers()
        self.check_count(numbers.size, math.prod(self.table_shape()), "probabilities", block.span)
        return numbers

    def read_table(self, block: Block) -> Table:
        return self.table(self.read_numbers(block), lambda row: block.place(row * len(self.child.domain)))

    def key(self, *texts: str) -> Hashable:
        """Equal for two families whose tables, read from these texts, would be equal. Equal domains are one object."""
        return *[id(member.domain) for member in (self.child, *self.parents)], *texts

    def read_function(self, block: Block, index_of: Callable[[str], int | None]) -> Function:
        """The function that a block gives as one of the child's states for each row."""
        words = block.text.split()
        self.check_count(len(words), math.prod(self.table_shape()[:-1]), "resulting states", block.span)
        indices = {word: index_of(word) for word in dict.fromkeys(words)}
        for word, index in indices.items():
            if index is None:
                raise unknown_state(word, self.child, block.place(words.index(word)))
        return Function(np.array([indices[word] for word in words]).reshape(self.parent_sizes), len(self.child.domain))

    def with_counts(self, table: Table, block: Block) -> Table:
        """The table with the number of cases behind each row, or one for all. A row with no positive count is fixed."""
        counts = block.numbers()
        if counts.size == 1:
            counts = counts.repeat(math.prod(self.parent_sizes))
        self.check_count(counts.size, math.prod(self.parent_sizes), "case counts", block.span)
        return replace(table, worth=np.where(counts > 0, counts, np.inf).reshape(self.parent_sizes))


class Builder:
    """Collects a network, and every independent mistake in it. Declare all variables before any family."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.budget = Budget()
        self.title = ""
        self.notes: list[str] = []
        self.variables: dict[str, Variable] = {}
        self._nodes: dict[str, Node] = {}
        self._children: set[str] = set()
        self._tables: dict[Hashable, Table] = {}
        self._domains: dict[tuple[str, ...] | None, Domain] = {None: REAL}
        self._remarks: dict[str, list[str]] = {}

    def each(self, items: Iterable[_Item], read: Callable[[_Item], _Result]) -> list[_Result]:
        """Read all the items, then raise their mistakes together."""
        results = []
        problems: list[Problem] = []
        for item in items:
            try:
                results.append(read(item))
            except Error as error:
                problems += error.problems
                if self.budget.is_spent or len(problems) >= MOST_PROBLEMS_SHOWN:
                    break
        raise_all(problems)
        return results

    def declare(self, name: str, states: Sequence[str] | None, span: Span, description: str = "") -> None:
        """A real variable has None for its states."""
        if not name:
            raise fault("this variable has no name", span)
        if name in self.variables:
            raise fault(f"{name} is declared twice", span)
        self.budget.spend("variables", 1, span)
        self.budget.spend("states", len(states or ()), span)
        key = None if states is None else tuple(states)
        if key is not None and key not in self._domains:
            self.budget.spend("distinct states", len(key), span)
            self._domains[key] = _checked_domain(name, key, span)
        self.variables[name] = Variable(name, self._domains[key], description, span)

    def variable(self, name: str, within: Span) -> Variable:
        if name not in self.variables:
            raise fault(f"{name} is not declared", find_word(within, name), did_you_mean(name, self.variables))
        return self.variables[name]

    def family(self, child: str, parents: Sequence[str], span: Span) -> Family:
        if child in self._children:
            raise fault(f"{child} has a second distribution", span)
        if len(set(parents)) < len(parents):
            raise fault(f"{_repeated(parents)} is a parent of {child} twice", span)
        self.budget.spend("links", len(parents), span)
        variable, found = self.variable(child, span), [self.variable(name, span) for name in parents]
        self._children.add(child)
        reals = [parent for parent in found if parent.domain.is_real]
        if reals and not variable.domain.is_real:
            raise Error(real_parent(child, reals[0].name, span)._replace(hint=None))
        return Family(variable, (*[parent for parent in found if not parent.domain.is_real], *reals), span)

    def shared_table(self, key: Hashable, read: Callable[[], Table]) -> Table:
        """Networks with time slices or repeated parts hold the same table many times, and their nodes share it."""
        if key not in self._tables:
            self._tables[key] = read()
        return self._tables[key]

    def read_table(self, family: Family, block: Block) -> Table:
        return self.shared_table(family.key(block.text.rstrip()), lambda: family.read_table(block))

    def unnamed_states(self, name: str, count: int) -> tuple[str, ...]:
        self.remark("states with no name are numbered from 0", name)
        return numbered_states(count)

    def define(self, family: Family, distribution: Distribution | Normal) -> None:
        name = family.child.name
        self._nodes[name] = Node(name, tuple([parent.name for parent in family.parents]), distribution, family.span)

    def remark(self, text: str, name: str) -> None:
        """Note something that was not taken as it stood. One notice lists all the variables that a text applies to."""
        self._remarks.setdefault(text, []).append(name)

    def notice(self, text: str) -> None:
        warnings.warn(f"{self.source.path}: {text}", Notice, stacklevel=2)

    def network(self) -> Network:
        if not self.variables:
            raise fault("this file declares no variables", Span(self.source, 0, 0))
        notes = "\n\n".join(filter(None, map(str.strip, self.notes)))
        network = Network(self.variables.values(), self._nodes.values(), self.title, notes=notes)
        for text, names in self._remarks.items():
            self.notice(f"{text} ({listing(names)})")
        return network


@lru_cache(maxsize=16)
def numbered_states(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def description_of(name: str, *texts: str) -> str:
    """One line from a variable's label and comment. A label that only repeats the name adds nothing."""
    lines = dict.fromkeys(" ".join(text.split()) for text in texts)
    return ": ".join(line for line in lines if line not in ("", name))


def unknown_state(state: str, variable: Variable, span: Span) -> Error:
    hint = did_you_mean(state, variable.states) or f"its states are {listing(variable.states)}"
    return fault(f"'{state}' is not a state of {variable.name}", span, hint)


def unsupported(name: str, construct: str, span: Span, hint: str | None = None) -> Error:
    return fault(f"{name} is {construct}, which bnlang cannot read", span, hint)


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
