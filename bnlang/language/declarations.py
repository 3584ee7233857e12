"""The first pass over the statements: constants, domains and variables. Their order in the text is free."""

import graphlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bnlang.base.errors import Error, Problem, did_you_mean, fault
from bnlang.base.limits import MOST_STATES
from bnlang.base.source import Span
from bnlang.language.formulas.operators import unlabelled
from bnlang.language.formulas.resolver import Resolver, constant_number
from bnlang.language.formulas.terms import flattened
from bnlang.language.mistakes import Mistakes
from bnlang.language.symbols import Array, Symbols
from bnlang.language.syntax import tree
from bnlang.language.syntax.tree import Expression, Name
from bnlang.model.cycles import cycles
from bnlang.model.variable import BOOL, OPEN, REAL, Domain, Variable

_RESERVED = ("true", "false", "rest", "uniform")
_DOMAIN_HINT = (
    "a domain is bool, real, a set such as {low, high}, a range such as 1..6, or ? for the states in the data"
)


OpenStates = Mapping[str, tuple[str, ...]]
"""The states that data has given to names declared with `?`."""


def declare(statements: Sequence[tree.Statement], symbols: Symbols, mistakes: Mistakes, states: OpenStates) -> None:
    _Declarer(symbols, mistakes, states).run(statements)


class _Declarer:
    def __init__(self, symbols: Symbols, mistakes: Mistakes, open_states: OpenStates) -> None:
        self.symbols = symbols
        self.open_states = open_states
        self.mistakes = mistakes
        self.resolver = Resolver(symbols, {})
        # Equal domains are one object, so that later passes can compare them by identity.
        self.domains: dict[tuple[str, ...] | range, Domain] = {BOOL.states: BOOL}
        self.counted: dict[str, tuple[Domain, tuple[int, ...]]] = {}

    def run(self, statements: Sequence[tree.Statement]) -> None:
        constants: dict[str, tree.Constant] = {}
        declarations = []
        for statement in statements:
            if isinstance(statement, tree.Constant) and self._claim(statement.name):
                constants[statement.name.text] = statement
            elif isinstance(statement, tree.Declaration):
                claimed = tuple(name for name in statement.names if self._claim(tree.name_of(name)))
                declarations.append(replace(statement, names=claimed) if claimed != statement.names else statement)
        for constant in self._in_order_of_use(constants):
            self._attempt(self._constant, constant, [constant.name])
        # All are counted before any is made, so that a model past a limit is refused at once.
        for declaration in declarations:
            self._attempt(self._count, declaration, declaration.names)
        for declaration in declarations:
            self._attempt(self._make, declaration, declaration.names)

    def _attempt(self, work: Callable[[Any], None], statement: tree.Statement, names: Sequence[tree.Reference]) -> None:
        if not self.mistakes.attempt(work, statement):
            self.symbols.failed.update(tree.name_of(name).text for name in names)

    def _claim(self, name: Name) -> bool:
        earlier = self.symbols.declared.get(name.text)
        if earlier:
            self.mistakes.add(Problem(f"{name.text} is already declared on line {earlier.line}", name.span))
            return False
        if not name.text or (name.text in _RESERVED and not name.quoted):
            self.mistakes.add(Problem(f"{name.span.text} cannot be a name", name.span, "choose another"))
            self.symbols.failed.add(name.text)
            return False
        self.symbols.declared[name.text] = name.span
        return True

    def _in_order_of_use(self, constants: dict[str, tree.Constant]) -> list[tree.Constant]:
        uses = {name: [used for used in _names_in(c.value) if used in constants] for name, c in constants.items()}
        if circular := cycles(uses, lambda name: constants[name].span):
            self.mistakes.add(*(problem._replace(hint="give one of these constants a value") for problem in circular))
            self.symbols.failed.update(constants)
            return []
        return [constants[name] for name in graphlib.TopologicalSorter(uses).static_order()]

    def _constant(self, statement: tree.Constant) -> None:
        name, written = statement.name.text, statement.value
        if isinstance(written, tree.StateSet) or tree.pair(written, ".."):
            self.symbols.domains[name] = self._domain(written)
            return
        value = self.resolver.value(written)
        for term in flattened(value):
            if not isinstance(term, bool):
                constant_number(term, written.span)
        self.symbols.constants[name] = value

    def _count(self, statement: tree.Declaration) -> None:
        declared, symbols = self._domain(statement.domain), self.symbols
        if statement.keyword == "decision" and not declared.states:
            raise fault("a decision's actions are listed", statement.domain.span, "write them as in {wait, act}")
        if declared.is_open and symbols.marks:
            symbols.marks.open_declarations.append(statement)
        for reference in statement.names:
            name = tree.name_of(reference).text
            is_settled = declared.is_open and name in self.open_states
            domain = self._interned(self.open_states[name], reference.span) if is_settled else declared
            shape = self._shape(reference) if isinstance(reference, tree.Indexed) else ()
            for what, each in ("variables", 1), ("states", len(domain)), ("characters in names", len(name)):
                symbols.budget.spend(what, each * math.prod(shape), reference.span)
            self.counted[name] = domain, shape

    def _make(self, statement: tree.Declaration) -> None:
        symbols = self.symbols
        for reference in statement.names:
            if (name := tree.name_of(reference).text) not in self.counted:
                return
            domain, shape = self.counted[name]
            names = _element_names(name, shape) if shape else [name]
            variables = [Variable(each, domain, statement.description, reference.span) for each in names]
            for variable in variables:
                if symbols.variables.setdefault(variable.name, variable) is not variable:
                    raise fault(f"{variable.name} is both an array's element and a name of its own", reference.span)
            if statement.keyword == "decision":
                symbols.decisions.update(names)
            if shape:
                symbols.arrays[name] = Array(shape, variables)

    def _shape(self, reference: tree.Indexed) -> tuple[int, ...]:
        if len(reference.indices) > 2:
            raise fault("an array has one or two indices", reference.span)
        for size in reference.indices:
            if bounds := tree.pair(size, ".."):
                hint = f"arrays count from 1: write {reference.name.span.text}[{bounds[1].span.text}]"
                raise fault("an array is declared with its size, not a range", size.span, hint)
            if self.resolver.whole(size) < 1:
                raise fault("an array needs at least one element", size.span)
        return tuple(self.resolver.whole(size) for size in reference.indices)

    def _domain(self, written: Expression) -> Domain:
        if tree.is_word(written, "bool"):
            return BOOL
        if isinstance(written, Name) and written.text in self.symbols.domains:
            return self.symbols.domains[written.text]
        if tree.is_word(written, "real"):
            return REAL
        if isinstance(written, tree.Unknown):
            return OPEN
        states = self._range(written) if tree.pair(written, "..") else self._listed_states(written)
        return self._interned(states, written.span)

    def _interned(self, states: tuple[str, ...] | range, span: Span) -> Domain:
        if states not in self.domains:
            self.symbols.budget.spend("distinct states", len(states), span)
            spelt = tuple(map(str, states))
            self.domains[states] = self.domains.setdefault(spelt, Domain(spelt))
        return self.domains[states]

    def _range(self, written: Expression) -> range:
        numbers = self.resolver.indices(written)
        if not numbers:
            raise fault(f"the range {numbers.start}..{numbers.stop - 1} is empty", written.span, "write it low..high")
        if numbers.stop - numbers.start > MOST_STATES:
            raise fault(f"this range is past the limit of {MOST_STATES:,} states", written.span)
        return numbers

    def _listed_states(self, written: Expression) -> tuple[str, ...]:
        if not isinstance(written, tree.StateSet):
            if isinstance(written, Name) and self.symbols.is_in_doubt(written.text):
                raise Error()
            hint = did_you_mean(written.span.text, ["bool", "real", *self.symbols.domains]) or _DOMAIN_HINT
            raise fault("this is not a domain", written.span, hint)
        members = unlabelled(written.items)
        states = tuple(_state(member) for member in members)
        if not states:
            raise fault("a variable needs at least one state", written.span)
        if len(states) > MOST_STATES:
            raise fault(f"this set is past the limit of {MOST_STATES:,} states", written.span)
        if len(set(states)) < len(states):
            twice = next(state for state, count in Counter(states).items() if count > 1)
            raise fault(
                f"the state {twice} is listed twice", members[states.index(twice, states.index(twice) + 1)].span
            )
        return states


def _state(member: Expression) -> str:
    text = tree.state_text(member)
    if text is None:
        hint = "a range goes without braces" if tree.pair(member, "..") else f'put it in quotes: "{member.span.text}"'
        raise fault("a state is a word, a number or a quoted text", member.span, hint)
    return text


def _element_names(name: str, shape: tuple[int, ...]) -> list[str]:
    indices = itertools.product(*([str(index) for index in range(1, size + 1)] for size in shape))
    return [f"{name}[{','.join(index)}]" for index in indices]


def _names_in(expression: Expression) -> list[str]:
    return [part.text for part in tree.parts_of(expression) if isinstance(part, Name)]
