"""What each name in a model stands for."""

import copy
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from bnlang.base.budget import Budget
from bnlang.base.errors import Error, Problem, did_you_mean, fault
from bnlang.base.source import Span
from bnlang.language.formulas.terms import Value
from bnlang.language.marks import Marks
from bnlang.language.mistakes import counted
from bnlang.language.syntax.tree import Indexed, Name
from bnlang.model.network import real_parent
from bnlang.model.variable import Domain, Variable

_Made = TypeVar("_Made")


class Array(NamedTuple):
    """The last index runs fastest in `elements`."""

    shape: tuple[int, ...]
    elements: list[Variable]


class Symbols:
    def __init__(self, broken_text: str, marks: Marks | None = None) -> None:
        """`broken_text` is that of the statements with syntax errors, which may declare or define any name in it."""
        self.marks = marks
        self.declared: dict[str, Span] = {}
        self.variables: dict[str, Variable] = {}
        self.decisions: set[str] = set()
        """The names in `variables` that are decisions."""
        self.arrays: dict[str, Array] = {}
        self.constants: dict[str, Value] = {}
        self.domains: dict[str, Domain] = {}
        self.failed: set[str] = set()
        self.budget = Budget()
        self._broken_text = broken_text
        self._undeclared: dict[str, Problem] = {}
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """What `make` gave for this key, the first time in this model."""
        if key not in self._made:
            self._made[key] = make()
        made: _Made = self._made[key]
        return made

    def for_a_trial(self) -> "Symbols":
        """The same names, for work whose mistakes and marks must not be remembered."""
        trial = copy.copy(self)
        trial.budget, trial.marks, trial._undeclared = self.budget.for_a_trial(), None, {}
        return trial

    def is_variable(self, name: str) -> bool:
        return name in self.variables or name in self.arrays

    def require_parent(self, child: Variable, parents: Sequence[Variable], span: Span) -> None:
        """Refuse one variable, or elements of one array, as parents of a child that cannot have them."""
        parent = parents[0]
        if parent.name in self.decisions and (parent is not child or len(parents) > 1):
            hint = "to see what an action would cause, make it a variable and query with --do"
            raise fault(f"{parent.name} is a decision, so only its own loss can read it", span, hint)
        if parent.domain.is_real and child.name in self.decisions:
            raise fault(f"a loss reads only discrete variables, but {parent.name} is real", span)
        if parent.domain.is_real and not child.domain.is_real:
            raise Error(real_parent(child.name, parent.name, span))

    def is_in_doubt(self, name: str) -> bool:
        """Whether a reported mistake may be why the name lacks a declaration or a distribution."""
        if name in self.failed:
            return True
        if not name or name not in self._broken_text:
            return False
        return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._broken_text))

    def named(self, name: Name) -> list[Variable]:
        """The variable, or all the elements of the array."""
        if name.text in self.variables:
            return [self.variables[name.text]]
        if name.text in self.arrays:
            return self.arrays[name.text].elements
        raise self.not_a_variable(name)

    def elements(self, reference: Indexed, indices: Sequence[range]) -> list[Variable]:
        name = reference.name
        if name.text not in self.arrays:
            if name.text in self.variables:
                raise fault(f"{name.text} is not an array, so it takes no index", reference.span)
            raise self.not_a_variable(name)
        shape, elements = self.arrays[name.text]
        if len(shape) == len(indices) == 1 and 1 <= indices[0].start < indices[0].stop <= shape[0] + 1:
            return elements[indices[0].start - 1 : indices[0].stop - 1]
        return [elements[position] for position in positions(reference, indices, shape)]

    def not_a_variable(self, name: Name) -> Error:
        text = name.text
        if text in self.constants or text in self.domains:
            return fault(f"{text} is a constant, but a variable is needed here", name.span)
        if self.is_in_doubt(text):
            return Error()
        if text in self.declared:
            return fault(f"{text} is a variable, but a constant is needed here", name.span)
        if text not in self._undeclared:
            self._undeclared[text] = Problem(f"{text} is not declared", name.span, self._hint_for(name))
        return Error(self._undeclared[text])

    def _hint_for(self, name: Name) -> str:
        owner = next((variable for variable in self.variables.values() if name.text in variable.domain.index), None)
        if owner:
            return f"it is a state of {owner.name}: a condition reads {owner.name} == {name.span.text}"
        if re.fullmatch(r"[0-9]+[^\W\d]\w*", name.text):
            return "write * between a number and a name"
        return did_you_mean(name.text, self.declared) or f"declare it, as in: var {name.span.text} : bool"


def positions(reference: Indexed, indices: Sequence[range], shape: Sequence[int]) -> list[int]:
    """Where the indexed elements stand in the flat list of an array of this shape."""
    name = reference.name.text
    if len(indices) != len(shape):
        raise fault(f"{name} takes {counted(len(shape), 'index', 'indices')}, not {len(indices)}", reference.span)
    found = [0]
    for chosen, size, written in zip(indices, shape, reference.indices, strict=True):
        if chosen and not (chosen[0] >= 1 and chosen[-1] <= size):
            outside = chosen[0] if chosen[0] < 1 else chosen[-1]
            hint = "arrays count from 1" if outside == 0 else None
            raise fault(f"index {outside} is outside {name}, which runs from 1 to {size}", written.span, hint)
        found = [outer * size + index - 1 for outer in found for index in chosen]
    return found
