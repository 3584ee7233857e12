"""The variables that a query asks about, and where each one's probabilities lie in its answer."""

from collections.abc import Iterable

import numpy as np

from bnlang.base.errors import Error, Problem, fault
from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.model.network import Network


class Selection:
    """With no names it holds everything, and the answer lists what was not observed. `variables` are discrete."""

    def __init__(self, network: Network, names: Iterable[str], empty_means_all: bool = True) -> None:
        self.network = network
        self.model = model = network.derived(Numbered)
        named: list[str] = []
        problems: list[Problem] = []
        for name in names:
            try:
                named += [name] if name in network.decisions else [v.name for v in network.variables_named(name)]
            except Error as error:
                problems += error.problems
        if problems:
            raise Error(*problems)
        self.is_everything = empty_means_all and not named
        self.names = [*network.variables, *network.decisions] if self.is_everything else list(dict.fromkeys(named))
        self.variables = [model.number[name] for name in self.names if name in model.number]
        self.reals = [name for name in self.names if name not in model.number and name in network.variables]
        self.decisions = [network.decisions[name] for name in self.names if name in network.decisions]
        self.is_discrete = not (self.reals or self.decisions)
        self.array = np.array(self.variables, np.intp)
        self.places: dict[str, tuple[tuple[str, ...], int, int]] = {}
        self.entries = 0
        for number in self.variables:
            variable = model.variables[number]
            self.places[variable.name] = (variable.states, self.entries, model.sizes[number])
            self.entries += model.sizes[number]

    def asked(self, findings: Findings) -> tuple[int, ...]:
        """The variables named, or else the unobserved discrete ones."""
        if not (self.is_discrete or self.is_everything):
            name = next(name for name in self.names if name not in self.model.number)
            raise fault(f"{name} has no states, and this question is about combinations of states")
        return tuple(v for v in self.variables if not (self.is_everything and v in findings.states))
