"""The entries of a BIF `probability` block: labelled rows, a whole `table`, and a `default` row."""

import itertools
import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from lark import Token

from bnlang.base.errors import fault
from bnlang.base.source import Span
from bnlang.formats.builder import Family, unknown_state
from bnlang.formats.text import Block, blanked, find_word, number_rows, span_of
from bnlang.model.arrays import Floats
from bnlang.model.distributions.table import Table

_COMMENT = re.compile(r'("[^"]*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_NAME = re.compile(r'"([^"]*)"|([^\s,|"]+)')
_ROW = re.compile(r'\(((?:[^"()]++|"[^"]*+")*+)\)([^;]*+);')
_MOST_ROWS_LISTED = 4


def without_comments(text: str) -> str:
    return blanked(text, _COMMENT) if "/" in text else text


def split_names(text: str, expected: int | None = None) -> list[str]:
    """Quoted or bare names. Bare names may hold spaces, if only a split at the commas gives the expected number."""
    if '"' in text:
        return [quoted or bare for quoted, bare in _NAME.findall(text)]
    names = text.replace(",", " ").replace("|", " ").split()
    if expected not in (None, len(names)) and text.count(",") + 1 == expected:
        return [name.strip() for name in text.split(",")]
    return names


def read_entries(family: Family, entries: Sequence[Token]) -> Table:
    rows = _Rows(family)
    # A default fills what the other entries leave, wherever it stands.
    for entry in sorted(entries, key=lambda entry: entry.type == "DEFAULT"):
        block = Block(without_comments(entry), span_of(family.span.source, entry))
        {"ROWS": rows.add_labelled, "TABLE": rows.add_table, "DEFAULT": rows.add_default}[entry.type](block)
    return rows.table()


def _numbers_between(block: Block, start: int, end: int) -> Block:
    source, offset = block.span.source, block.span.start
    return Block(block.text[start:end].replace(",", " "), Span(source, offset + start, offset + end))


class _Rows:
    """A table being filled. Its rows are in the family's order."""

    def __init__(self, family: Family) -> None:
        shape = family.table_shape()
        self._family = family
        self._size = shape[-1]
        self._values = np.empty((math.prod(shape[:-1]), self._size))
        self._entry_of_row = np.full(len(self._values), -1)
        self._entries: list[tuple[Block, list[int] | None]] = []

    def add_table(self, block: Block) -> None:
        numbers = self._family.read_numbers(_after_keyword(block, "table"))
        # Here alone, the child's state changes slowest.
        self._fill(block, list(range(len(self._values))), numbers.reshape(self._size, -1).T, labelled=False)

    def add_default(self, block: Block) -> None:
        if self._entries and self._entries[-1][0].text.startswith("default"):
            raise fault(f"{self._family.child.name} has a second default row", block.span)
        row = self._read_row(_after_keyword(block, "default"))
        is_left = self._entry_of_row < 0
        np.copyto(self._values, row, where=is_left[:, None])
        self._entry_of_row[is_left] = len(self._entries)
        self._entries.append((block, None))

    def add_labelled(self, block: Block) -> None:
        _check_end(block)
        labels, texts = zip(*_ROW.findall(block.text), strict=True)
        self._fill(block, self._row_numbers(block, labels), self._read_rows(block, texts), labelled=True)

    def table(self) -> Table:
        if self._entry_of_row.min() < 0:
            name, missing = self._family.child.name, np.flatnonzero(self._entry_of_row < 0)
            if len(missing) == len(self._values):
                raise fault(f"{name} has no probabilities", self._family.span)
            shown = [f"({self._family.condition(row)})" for row in missing[:_MOST_ROWS_LISTED].tolist()]
            more = f" and {len(missing) - len(shown):,} more" if len(missing) > len(shown) else ""
            raise fault(f"the table of {name} has no row for {', '.join(shown)}{more}", self._family.span)
        return self._family.table(self._values, self._place_of_row)

    def _fill(self, block: Block, rows: list[int], values: Floats, labelled: bool) -> None:
        if len(set(rows)) < len(rows) or (self._entries and (self._entry_of_row[rows] >= 0).any()):
            seen = set(np.flatnonzero(self._entry_of_row >= 0).tolist())
            for position, row in enumerate(rows):
                if row in seen:
                    place = _row_places(block)[position] if labelled else block.span
                    raise fault(f"the probabilities {self._family.describe(row)} are given twice", place)
                seen.add(row)
        chosen = np.array(rows, np.intp)
        self._values[chosen] = values
        self._entry_of_row[chosen] = len(self._entries)
        self._entries.append((block, rows if labelled else None))

    def _place_of_row(self, row: int) -> Span:
        block, rows = self._entries[int(self._entry_of_row[row])]
        return _row_places(block)[rows.index(row)] if rows else block.span

    def _row_numbers(self, block: Block, labels: Sequence[str]) -> list[int]:
        if len(labels) == len(self._values):
            # Most files spell every label in one way, so it can be looked up whole.
            usual = map(", ".join, itertools.product(*[parent.states for parent in self._family.parents]))
            with suppress(KeyError):
                return list(map(dict(zip(usual, itertools.count())).__getitem__, labels))
        return [self._row_number(block, position, label) for position, label in enumerate(labels)]

    def _row_number(self, block: Block, position: int, label: str) -> int:
        parents = self._family.parents
        states = split_names(label, len(parents))
        if len(states) != len(parents):
            self._family.check_count(len(states), len(parents), "states in a row's label", _row_places(block)[position])
        row = 0
        for parent, state in zip(parents, states, strict=True):
            if state not in parent.domain.index:
                raise unknown_state(state, parent, find_word(_row_places(block)[position], state))
            row = row * len(parent.domain) + parent.domain.index[state]
        return row

    def _read_rows(self, block: Block, texts: Sequence[str]) -> Floats:
        """All rows at once, each distinct text read once. If that fails, one by one, to find the fault."""
        position_of = dict(zip(dict.fromkeys(texts), itertools.count()))
        lines = ";".join(position_of).replace(",", " ").replace("\n", " ").split(";")
        with suppress(ValueError):
            if lines[0].strip() and (distinct := number_rows(lines)).shape == (len(lines), self._size):
                return distinct.take(list(map(position_of.__getitem__, texts)), axis=0)
        return np.array([self._read_row(_numbers_between(block, *row.span(2))) for row in _ROW.finditer(block.text)])

    def _read_row(self, block: Block) -> Floats:
        if "(" in block.text:
            _check_end(block._replace(text=block.text.partition("(")[0]))
        numbers = block.numbers()
        self._family.check_count(numbers.size, self._size, "probabilities in each row", block.place(0))
        return numbers


def _after_keyword(block: Block, keyword: str) -> Block:
    _check_end(block)
    return _numbers_between(block, len(keyword), len(block.text) - 1)


def _check_end(block: Block) -> None:
    if not block.text.rstrip().endswith(";"):
        end = block.span.start + len(block.text.rstrip())
        raise fault("expected ';' after these numbers", Span(block.span.source, end, end))


def _row_places(block: Block) -> list[Span]:
    source, offset = block.span.source, block.span.start
    return [Span(source, offset + row.start(), offset + row.end()) for row in _ROW.finditer(block.text)]
