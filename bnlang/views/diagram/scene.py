"""What a diagram shows, before any choice of shape or colour."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnlang.inference.answer import Answer
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.cases import Cases
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.noisy import NoisyMax, NoisyOr
from bnlang.model.distributions.normal import Normal
from bnlang.model.distributions.staged import Staged
from bnlang.model.distributions.table import Table
from bnlang.model.network import Network, Node
from bnlang.views.wording import Value, cause_states


class Weight(NamedTuple):
    """The chance that a cause alone brings its effect about. `when` is empty for a bool that is true."""

    when: str
    chance: float


@dataclass(frozen=True)
class Scene:
    """A network and the states that are fixed in it. Without an `answer`, only the structure is shown."""

    network: Network
    given: Mapping[str, Value]
    do: Mapping[str, Value]
    answer: Answer | None = None

    @cached_property
    def moments(self) -> Mapping[str, Mapping[str, float]]:
        return {} if self.answer is None else self.answer.moments

    def value(self, name: str) -> Value | None:
        return self.do.get(name, self.given.get(name))

    def chances(self, name: str) -> Mapping[str, float]:
        if self.answer is not None and name in self.answer:
            return self.answer[name]
        fixed = self.value(name)
        return {state: float(state == fixed) for state in self.network.variables[name].states}


def weights_into(network: Network, name: str) -> dict[str, list[Weight]]:
    """The weights on the links into a noisy-OR variable, by parent. Any other variable, or a decision, has none."""
    node = network.nodes.get(name)
    weights: dict[str, list[Weight]] = {}
    if node is not None and isinstance(node.distribution, NoisyOr):
        for (position, states), chance in zip(node.distribution.causes, node.distribution.weights[:-1], strict=True):
            parent = network.variables[node.parents[position]]
            when = ", ".join(cause_states(parent, states))
            if not np.isnan(chance):
                weights.setdefault(parent.name, []).append(Weight(when, float(chance)))
    return weights


def gate(node: Node) -> str:
    """How a noisy variable combines its causes; empty for any other."""
    if isinstance(node.distribution, NoisyOr):
        leak = node.distribution.weights[-1]
        return f"noisy-OR, leak {spelt_weight(leak)}" if leak > 0 else "noisy-OR"
    return "noisy-MAX" if isinstance(node.distribution, NoisyMax) else ""


def spelt_weight(chance: float) -> str:
    short = f"{chance:.3g}"
    return f"{chance:.16g}" if short == "1" else short


def is_determined(node: Node) -> bool:
    """Whether the parents leave the variable no choice."""
    return bool(node.parents) and _is_noiseless(node.distribution)


def is_correlated(node: Node) -> bool:
    """Whether the members of its group depend on each other, even given their parents."""
    return isinstance(node.distribution, Normal) and not node.distribution.is_diagonal


def _is_noiseless(distribution: Distribution | Normal) -> bool:
    match distribution:
        case Table(values=values):
            return bool((np.count_nonzero(values, axis=-1) == 1).all())
        case Cases(rows=rows):
            return all(_is_noiseless(row.distribution) for row in rows)
        case Staged(result=result):
            return _is_noiseless(result.distribution)
    return isinstance(distribution, Function)
