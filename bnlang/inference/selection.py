"""The variables that a query asks about, and where each one's probabilities lie in its answer."""

from collections.abc import Iterable

import numpy as np

from bnlang.base.errors import Error, Problem
from bnlang.inference.numbered import Numbered
from bnlang.model.network import Network


class Selection:
    """With no names it holds every variable, and the answer lists those that were not observed."""

    def __init__(self, network: Network, names: Iterable[str]) -> None:
        self.network = network
        self.model = model = network.derived(Numbered)
        numbers: list[int] = []
        problems: list[Problem] = []
        for name in names:
            try:
                numbers += [model.number[variable.name] for variable in network.variables_named(name)]
            except Error as error:
                problems += error.problems
        if problems:
            raise Error(*problems)
        self.is_everything = not numbers
        self.variables = list(dict.fromkeys(numbers or range(len(model.names))))
        self.array = np.array(self.variables, np.intp)
        self.places: dict[str, tuple[tuple[str, ...], int, int]] = {}
        self.entries = 0
        for number in self.variables:
            variable = model.variables[number]
            self.places[variable.name] = (variable.states, self.entries, model.sizes[number])
            self.entries += model.sizes[number]
