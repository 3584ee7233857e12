"""Finds states that the model's zeros allow, however rare they are, or proves that there are none."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from pysat.card import CardEnc, EncType
from pysat.solvers import Glucose4

from bnlang.inference.outcome import Impossible
from bnlang.inference.planning.reduction import Reduced
from bnlang.model.arrays import Ints
from bnlang.model.factor import Link

_CONFLICTS_AT_ONCE = 3000

Choice = tuple[int, int]
"""A variable and one of its states."""


class Starts:
    """A SAT solver over the factors, with a literal for each state and a clause for each zero."""

    def __init__(self, reduced: Reduced, keep_time: Callable[[], None]) -> None:
        self._keep_time = keep_time
        self._sizes = reduced.sizes
        self._first: dict[int, int] = {}
        self._literals = 0
        self._solver = Glucose4()
        for factor in reduced.factors:
            if isinstance(factor, Link):
                cells = np.column_stack([*np.nonzero(factor.outcome >= 0), factor.outcome.ravel()])
                signs = np.array([-1] * factor.outcome.ndim + [1])
            elif factor.values.all():
                continue
            elif not factor.scope:
                raise Impossible
            else:
                cells, signs = np.argwhere(factor.values == 0), np.array(-1)
            firsts = [self._first_literal(variable) for variable in factor.scope]
            self._solver.append_formula(((cells + firsts) * signs).tolist())
        if not self._solve([]):
            raise Impossible

    def dispersed(self, variables: Sequence[int], rng: np.random.Generator) -> Ints:
        """Allowed states, near a uniformly random guess."""
        guess = rng.integers([self._sizes[variable] for variable in variables], dtype=np.intp)
        return self.near(variables, guess, [])[0]

    def near(
        self, variables: Sequence[int], guess: Ints, wishes: Iterable[Choice]
    ) -> tuple[Ints, list[Choice], list[Choice]]:
        """Allowed states near the guess, with as many of the wishes as go together.

        Also gives the wishes granted, and those that are impossible even alone.
        """
        states = dict(zip(variables, guess.tolist(), strict=True)) | dict(wishes := list(wishes))
        self._solver.set_phases(
            [
                (first + state) * (1 if state == states[variable] else -1)
                for variable, first in self._first.items()
                if variable in states
                for state in range(self._sizes[variable])
            ]
        )
        assumed = {self._first[v] + state: (v, state) for v, state in wishes if v in self._first}
        refused, impossible = set(), []
        while not self._solve(list(assumed)):
            core = self._solver.get_core()
            refused.add(wish := assumed.pop(core[0]))
            impossible += [wish] if len(core) == 1 else []
        truth = np.array(self._solver.get_model() or [0]) > 0
        for variable in states.keys() & self._first.keys():
            first = self._first[variable] - 1
            states[variable] = int(truth[first : first + self._sizes[variable]].argmax())
        granted = [wish for wish in wishes if wish not in refused]
        return np.array([states[variable] for variable in variables], np.intp), granted, impossible

    def _first_literal(self, variable: int) -> int:
        if variable not in self._first:
            self._first[variable] = first = self._literals + 1
            states = list(range(first, first + self._sizes[variable]))
            exactly_one = CardEnc.equals(
                states, top_id=states[-1], encoding=EncType.pairwise if len(states) < 12 else EncType.seqcounter
            )
            self._solver.append_formula(exactly_one.clauses)
            self._literals = max(states[-1], exactly_one.nv)
        return self._first[variable]

    def _solve(self, assumptions: list[int]) -> bool:
        while True:
            self._solver.conf_budget(_CONFLICTS_AT_ONCE)
            # Without `expect_interrupt` the solver would put in a handler of its own for Ctrl-C.
            verdict = self._solver.solve_limited(assumptions, expect_interrupt=True)
            if verdict is not None:
                return bool(verdict)
            self._keep_time()
