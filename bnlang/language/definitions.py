"""The second pass over the statements: loops unrolled, each variable's distribution, losses and findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from bnlang.base.errors import Problem, closest, fault, listing
from bnlang.base.source import Span
from bnlang.language.distributions.catalogue import distribution_of
from bnlang.language.distributions.family import Family
from bnlang.language.formulas.operators import unlabelled
from bnlang.language.formulas.resolver import Resolver
from bnlang.language.formulas.states import constant_state
from bnlang.language.mistakes import Mistakes, counted
from bnlang.language.recipes import Built, Recipes
from bnlang.language.symbols import Symbols
from bnlang.language.syntax import tree
from bnlang.language.targets import name_parents, targets_of
from bnlang.model.decision import Decision
from bnlang.model.distributions.awaited import Awaited
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Node
from bnlang.model.variable import Variable


class Definitions:
    def __init__(self, symbols: Symbols, mistakes: Mistakes) -> None:
        self.title: tree.Title | None = None
        self.nodes: dict[str, Node] = {}
        self.decisions: dict[str, Decision] = {}
        self.observed: dict[str, str | float] = {}
        self._symbols = symbols
        self._mistakes = mistakes
        self._counters: dict[str, int] = {}
        self._recipes: dict[tuple[tree.Definition, int, int], Recipes] = defaultdict(Recipes)
        self._has_open_domains = any(variable.domain.is_open for variable in symbols.variables.values())
        self._failed: set[int] = set()
        self._excused: set[str] = set()

    def run(self, statements: Sequence[tree.Statement]) -> None:
        for statement in statements:
            if isinstance(statement, tree.Loop):
                if not self._counters:
                    self._count_passes(statement, 1)
                for _ in self._passes(statement, self._checked_values(statement)):
                    self.run(statement.body)
            elif id(statement) not in self._failed and not self._mistakes.attempt(self._statement, statement):
                self._give_up(statement)

    def undefined(self) -> list[Problem]:
        """A problem for each declared name that lacks a distribution through no mistake already reported."""
        missing: dict[Span | None, list[str]] = {}
        for name, variable in self._symbols.variables.items():
            if name not in self.nodes and name not in self.decisions:
                missing.setdefault(variable.span, []).append(name)
        array_of = {array.elements[0].span: name for name, array in self._symbols.arrays.items()}
        problems = []
        for span, names in missing.items():
            declared = array_of.get(span, names[0])
            if declared not in self._excused and not self._symbols.is_in_doubt(declared):
                problems.append(self._no_definition(names, span))
        return problems

    def _no_definition(self, names: Sequence[str], span: Span | None) -> Problem:
        first = self._symbols.variables[names[0]]
        if first.name in self._symbols.decisions:
            what, example = "loss", f"loss {first.name} | Outcome = table {{ ... }}"
        else:
            simplest = "normal(mean: 0, sd: 1)" if first.domain.is_real else "uniform"
            what, example = "distribution", f"{first.name} ~ {simplest}"
        message = f"{listing(names, 6)} {'has' if len(names) == 1 else 'have'} no {what}"
        return Problem(message, span, f"add a statement such as: {example}")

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

    def _count_passes(self, loop: tree.Loop, times: int) -> None:
        """Spend the passes of a whole nest of loops before running any. This loop is itself run `times` times."""
        values, budget = self._checked_values(loop), self._symbols.budget
        count = max(values.stop - values.start, 1)
        cost = times * count * max(len(loop.body), 1)
        self._mistakes.attempt(lambda _: budget.spend("loop passes", cost, loop.values.span), loop)
        if not any(_reads_in_a_range(statement, loop.counter.text) for statement in loop.body):
            values, times = values[:1], times * count
        for _ in self._passes(loop, values):
            for statement in loop.body:
                if isinstance(statement, tree.Loop):
                    self._count_passes(statement, times)

    def _passes(self, loop: tree.Loop, values: range) -> Iterator[None]:
        for value in self._symbols.budget.paced(values, loop.values.span):
            self._counters[loop.counter.text] = value
            yield
        if values:
            del self._counters[loop.counter.text]

    def _checked_values(self, loop: tree.Loop) -> range:
        """Empty for a loop with a mistake."""
        values: list[range] = []
        if id(loop) in self._failed or not self._mistakes.attempt(lambda _: values.append(self._values(loop)), loop):
            self._give_up(loop)
        return values[0] if values else range(0)

    def _values(self, loop: tree.Loop) -> range:
        resolver, counter = Resolver(self._symbols, self._counters), loop.counter
        if resolver.knows(counter.text):
            raise fault(f"the name {counter.text} is already in use", counter.span, "give the loop's counter another")
        if not tree.pair(loop.values, ".."):
            raise fault("a loop runs over a range", loop.values.span, f"write it as: for {counter.text} in 1..5")
        return resolver.indices(loop.values)

    def _statement(self, statement: tree.Statement) -> None:
        if isinstance(statement, tree.Definition):
            (self._loss if statement.kind == "loss" else self._define)(statement)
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
        resolver, symbols = Resolver(self._symbols, self._counters), self._symbols
        built: dict[int, Built] = {}
        for spelt, group in targets_of(statement, resolver, self._require_new):
            child, names = group[0], tuple([member.name for member in group])
            if id(child.domain) not in built:
                built[id(child.domain)] = self._shared(statement, group, resolver)
            parents, distribution = built[id(child.domain)]
            symbols.budget.spend("links", len(parents) * len(names), statement.span)
            for name in names:
                self.nodes[name] = Node(name, parents, distribution, statement.span, names)
            if symbols.marks:
                symbols.marks.add_node(statement, spelt, self.nodes[child.name])

    def _require_new(self, child: Variable, target: tree.Reference, statement: tree.Definition) -> None:
        if child.name in self._symbols.decisions:
            advice = f"give it a loss, as in: loss {target.span.text} = ..."
            raise fault(f"{child.name} is a decision, so it has no distribution", target.span, advice)
        if child.name not in self.nodes:
            return
        earlier = self.nodes[child.name].span or statement.span
        if earlier is statement.span:
            hint = "in a loop, index it with the counter" if self._counters else None
            raise fault(f"this statement gives {child.name} a distribution twice", target.span, hint)
        hint = f"to record a finding, write: observe {statement.span.text}" if statement.operator == "=" else None
        hint = hint if isinstance(statement.value, tree.Name | tree.Number) else None
        raise fault(f"{child.name} already has a distribution, on line {earlier.line}", target.span, hint)

    def _shared(self, statement: tree.Definition, group: Sequence[Variable], resolver: Resolver) -> Built:
        """The group's distribution, from an earlier pass where that will do. Discrete parents come first."""
        child = group[0]
        recipes = self._recipes[statement, id(child.domain), len(group)] if self._counters else None
        built = (recipes and recipes.repeated(resolver)) or self._built(statement, group, recipes)
        if not child.domain.is_real or len(built.parents) < 2:
            return built
        variables = self._symbols.variables
        return built._replace(parents=tuple(sorted(built.parents, key=lambda name: variables[name].domain.is_real)))

    def _built(self, statement: tree.Definition, group: Sequence[Variable], recipes: Recipes | None) -> Built:
        child = group[0]
        if (parents := self._awaited_parents(statement, child)) is not None:
            return Built(parents, Awaited())
        resolver = Resolver(self._symbols, self._counters, child)
        distribution: Distribution | Normal
        if child.domain.is_real:
            from bnlang.language.distributions.normals import normal_of

            distribution = normal_of(statement, group, resolver)
        else:
            distribution = distribution_of(statement, Family(child, statement.given, resolver))
        return Built(tuple(resolver.parents), recipes.keep(resolver, distribution) if recipes else distribution)

    def _awaited_parents(self, statement: tree.Definition, child: Variable) -> tuple[str, ...] | None:
        """The variables that the statement names, if it cannot be built while a domain is open."""
        if not self._has_open_domains:
            return None
        resolver = Resolver(self._symbols, self._counters, child)
        name_parents(statement, resolver)
        named = [child, *(parent.variable for parent in resolver.parents.values())]
        return tuple(resolver.parents) if any(variable.domain.is_open for variable in named) else None

    def _loss(self, statement: tree.Definition) -> None:
        from bnlang.language.distributions.losses import loss_table

        target = statement.targets[0]
        for chosen in Resolver(self._symbols, self._counters).variables(target):
            if chosen.name not in self._symbols.decisions:
                hint = f"declare a decision, such as Act, and write: loss Act | {chosen.name} = ..."
                raise fault(f"a loss is for a decision, but {chosen.name} is a variable", target.span, hint)
            if chosen.name in self.decisions:
                raise fault(f"{chosen.name} already has a loss", target.span, "add the two into one formula")
            if statement.operator == "~":
                raise fault("a loss is not a distribution", statement.span, "write = in place of ~")
            if (named := self._awaited_parents(statement, chosen)) is not None:
                parents, table = tuple(name for name in named if name != chosen.name), np.empty(0)
            else:
                family = Family(chosen, statement.given, Resolver(self._symbols, self._counters, chosen))
                parents, table = loss_table(statement.value, family)
            decision = Decision(chosen.name, chosen.domain, parents, table, chosen.description, statement.span)
            self.decisions[chosen.name] = decision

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
            if variable.name in self._symbols.decisions:
                raise fault(f"{variable.name} is a decision, so it cannot be observed", statement.target.span)
            state = _finding(value, variable, resolver)
            if self.observed.setdefault(variable.name, state) != state:
                raise fault(f"{variable.name} is already observed to be {self.observed[variable.name]}", statement.span)


def _reads_in_a_range(statement: tree.Statement, counter: str) -> bool:
    """Whether this is a loop whose range, or that of a loop inside it, names the counter."""
    return isinstance(statement, tree.Loop) and (
        any(isinstance(part, tree.Name) and part.text == counter for part in tree.parts_of(statement.values))
        or any(_reads_in_a_range(inner, counter) for inner in statement.body)
    )


def _finding(written: tree.Expression, variable: Variable, resolver: Resolver) -> str | float:
    if variable.domain.is_real:
        return float(resolver.number(written))
    if variable.domain.is_open:
        return tree.state_text(written) or written.span.text
    return variable.states[constant_state(resolver, written, variable)]
