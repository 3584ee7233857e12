"""Data as a model sees it.

data = open_data("loans-*.csv", network.variables.values(), ignore=["Defaulted"])
data.present, data.absent             # the variables with and without a column, in declared order
states = data.distinct_states(...)    # for `?` domains; one pass over the data
data = data.with_variables(settled)   # the same variables, now that their domains are known
for rows in data.chunks(): ...        # `Rows`; as often as needed
"""

from __future__ import annotations

import copy
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import polars as pl

from bnlang.base.errors import Notice, fault, listing
from bnlang.data.decoding import Decoder, count_spellings
from bnlang.data.names import Part, distinct_names, match_columns
from bnlang.data.rows import Rows
from bnlang.data.sources import DataLike as DataLike
from bnlang.data.sources import open_tables
from bnlang.data.spellings import states_implied
from bnlang.data.summaries import SummaryCheck
from bnlang.data.table import Block, Table, block_length
from bnlang.model.variable import Variable


class Data:
    """Files or frames whose columns are matched to variables. It holds no rows of a text or Parquet file."""

    def __init__(self, parts: Sequence[Part], variables: Iterable[Variable]) -> None:
        self.parts = parts
        self.variables = {variable.name: variable for variable in variables}
        matched = {name for part in parts for name in part.positions}
        self.present = tuple(name for name in self.variables if name in matched)
        self.absent = tuple(name for name in self.variables if name not in matched)

    @property
    def columns(self) -> list[str]:
        """The names of the columns of `Rows.original`, known even where there are no rows."""
        return list(dict.fromkeys(name for part in self.parts for name in distinct_names(part.table.headings)))

    @property
    def is_frames(self) -> bool:
        return not any(part.table.path or part.table.is_text for part in self.parts)

    def with_variables(self, variables: Iterable[Variable]) -> Data:
        """The same data for some or all of the same variables, whose domains may have changed."""
        chosen = {variable.name: variable for variable in variables}
        return Data([part._replace(positions=_only(part.positions, chosen)) for part in self.parts], chosen.values())

    def by_file(self) -> list[Data]:
        """The same chunks, for other processes to read a file each. Empty unless all the rows are in such files."""
        if not all(part.table.path for part in self.parts):
            return []
        files = [copy.copy(self) for _ in self.parts]
        for file, part in zip(files, self.parts, strict=True):
            file.parts = [part]
        return files

    def spellings(self, names: Iterable[str]) -> dict[str, Counter[str]]:
        """How often each spelling stands in each variable's column."""
        counts = {name: Counter[str]() for name in names}
        for table, positions, _ in self.parts:
            if wanted := _only(positions, counts):
                for name, found in count_spellings(table, wanted).items():
                    counts[name].update(found)
        return counts

    def distinct_states(self, groups: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
        """The states that each named group of variables' columns implies, whatever the order of the rows."""
        spellings, states = self.spellings(name for names in groups.values() for name in names), {}
        for group, names in groups.items():
            counts = Counter[str]()
            for name in names:
                counts.update(spellings[name])
            states[group] = states_implied(group, counts)
            if not states[group]:
                lack = "its column is blank" if names[0] in self.present else "it has no column"
                message = f"{names[0]} takes its states from the data, but {lack}"
                raise fault(message, self.variables[names[0]].span, "declare its states, as in {a, b} or 1..3")
        return states

    def chunks(self, length: int | None = None, original: bool = False) -> Iterator[Rows]:
        """The rows in order, at most `length` at a time. No chunk is empty."""
        variables = {name: self.variables[name] for name in self.present}
        columns = self.columns if original else []
        for table, positions, unchecked in self.parts:
            decoder, summaries = Decoder(table, variables, positions), SummaryCheck(table, unchecked)
            wanted = range(len(table.headings)) if original else list(positions.values())
            most = block_length(len(table.headings))
            for block in table.blocks(wanted, min(length or most, most)):
                rows = decoder.rows(block, _original(table, block, columns) if original else None)
                summaries.add(block, rows)
                yield rows
            summaries.finish()


def open_data(data: DataLike, variables: Iterable[Variable], ignore: Collection[str] = ()) -> Data:
    """`data` is a path, a glob, a pandas or Polars frame, or a list of these. Ignored variables count as absent."""
    if isinstance(data, Data) and not ignore:
        return data.with_variables(variables)
    named, ignored = {variable.name: variable for variable in variables}, set(ignore)
    return joined([match_columns(table, named, ignored) for table in open_tables(data, named)], named.values())


def joined(parts: Sequence[Part], variables: Iterable[Variable]) -> Data:
    """The parts as one body of data, with a notice for each that lacks a column of the others."""
    data = Data(parts, variables)
    for table, positions, _ in parts:
        if lacking := [name for name in data.present if name not in positions]:
            text = f"{table.name} has no column for {listing(lacking)}, so those cells count as blank"
            warnings.warn(text, Notice, stacklevel=3)
    return data


def _only(positions: Mapping[str, int], names: Collection[str]) -> dict[str, int]:
    return {name: at for name, at in positions.items() if name in names}


def _original(table: Table, block: Block, columns: list[str]) -> pl.DataFrame:
    own = block.frame(distinct_names(table.headings))
    if own.columns == columns:
        return own
    blank = pl.Series([None], dtype=pl.String).new_from_index(0, block.size)
    return pl.DataFrame({name: own.get_column(name, default=blank) for name in columns})
