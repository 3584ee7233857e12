"""Rebuilds distributions so that every written row is a factor of its own, and so has a gradient, zeros included."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnlang.inference.numbered import Numbered
from bnlang.model.distributions.base import Distribution, Part
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import Noisy
from bnlang.model.distributions.staged import Staged
from bnlang.model.distributions.table import Table
from bnlang.model.factor import AnyFactor, Factor, FactorSpace, Highest, Link

Label = dict[str, Any]
"""Where some numbers apply: by parent, a state or a list of states."""


class Written(NamedTuple):
    """Numbers of one variable. Their rows are the combinations of the factor's other variables, within `context`."""

    variable: int
    kind: str
    context: Label
    factor: Factor


def label_of(model: Numbered, parent: int, chosen: Iterable[int]) -> Label:
    states = [model.variables[parent].states[state] for state in sorted(chosen)]
    return {model.names[parent]: states[0] if len(states) == 1 else states}


class WrittenFactors:
    """The product of the `written` factors and the `others` is that of the distributions added."""

    def __init__(self, model: Numbered) -> None:
        self.space = FactorSpace(list(model.sizes))
        self.written: list[Written] = []
        self.others: list[AnyFactor] = []
        self._model = model
        self._conditions: dict[int, int] = {}

    def add(
        self, variable: int, distribution: Distribution, child: int, parents: Sequence[int], context: Label
    ) -> None:
        if isinstance(distribution, Table):
            kind = "formula" if distribution.computed else "probability"
            self.written.append(Written(variable, kind, context, Factor((*parents, child), distribution.values)))
        elif isinstance(distribution, Staged):
            links, inputs = distribution.stage_factors(parents, self.space)
            self.others += links
            self._conditions = {}  # Each statement numbers its own.
            self.add(variable, distribution.result.distribution, child, inputs, context)
        elif isinstance(distribution, Cases):
            self._add_cases(variable, distribution, child, parents, context)
        elif isinstance(distribution, Noisy):
            self._add_noisy(variable, distribution, child, parents, context)
        else:
            self.others += distribution.factors(child, parents, self.space)

    def _add_cases(self, variable: int, cases: Cases, child: int, parents: Sequence[int], context: Label) -> None:
        """Every row draws a state, and the child copies the draw of the row that matches."""
        draws = [self.space.helper(cases.size) for _ in cases.rows]
        for draw, pattern, (inputs, row) in zip(draws, cases.patterns, cases.rows, strict=True):
            matched = context | self._label([(parents[position], states) for position, states in pattern.items()])
            self.add(variable, row, draw, [parents[position] for position in inputs], matched)
        copy = Function(np.arange(cases.size), cases.size)
        copies = tuple(Part((len(parents) + row,), copy) for row in range(len(draws)))
        chooser = Cases((*cases.parent_sizes, *[cases.size] * len(draws)), cases.patterns, copies)
        self.others += chooser.factors(child, [*parents, *draws], self.space)

    def _add_noisy(self, variable: int, noisy: Noisy, child: int, parents: Sequence[int], context: Label) -> None:
        """Every cause draws a state, which counts only if the cause is on."""
        levels = np.eye(noisy.size)
        effects = {}
        for cause, chances in zip((*noisy.causes, None), noisy.levels[:, noisy.level_of_state], strict=True):
            draw = self.space.helper(noisy.size)
            row = self._label([(parents[cause.parent], cause.states)]) if cause else {}
            self.written.append(
                Written(variable, "weight" if cause else "leak", context | row, Factor((draw,), chances))
            )
            if cause is None:
                effects[draw] = levels[noisy.level_of_state]
                continue
            outcome = np.zeros((noisy.parent_sizes[cause.parent], noisy.size), np.intp)
            outcome[list(cause.states)] = noisy.level_of_state
            level = self.space.helper(noisy.size)
            self.others.append(Link((parents[cause.parent], draw, level), outcome))
            effects[level] = levels
        self.others.append(Highest(child, noisy.level_of_state, levels[0], effects))

    def _label(self, conditions: Sequence[tuple[int, Any]]) -> Label:
        row: Label = {}
        for parent, chosen in conditions:
            if parent >= len(self._model.names):
                number = self._conditions.setdefault(parent, len(self._conditions) + 1)
                row[f"condition {number}"] = "true"
            else:
                row |= label_of(self._model, parent, chosen)
        return row
