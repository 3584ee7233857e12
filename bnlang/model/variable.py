"""Variables, their domains, and the spellings of a state."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bnlang.base.errors import did_you_mean, fault, listing
from bnlang.base.source import Span
from bnlang.model.arrays import Floats, frozen

_TRUTH_OF_WORD = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0"), False
)
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:/(0*[1-9]\d*))?", re.ASCII)


def number_of(text: str) -> float | None:
    """The finite number that a decimal or a fraction spells."""
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    number = float(match[1]) / float(match[2] or 1)
    return number if math.isfinite(number) else None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


@dataclass(frozen=True)
class Domain:
    """Distinct states, spelt as declared and in declared order.

    A real domain has none, and nor has an open one, whose states will come from data.
    """

    states: tuple[str, ...]
    is_real: bool = False

    def __len__(self) -> int:
        return len(self.states)

    @property
    def is_open(self) -> bool:
        return not self.states and not self.is_real

    @property
    def is_bool(self) -> bool:
        return self.states == ("true", "false")

    @cached_property
    def index(self) -> dict[str, int]:
        return {state: position for position, state in enumerate(self.states)}

    @cached_property
    def plain_spellings(self) -> dict[object, int]:
        """The commonest values that `find` accepts, for a lookup with no call."""
        spellings: dict[object, int] = {state: position for position, state in enumerate(self.states)}
        if self.is_bool:
            spellings |= {True: 0, False: 1}
        return spellings

    @cached_property
    def numbers(self) -> Floats | None:
        """The value of each state, when the states are distinct numbers."""
        values = []
        for state in self.states:
            if (value := number_of(state)) is None:
                return None
            values.append(value)
        return frozen(np.array(values)) if len(set(values)) == len(values) else None

    def find(self, value: object) -> int | None:
        """The one state that a value spells: exactly, in another letter case, as a number or as a truth value."""
        if isinstance(value, bool | np.bool_):
            return self._by_truth.get(bool(value))
        text = value if isinstance(value, str) else str(value)
        if text in self.index:
            return self.index[text]
        folded = _folded(text)
        number = number_of(folded)
        if folded in self._by_meaning:
            return self._by_meaning[folded]
        if number is not None and number in self._by_meaning:
            return self._by_meaning[number]
        truth = _TRUTH_OF_WORD.get(folded if number not in (0, 1) else f"{abs(number or 0):g}")
        return self._by_truth.get(truth) if truth is not None and self._takes_truth_words else None

    @cached_property
    def _by_meaning(self) -> dict[str | float, int | None]:
        """States by folded text and by number; None where two states would share the key."""
        found: dict[str | float, int | None] = {}
        for position, state in enumerate(self.states):
            for key in (_folded(state), number_of(state)):
                if key is not None:
                    found[key] = None if key in found else position
        return found

    @cached_property
    def _by_truth(self) -> dict[bool | None, int]:
        """For a pair such as {yes, no} or {0, 1}, the state of each truth value."""
        truths = {_TRUTH_OF_WORD.get(_folded(state)): position for position, state in enumerate(self.states[:2])}
        return truths if len(self) == 2 and set(truths) == {True, False} else {}

    @property
    def _takes_truth_words(self) -> bool:
        # Imported files number their states from 0 with no meaning, so "yes" does not pick one.
        return self.numbers is None


BOOL = Domain(("true", "false"))
REAL = Domain((), is_real=True)
OPEN = Domain(())


def domain_of(states: Sequence[str]) -> Domain:
    return BOOL if tuple(states) == BOOL.states else Domain(tuple(states))


@dataclass(frozen=True)
class Variable:
    """An array's elements are variables named like `Rain[3]` and `Cell[2,5]`."""

    name: str
    domain: Domain
    description: str = ""
    span: Span | None = field(default=None, compare=False, repr=False)

    @property
    def states(self) -> tuple[str, ...]:
        return self.domain.states

    def state_index(self, value: object, span: Span | None = None) -> int:
        """The state that a user's value names, or an error that offers the nearest."""
        found = self.domain.find(value)
        if found is None:
            hint = did_you_mean(str(value), self.states) or f"its states are {listing(self.states)}"
            raise fault(f"'{value}' is not a state of {self.name}", span, hint)
        return found

    def measurement(self, value: object) -> float:
        """The finite number that a user gives for a real variable."""
        number = None if isinstance(value, bool | np.bool_) else number_of(str(value).strip())
        if number is None:
            raise fault(f"{self.name} is real, and '{value}' is not a finite number", hint="write it like 1.5 or -2e3")
        return number
