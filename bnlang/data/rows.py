"""One chunk of data in a model's terms. Importing this does not import Polars."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnlang.base.errors import Error, fault
from bnlang.base.source import Span
from bnlang.model.arrays import Floats, Ints, Mask

if TYPE_CHECKING:
    import polars

MISSING = -1

States = NDArray[np.signedinteger[Any]]
Place = Span | str
"""A stretch of a text file, or words such as `loans.xlsx, row 7`."""


def state_type(size: int) -> type[np.signedinteger[Any]]:
    """The smallest type that holds the number of states in a domain, and so each index too."""
    return np.int8 if size < 2**7 else np.int16 if size < 2**15 else np.int32


def fault_at(place: Place, message: str, hint: str | None = None) -> Error:
    return fault(f"{place}: {message}", hint=hint) if isinstance(place, str) else fault(message, place, hint)


def _numbered(row: int, variable: str | None) -> Place:
    return f"row {row + 1}"


@dataclass(frozen=True, eq=False)
class Rows:
    """`count` rows, holding only the variables that have a column. The arrays may be read-only.

    `states` has each discrete variable's state indices, in the type that `state_type` gives (so widen them before
    arithmetic), with `MISSING` for a blank. `measurements` has each real variable's values, with NaN for a blank.
    `original` has all of the input's own columns as typed, when they were asked for.
    """

    count: int
    states: dict[str, States]
    measurements: dict[str, Floats] = field(default_factory=dict)
    original: polars.DataFrame | None = None
    place_of: Callable[[int, str | None], Place] = field(default=_numbered, repr=False)

    def fault(self, row: int, message: str, variable: str | None = None, hint: str | None = None) -> Error:
        """An error that points at a row, or at a variable's cell in it."""
        return fault_at(self.place_of(int(row), variable), message, hint)

    def take(self, indices: Ints | Mask) -> Rows:
        """Some of the rows, chosen by position or by a mask. They still know where they came from."""
        chosen = np.flatnonzero(indices) if indices.dtype == np.bool_ else indices
        place_of = self.place_of
        return Rows(
            len(chosen),
            {name: column[chosen] for name, column in self.states.items()},
            {name: column[chosen] for name, column in self.measurements.items()},
            None if self.original is None else self.original[chosen],
            lambda row, variable: place_of(int(chosen[row]), variable),
        )
