"""One table's blocks of cells, turned into rows in the model's terms."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import polars as pl

from bnlang.base.errors import Error, did_you_mean, fault, listing
from bnlang.base.limits import MOST_STATES
from bnlang.data.codebook import Codebook
from bnlang.data.measurements import MeasurementReader
from bnlang.data.rows import MISSING, Place, Rows, States, fault_at, state_type
from bnlang.data.spellings import SPREADSHEET_ERROR, cleaned, state_of, text_of, with_decimal_point
from bnlang.data.table import Block, Bundle, PlaceOf, Table, block_length, holds_plain_values
from bnlang.model.variable import Domain, Variable

_BAD = -2
_MOST_SHOWN = 60
_MOST_SUGGESTED = 10_000


class Decoder:
    """`positions` gives the column of each variable that this table has. The other `variables` are blank in it."""

    def __init__(self, table: Table, variables: Mapping[str, Variable], positions: Mapping[str, int]) -> None:
        self._variables, self._positions = variables, positions
        self._measurements = MeasurementReader(table.expects_decimal_commas)
        self._reals: dict[str, int] = {}
        sharing: defaultdict[Domain, dict[str, int]] = defaultdict(dict)
        for name, position in positions.items():
            domain = variables[name].domain
            if domain.is_open:
                raise fault(f"{name} has no states yet", variables[name].span, "run `bnlang learn` first")
            (self._reals if domain.is_real else sharing[domain])[name] = position
        self._codebooks = [(_codebook(domain, table), own) for domain, own in sharing.items()]

    def rows(self, block: Block, original: pl.DataFrame | None) -> Rows:
        states = self._states(block)
        measurements = self._measurements.read(_bundles(block, self._reals), partial(self._complaint, block))
        for name in self._variables.keys() - self._positions.keys():
            domain = self._variables[name].domain
            if domain.is_real:
                measurements[name] = np.full(block.size, np.nan)
            else:
                states[name] = np.full(block.size, MISSING, state_type(len(domain)))
        return Rows(
            block.size,
            {name: states[name] for name in self._variables if name in states},
            {name: measurements[name] for name in self._variables if name in measurements},
            original,
            partial(_place, block.place_of, self._positions),
        )

    def _states(self, block: Block) -> dict[str, States]:
        states: dict[str, States] = {}
        has_bad_cells = False
        for codebook, positions in self._codebooks:
            for names, cells in _bundles(block, positions):
                codes = codebook.encode(cells)
                has_bad_cells |= codes.min() == _BAD
                states.update(zip(names, codes.reshape(len(names), -1), strict=True))
        if has_bad_cells:
            raise self._first_bad_state(block, states)
        return states

    def _first_bad_state(self, block: Block, states: Mapping[str, States]) -> Error:
        row, at, name = min((int(c.argmin()), self._positions[n], n) for n, c in states.items() if c.min() == _BAD)
        known = self._variables[name].states
        hint = did_you_mean(_shown(block, row, at), known[:_MOST_SUGGESTED]) or f"its states are {listing(known)}"
        return self._complaint(block, name, row, f"is not a state of {name}", hint)

    def _complaint(self, block: Block, name: str, row: int, reason: str, hint: str) -> Error:
        return _bad_cell(block, row, self._positions[name], reason, hint)


def count_spellings(table: Table, positions: Mapping[str, int]) -> dict[str, Counter[str]]:
    """How often each cleaned spelling stands in each of these columns."""
    numbers: dict[str, int] = {}

    def number_of(value: object) -> int:
        text = with_decimal_point(cleaned(text_of(value)), table.expects_decimal_commas)
        return _BAD if SPREADSHEET_ERROR.fullmatch(text) else numbers.setdefault(text, len(numbers))

    codebook = Codebook(number_of, np.int32)
    tallies = {name: Counter[int]() for name in positions}
    for block in table.blocks(list(positions.values()), block_length(len(table.headings))):
        for names, cells in _bundles(block, positions):
            for name, codes in zip(names, codebook.encode(cells).reshape(len(names), -1), strict=True):
                _add_counts(tallies[name], codes)
                if _BAD in tallies[name]:
                    raise _bad_cell(block, int(codes.argmin()), positions[name], f"is not a state of {name}")
                if len(tallies[name]) > MOST_STATES:
                    message = f"{name} has more than the limit of {MOST_STATES:,} states"
                    hint = "if it is a measurement, make it real"
                    raise fault_at(table.place_of_heading(positions[name]), message, hint)
    texts = list(numbers)
    return {name: Counter({texts[number]: count for number, count in tally.items()}) for name, tally in tallies.items()}


def _add_counts(tally: Counter[int], codes: States) -> None:
    lowest = codes.min()
    counts = np.bincount(codes - lowest)
    (seen,) = counts.nonzero()
    tally.update(dict(zip((seen + lowest).tolist(), counts[seen].tolist(), strict=True)))


def _bundles(block: Block, positions: Mapping[str, int]) -> Iterator[Bundle]:
    for bundle in block.bundles(positions):
        if not holds_plain_values(values := bundle.cells.values):
            message = f"the column of {bundle.names[0]} holds values of type {values.dtype}, not text or numbers"
            raise fault_at(block.place_of(0, positions[bundle.names[0]]), message)
        yield bundle


def _bad_cell(block: Block, row: int, position: int, reason: str, hint: str | None = None) -> Error:
    text = _shown(block, row, position)
    if SPREADSHEET_ERROR.fullmatch(text):
        reason, hint = "is a spreadsheet's error, not a value", "mend its formula, or leave the cell blank"
    return fault_at(block.place_of(row, position), f"'{text}' {reason}", hint)


def _shown(block: Block, row: int, position: int) -> str:
    text = text_of(block.cell(row, position)).strip()
    return text if len(text) <= _MOST_SHOWN else text[:_MOST_SHOWN] + "..."


def _codebook(domain: Domain, table: Table) -> Codebook:
    def code_of(value: object) -> int:
        state = state_of(value, domain, table.expects_decimal_commas)
        return _BAD if state is None else state

    return Codebook(code_of, state_type(len(domain)))


def _place(place_of: PlaceOf, positions: Mapping[str, int], row: int, variable: str | None) -> Place:
    return place_of(row, None if variable is None else positions.get(variable))
