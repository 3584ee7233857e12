"""Syntax to terms: what names and indices stand for in one pass of one statement."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from bnlang.base.errors import Error, fault
from bnlang.base.source import Span
from bnlang.language.formulas import operators
from bnlang.language.formulas.exact import Exact, effort, literal
from bnlang.language.formulas.terms import Apply, Parent, Term, Value, flattened, is_constant, why_undefined
from bnlang.language.symbols import Symbols, positions
from bnlang.language.syntax import tree
from bnlang.language.syntax.precedence import COMPARISONS
from bnlang.language.syntax.tree import Expression, Indexed, Name, Reference
from bnlang.model.variable import Variable

_TRUTHS = {"true": True, "false": False}
_PRIOR_HINT = "a prior stands alone, as a whole distribution, a whole row or a noisy_or weight"


class ParentsRead(NamedTuple):
    reference: Reference
    slots: tuple[int, ...]


class CounterRead(NamedTuple):
    """A constant that depends on a loop's counter."""

    expression: Expression
    value: Exact


class Resolver:
    """Gives each variable that is named a slot in `parents`, and notes in `reads` all that another pass may change.

    `child` is the variable or decision that is being defined, which settles what may be a parent.
    """

    def __init__(self, symbols: Symbols, counters: Mapping[str, int], child: Variable | None = None) -> None:
        self.symbols = symbols
        self.child = child
        self.counters = counters
        self.parents: dict[str, Parent] = {}
        self.reads: list[ParentsRead | CounterRead] = []
        self.comparisons: dict[tree.Chain, Value] = {}
        self._spelt: dict[int, str] = {}

    def variables(self, reference: Reference) -> list[Variable]:
        if isinstance(reference, Name):
            return self.symbols.named(reference)
        indices = [self._plain_index(index) or self._computed_indices(index) for index in reference.indices]
        return self.symbols.elements(reference, indices)

    def _plain_index(self, index: Expression) -> range | None:
        """A short cut for `7`, `t` and `t - 1`, which long files and loops read many times."""
        at: Exact | None = None
        if isinstance(index, Name):
            at = self.counters.get(index.text)
        elif isinstance(index, tree.Number):
            at = literal(index.text)
        elif isinstance(index, tree.Chain) and index.operators in (("-",), ("+",)):
            first, steps = map(self._plain_index, index.operands)
            if first and steps:
                at = first.start + (steps.start if index.operators == ("+",) else -steps.start)
        return range(at, at + 1) if isinstance(at, int) else None

    def _computed_indices(self, index: Expression) -> range:
        """Passes that differ only in which elements they name still read the same."""
        mark = len(self.reads)
        indices = self.indices(index)
        del self.reads[mark:]
        return indices

    def parent_variables(self, reference: Reference) -> list[Variable]:
        variables = self.variables(reference)
        if len(variables) > 1:
            self.symbols.budget.spend("links", len(variables), reference.span)
        return variables

    def as_parents(self, reference: Reference) -> list[Parent]:
        variables, parents = self.parent_variables(reference), self.parents
        if variables and self.child:
            self.symbols.require_parent(self.child, variables, reference.span)
        found = [parents.get(v.name) or parents.setdefault(v.name, Parent(len(parents), v)) for v in variables]
        self.reads.append(ParentsRead(reference, tuple([parent.slot for parent in found])))
        return found

    def elements_as_written(self, reference: Reference) -> list[str]:
        """Text for each variable that the reference stands for, which still holds in other passes of a loop."""
        name = tree.name_of(reference)
        if name.text not in self.symbols.arrays:
            return [reference.span.text]
        if isinstance(reference, Name):
            indices = [[str(at + 1) for at in range(size)] for size in self.symbols.arrays[name.text].shape]
        else:
            indices = [self._indices_as_written(index) for index in reference.indices]
        return [f"{name.span.text}[{', '.join(each)}]" for each in itertools.product(*indices)]

    def _indices_as_written(self, index: Expression) -> list[str]:
        if not (bounds := tree.pair(index, "..")):
            return [index.span.text]
        low, scratch = bounds[0], Resolver(self.symbols, self.counters)
        values = scratch.indices(index)
        if not any(isinstance(part, Name) and part.text in self.counters for part in tree.parts_of(low)):
            return [str(value) for value in values]
        return [low.span.text + f" + {offset}" * bool(offset) for offset in range(len(values))]

    def spelt(self, parent: Parent) -> str:
        """A parent as this statement names it."""
        if parent.slot not in self._spelt:
            for read in self.reads:
                if isinstance(read, ParentsRead) and not self._spelt.keys() >= set(read.slots):
                    for slot, text in zip(read.slots, self.elements_as_written(read.reference), strict=True):
                        self._spelt.setdefault(slot, text)
        return self._spelt[parent.slot]

    def value(self, expression: Expression) -> Value:
        """A term, or a list of them for an array."""
        reads, mark = self.reads, len(self.reads)
        value = _VALUE_OF.get(type(expression), _not_a_value)(self, expression)
        # Elsewhere the work is bounded by the length of the text.
        if self.counters or isinstance(value, list):
            self.symbols.budget.spend("terms", _terms_behind(value, expression), expression.span)
        # Noting `t == 1` in place of `t` lets all later passes count as the same.
        if len(reads) > mark and is_constant(value) and all(isinstance(read, CounterRead) for read in reads[mark:]):
            reads[mark:] = [CounterRead(expression, value)]
        return value

    def term(self, expression: Expression) -> Term:
        return single(self.value(expression), expression.span)

    def number(self, expression: Expression) -> Exact:
        return constant_number(self.term(expression), expression.span)

    def whole(self, expression: Expression) -> int:
        number = self.number(expression)
        if not isinstance(number, int):
            raise fault(f"a whole number is needed here, not {float(number):.10g}", expression.span)
        return number

    def indices(self, expression: Expression) -> range:
        """The whole numbers of `low..high`, or a single one."""
        if bounds := tree.pair(expression, ".."):
            return range(self.whole(bounds[0]), self.whole(bounds[1]) + 1)
        index = self.whole(expression)
        return range(index, index + 1)

    def knows(self, name: str) -> bool:
        return name in self.counters or name in self.symbols.declared or name in self.symbols.variables


def _terms_behind(value: Value, expression: Expression) -> int:
    if isinstance(expression, tree.Call) or (isinstance(expression, tree.Chain) and expression.operators[0] == "^"):
        return sum([effort(term) if is_constant(term) else 1 for term in flattened(value)])
    if not isinstance(value, list):
        return 1
    return len(value) * (len(value[0]) if value and isinstance(value[0], list) else 1)


def single(value: Value, span: Span) -> Term:
    if isinstance(value, list):
        hint = "pick one element, combine them with any, all, sum, min or max, or write a 'for' loop"
        raise fault(f"this stands for {len(value):,} values, but one is needed here", span, hint)
    return value


def constant_number(term: Term, span: Span) -> Exact:
    if is_constant(term) and not isinstance(term, bool):
        return term
    while isinstance(term, Apply):
        if all(map(is_constant, term.operands)):
            raise fault(why_undefined(term), term.span)
        term = next(operand for operand in term.operands if not is_constant(operand))
    if isinstance(term, Parent):
        raise fault(f"a constant is needed here, but this depends on the variable {term.variable.name}", span)
    raise fault("a number is needed here, not true or false", span)


def _number(resolver: Resolver, number: tree.Number) -> Value:
    value = literal(number.text)
    if value is None:
        raise fault("this number is too large", number.span)
    return value


def _name(resolver: Resolver, name: Name) -> Value:
    text, symbols = name.text, resolver.symbols
    if text in resolver.counters:
        resolver.reads.append(CounterRead(name, resolver.counters[text]))
        return resolver.counters[text]
    if text in symbols.constants:
        return symbols.constants[text]
    if text in _TRUTHS and not name.quoted:
        return _TRUTHS[text]
    if tree.is_word(name, "rest"):
        raise fault("'rest' stands only as a whole entry of a list", name.span)
    parents = resolver.as_parents(name)
    return list(parents) if text in symbols.arrays else parents[0]


def _indexed(resolver: Resolver, reference: Indexed) -> Value:
    found: list[Value]
    if isinstance(values := resolver.symbols.constants.get(reference.name.text), list):
        shape = (len(values), len(values[0])) if values and isinstance(values[0], list) else (len(values),)
        chosen = positions(reference, [resolver.indices(index) for index in reference.indices], shape)
        rows: Any = values
        found = [values[at] if len(shape) == 1 else rows[at // shape[1]][at % shape[1]] for at in chosen]
    else:
        found = list(resolver.as_parents(reference))
    return found if any(tree.pair(index, "..") for index in reference.indices) else found[0]


def _listing(resolver: Resolver, listing: tree.Listing) -> Value:
    values = [resolver.value(value) for value in operators.unlabelled(listing.items)]
    lengths = {len(value) if isinstance(value, list) else None for value in values}
    if len(lengths) > 1 or any(
        isinstance(inner, list) for value in values if isinstance(value, list) for inner in value
    ):
        raise fault("a list holds single values, or lists of them that are all equally long", listing.span)
    resolver.symbols.budget.spend("links", sum(len(value) for value in values if isinstance(value, list)), listing.span)
    return values


def _not_a_value(resolver: Resolver, expression: Expression) -> Value:
    raise misplaced(expression)


def misplaced(expression: Expression) -> Error:
    if isinstance(expression, tree.StateSet):
        return fault("a set of states cannot stand here", expression.span, "probabilities go in [square brackets]")
    if isinstance(expression, tree.TableText):
        return fault("a table cannot stand inside a formula", expression.span)
    if isinstance(expression, tree.Chain) and expression.operators[0] == "..":
        return fault("a range cannot stand here", expression.span)
    return fault("a prior cannot stand here", expression.span, _PRIOR_HINT)


def _chain(resolver: Resolver, chain: tree.Chain) -> Value:
    if chain.operators[0] in ("..", "worth"):
        raise misplaced(chain)
    if chain.operators[0] not in COMPARISONS:
        return operators.chain(resolver, chain)
    # `a < b < c` reads b twice and `a in {b, c}` a, which would double the work with each level of nesting.
    if chain not in resolver.comparisons:
        resolver.comparisons[chain] = operators.chain(resolver, chain)
    return resolver.comparisons[chain]


_VALUE_OF: dict[type, Callable[[Resolver, Any], Value]] = {
    tree.Number: _number,
    Name: _name,
    Indexed: _indexed,
    tree.Listing: _listing,
    tree.Chain: _chain,
    tree.Prefixed: operators.prefixed,
    tree.Call: operators.call,
    tree.Conditional: operators.conditional,
}
