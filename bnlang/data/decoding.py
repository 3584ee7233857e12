"""One table's blocks of cells, turned into rows in the model's terms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import polars as pl

from bnlang.base.errors import Error, did_you_mean, fault, listing
from bnlang.base.limits import MOST_STATES
from bnlang.data.codebook import Codebook
from bnlang.data.measurements import MeasurementReader
from bnlang.data.rows import MISSING, Place, Rows, States, fault_at, state_type
from bnlang.data.spellings import cleaned, state_of, text_of, with_decimal_point
from bnlang.data.table import Block, Column, Table, block_length
from bnlang.model.variable import Domain, Variable

_BAD = -2
_MOST_SHOWN = 60


class Decoder:
    """`positions` gives the column of each variable that this table has. The other `variables` are blank in it."""

    def __init__(self, table: Table, variables: Mapping[str, Variable], positions: Mapping[str, int]) -> None:
        self._variables, self._positions = variables, positions
        self._reals = [name for name in positions if variables[name].domain.is_real]
        self._measurements = MeasurementReader(table.expects_decimal_commas)
        sharing: defaultdict[Domain, list[str]] = defaultdict(list)
        for name in positions:
            if variables[name].domain.is_open:
                raise fault(f"{name} has no states yet", variables[name].span, "run `bnlang learn` first")
            if not variables[name].domain.is_real:
                sharing[variables[name].domain].append(name)
        self._codebooks = [(_codebook(domain, table), names) for domain, names in sharing.items()]

    def rows(self, block: Block, original: pl.DataFrame | None) -> Rows:
        columns = _columns(block, self._positions)
        states: dict[str, States] = {}
        for codebook, names in self._codebooks:
            states.update(codebook.encode({name: columns[name] for name in names}))
        self._refuse_bad_cells(block, states)
        reals = {name: columns[name].cells() for name in self._reals}
        measurements = self._measurements.read(reals, partial(self._complaint, block))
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

    def _refuse_bad_cells(self, block: Block, states: Mapping[str, States]) -> None:
        bad = [(int(c.argmin()), self._positions[name], name) for name, c in states.items() if c.min() == _BAD]
        if bad:
            row, _, name = min(bad)
            known = self._variables[name].states
            hint = did_you_mean(self._cell(block, name, row), known[:10_000]) or f"its states are {listing(known)}"
            raise self._complaint(block, name, row, f"is not a state of {name}", hint)

    def _complaint(self, block: Block, name: str, row: int, reason: str, hint: str) -> Error:
        return fault_at(block.place_of(row, self._positions[name]), f"'{self._cell(block, name, row)}' {reason}", hint)

    def _cell(self, block: Block, name: str, row: int) -> str:
        text = text_of(block.columns[self._positions[name]].cells()[row]).strip()
        return text if len(text) <= _MOST_SHOWN else text[:_MOST_SHOWN] + "..."


def count_spellings(table: Table, positions: Mapping[str, int]) -> dict[str, Counter[str]]:
    """How often each cleaned spelling stands in each of these columns."""
    numbers: dict[str, int] = {}

    def number_of(value: object) -> int:
        text = with_decimal_point(cleaned(text_of(value)), table.expects_decimal_commas)
        return numbers.setdefault(text, len(numbers))

    codebook = Codebook(number_of, np.int32)
    tallies = {name: Counter[int]() for name in positions}
    for block in table.blocks(list(positions.values()), block_length(len(table.headings))):
        for name, codes in codebook.encode(_columns(block, positions)):
            lowest = codes.min()
            counts = np.bincount(codes - lowest)
            seen = np.flatnonzero(counts)
            tallies[name].update(dict(zip((seen + lowest).tolist(), counts[seen].tolist(), strict=True)))
            if len(tallies[name]) > MOST_STATES:
                message = f"{name} has more than the limit of {MOST_STATES:,} states"
                raise fault_at(table.place_of_heading(positions[name]), message, "if it is a measurement, make it real")
    texts = list(numbers)
    return {name: Counter({texts[number]: count for number, count in tally.items()}) for name, tally in tallies.items()}


def _columns(block: Block, positions: Mapping[str, int]) -> dict[str, Column]:
    columns = {name: block.columns[at] for name, at in positions.items()}
    for name, column in columns.items():
        if not holds_plain_values(column.values):
            message = f"the column of {name} holds values of type {column.values.dtype}, not text or numbers"
            raise fault_at(block.place_of(0, positions[name]), message)
    return columns


def holds_plain_values(cells: pl.Series) -> bool:
    dtype = cells.dtype
    return not dtype.is_nested() and not isinstance(dtype, pl.Object | pl.Binary | pl.Duration)


def _codebook(domain: Domain, table: Table) -> Codebook:
    def code_of(value: object) -> int:
        state = state_of(value, domain, table.expects_decimal_commas)
        return _BAD if state is None else state

    return Codebook(code_of, state_type(len(domain)))


def _place(
    place_of: Callable[[int, int | None], Place], positions: Mapping[str, int], row: int, variable: str | None
) -> Place:
    return place_of(row, None if variable is None else positions.get(variable))
