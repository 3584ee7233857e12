"""The second pass over the statements: loops unrolled, each variable's distribution, and the findings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bnlang.base.errors import Error, Problem, closest, fault, listing
from bnlang.base.source import Span
from bnlang.language.distributions.catalogue import distribution_of
from bnlang.language.distributions.family import Family
from bnlang.language.formulas.operators import unlabelled
from bnlang.language.formulas.resolver import CounterRead, ParentsRead, Resolver
from bnlang.language.formulas.states import constant_state
from bnlang.language.mistakes import Mistakes, counted, each
from bnlang.language.symbols import Symbols
from bnlang.language.syntax import tree
from bnlang.model.distributions.base import Distribution
from bnlang.model.network import Node
from bnlang.model.variable import Domain, Variable


class _Recipe(NamedTuple):
    """A distribution built in one pass of a loop, and what a later pass must match to share it."""

    reads: list[ParentsRead | CounterRead]
    parent_domains: list[Domain]
    distribution: Distribution


class Definitions:
    def __init__(self, symbols: Symbols, mistakes: Mistakes) -> None:
        self.title: tree.Title | None = None
        self.nodes: dict[str, Node] = {}
        self.observed: dict[str, str] = {}
        self._symbols = symbols
        self._mistakes = mistakes
        self._counters: dict[str, int] = {}
        self._recipes: dict[tuple[int, int], _Recipe] = {}
        self._failed: set[int] = set()
        self._excused: set[str] = set()

    def run(self, statements: Sequence[tree.Statement]) -> None:
        for statement in statements:
            if isinstance(statement, tree.Loop):
                for _ in self._passes(statement):
                    self.run(statement.body)
            elif id(statement) not in self._failed and not self._mistakes.attempt(self._statement, statement):
                self._give_up(statement)

    def undefined(self) -> list[Problem]:
        """A problem for each declared name that lacks a distribution through no mistake already reported."""
        missing: dict[Span | None, list[str]] = {}
        for name, variable in self._symbols.variables.items():
            if name not in self.nodes:
                missing.setdefault(variable.span, []).append(name)
        array_of = {array.elements[0].span: name for name, array in self._symbols.arrays.items()}
        problems = []
        for span, names in missing.items():
            declared = array_of.get(span, names[0])
            if declared not in self._excused and not self._symbols.is_in_doubt(declared):
                message = f"{listing(names, 6)} {'has' if len(names) == 1 else 'have'} no distribution"
                problems.append(Problem(message, span, f"add a statement such as: {names[0]} ~ uniform"))
        return problems

    def _give_up(self, statement: tree.Statement) -> None:
        """Report a statement once however many passes it has, and excuse what it was meant to define."""
        self._failed.add(id(statement))
        if isinstance(statement, tree.Loop):
            for inner in statement.body:
                self._give_up(inner)
        elif isinstance(statement, tree.Definition):
            for name in (tree.name_of(target).text for target in statement.targets):
                self._excused.add(
                    name if name in self._symbols.declared else closest(name, self._symbols.declared) or name
                )

    def _passes(self, loop: tree.Loop) -> Iterator[None]:
        values: list[range] = []
        if id(loop) in self._failed or not self._mistakes.attempt(lambda _: values.append(self._values(loop)), loop):
            self._give_up(loop)
            return
        for value in values[0]:
            self._counters[loop.counter.text] = value
            yield
        self._counters.pop(loop.counter.text, None)

    def _values(self, loop: tree.Loop) -> range:
        resolver, counter = Resolver(self._symbols, self._counters), loop.counter
        if resolver.knows(counter.text):
            raise fault(f"the name {counter.text} is already in use", counter.span, "give the loop's counter another")
        if not tree.pair(loop.values, ".."):
            raise fault("a loop runs over a range", loop.values.span, f"write it as: for {counter.text} in 1..5")
        values = resolver.indices(loop.values)
        passes = max(values.stop - values.start, 1)
        self._symbols.budget.spend("loop passes", passes * max(len(loop.body), 1), loop.values.span)
        return values

    def _statement(self, statement: tree.Statement) -> None:
        if isinstance(statement, tree.Definition):
            self._define(statement)
        elif isinstance(statement, tree.Observation):
            self._observe(statement)
        elif self._counters and not isinstance(statement, tree.Broken):
            if isinstance(statement, tree.Declaration):
                self._symbols.failed.update(tree.name_of(name).text for name in statement.names)
            elif isinstance(statement, tree.Constant):
                self._symbols.failed.add(statement.name.text)
            raise fault(
                "this cannot stand inside a loop", statement.span, "move it out; for many variables, declare an array"
            )
        elif isinstance(statement, tree.Title):
            if self.title:
                raise fault(f"the network already has a title, on line {self.title.span.line}", statement.span)
            self.title = statement

    def _define(self, statement: tree.Definition) -> None:
        resolver = Resolver(self._symbols, self._counters)
        built: dict[int, tuple[tuple[str, ...], Distribution]] = {}
        for target, children in zip(statement.targets, each(resolver.variables, statement.targets), strict=True):
            for child in children:
                if child.name in self.nodes:
                    raise self._defined_twice(child, target, statement)
                if id(child.domain) not in built:
                    built[id(child.domain)] = self._distribution(statement, child)
                parents, distribution = built[id(child.domain)]
                self._symbols.budget.spend("links", len(parents), statement.span)
                self.nodes[child.name] = Node(child.name, parents, distribution, statement.span)

    def _defined_twice(self, child: Variable, target: tree.Reference, statement: tree.Definition) -> Error:
        earlier = self.nodes[child.name].span or statement.span
        if earlier is statement.span:
            hint = "in a loop, index it with the counter" if self._counters else None
            return fault(f"this statement gives {child.name} a distribution twice", target.span, hint)
        hint = f"to record a finding, write: observe {statement.span.text}" if statement.operator == "=" else None
        hint = hint if isinstance(statement.value, tree.Name | tree.Number) else None
        return fault(f"{child.name} already has a distribution, on line {earlier.line}", target.span, hint)

    def _distribution(self, statement: tree.Definition, child: Variable) -> tuple[tuple[str, ...], Distribution]:
        key = id(statement), id(child.domain)
        if recipe := self._recipes.get(key):
            resolver = Resolver(self._symbols, self._counters)
            if resolver.repeats(recipe.reads) and _parent_domains(resolver) == recipe.parent_domains:
                return tuple(resolver.parents), recipe.distribution
        resolver = Resolver(self._symbols, self._counters)
        distribution = distribution_of(statement, Family(child, statement.given, resolver))
        if self._counters:
            self._recipes[key] = _Recipe(resolver.reads, _parent_domains(resolver), distribution)
        return tuple(resolver.parents), distribution

    def _observe(self, statement: tree.Observation) -> None:
        resolver, written = Resolver(self._symbols, self._counters), statement.value
        variables = resolver.variables(statement.target)
        self._symbols.budget.spend("links", len(variables), statement.span)
        values = unlabelled(written.items) if isinstance(written, tree.Listing) else [written] * len(variables)
        if len(values) != len(variables):
            raise fault(
                f"this list has {counted(len(values), 'state')} for {counted(len(variables), 'variable')}", written.span
            )
        for variable, value in zip(variables, values, strict=True):
            state = variable.states[constant_state(resolver, value, variable)]
            if self.observed.setdefault(variable.name, state) != state:
                raise fault(f"{variable.name} is already observed to be {self.observed[variable.name]}", statement.span)


def _parent_domains(resolver: Resolver) -> list[Domain]:
    return [parent.variable.domain for parent in resolver.parents.values()]
