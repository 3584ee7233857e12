"""Rows of probabilities and their patterns as aligned `.bn` text, for the writer."""

import itertools
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.language.digits import spell_number, spell_rows
from bnlang.language.spelling import spell_state
from bnlang.model.arrays import Floats
from bnlang.model.distributions.table import Table
from bnlang.model.rows import WRITTEN_TOLERANCE
from bnlang.model.variable import Domain, number_of

INDENT = "    "
WIDEST_LINE = 120
_MOST_ROWS_SHORTENED = 128
_LEAST_ROWS_SAVED = 3

Labels = tuple[str, ...]
"""A row's pattern, as a spelt state or `*` for each parent. With no labels it is the `else` row."""


class Rows(NamedTuple):
    """The text after each arrow, and a heading for those that are lists in columns."""

    texts: list[str]
    heading: str = ""


def own_numbers(table: Table) -> Floats:
    """The table's rows, in the digits of the file that it came from wherever those read back to the same values."""
    if table.written is None or table.written.shape != table.values.shape:
        return table.values
    sums = table.written.sum(axis=-1, keepdims=True)
    reads_back = (table.written / sums == table.values).all(axis=-1, keepdims=True)
    return np.where(reads_back & (np.abs(sums - 1) <= WRITTEN_TOLERANCE), table.written, table.values)


def spell_probabilities(values: Floats, worth: Floats | None, domain: Domain, variables: Container[str]) -> Rows:
    """Each row in the shortest form that says all of it. `variables` are names that a bare state must not have."""
    values = values.reshape(-1, len(domain))
    if domain.is_bool and _first_says_all(values):
        rows = Rows([cells[0] for cells in spell_rows(values)])
    else:
        rows = _lists(values, domain, variables if worth is None else domain.index)
    if worth is None:
        return rows
    return rows._replace(texts=[with_worth(text, cases) for text, cases in zip(rows.texts, worth.flat, strict=True)])


def with_worth(text: str, cases: float) -> str:
    if cases == 0:
        return "?"
    return f"{text} worth {spell_number(cases)}" if np.isfinite(cases) else text


def _first_says_all(values: Floats) -> bool:
    """Whether 1 - P(true) gives P(false) back. It does not when P(false) is tiny."""
    error = np.abs(1 - values[:, 0] - values[:, 1])
    return not (error > np.minimum(1e-14 * values[:, 1], np.finfo(np.float64).eps)).any()


def _lists(values: Floats, domain: Domain, never_bare: Container[str]) -> Rows:
    cells, states = spell_rows(values), [spell_state(state) for state in domain.states]
    possible = np.count_nonzero(values, axis=1)
    # A bare number would be a probability, and a bare variable a parent.
    can_be_bare = np.array([number_of(state) is None and state not in never_bare for state in domain.states])
    is_bare = (possible == 1) & (values == 1) @ can_be_bare
    name_lengths = (values != 0) @ np.array([len(state) + 2 for state in states])
    is_named = (2 * possible < len(domain)) & (name_lengths < 6 * (len(domain) - possible))
    if not (is_bare | is_named).all() and len(domain) == 2:
        is_bare[:] = False  # Among pairs of numbers, one more pair reads better than a word.
    texts = [""] * len(cells)
    for row in np.flatnonzero(is_bare | is_named).tolist():
        named = [(state, cell) for state, cell in zip(states, cells[row], strict=True) if cell != "0"]
        texts[row] = named[0][0] if is_bare[row] else f"[{', '.join(map(': '.join, named))}]"
    in_full = [row for row, text in enumerate(texts) if not text]
    heading, *lines = in_columns([states, *(cells[row] for row in in_full)], len(cells) > 1)
    for row, line in zip(in_full, lines, strict=True):
        texts[row] = f"[{line}]"
    return Rows(texts, heading if in_full else "")


def in_columns(rows: Sequence[Sequence[str]], align: bool = True) -> list[str]:
    """The rows with commas between their cells, lined up if they fit on a line."""
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)][:-1] if align else []
    if not widths or sum(widths) > WIDEST_LINE:
        return [", ".join(row) for row in rows]
    padded = [
        {cell: f"{cell},".ljust(width) for cell in set(column)}
        for width, column in zip(widths, zip(*rows, strict=True), strict=False)
    ]
    return ["".join(map(dict.__getitem__, padded, row)) + row[-1] for row in rows]


def all_labels(domains: Sequence[Domain]) -> list[Labels]:
    return list(itertools.product(*[[spell_state(state) for state in domain.states] for domain in domains]))


def shortened(labels: list[Labels], rows: Rows, sizes: Sequence[int]) -> tuple[list[Labels], Rows]:
    """A small table with wildcards and `else`, if they at least halve it."""
    if len(labels) > _MOST_ROWS_SHORTENED:
        return labels, rows
    text_of = dict(zip(labels, rows.texts, strict=True))
    for parent in reversed(range(len(sizes))):
        widened = {label: (*label[:parent], "*", *label[parent + 1 :]) for label in text_of}
        alike = Counter((widened[label], text) for label, text in text_of.items())
        text_of = {
            widened[label] if alike[widened[label], text] == sizes[parent] else label: text
            for label, text in text_of.items()
        }
    usual, count = Counter(text_of.values()).most_common(1)[0]
    if count > 1:
        text_of = {label: text for label, text in text_of.items() if text != usual} | {(): usual}
    if 2 * len(text_of) > len(labels) or len(labels) - len(text_of) < _LEAST_ROWS_SAVED:
        return labels, rows
    return list(text_of), rows._replace(texts=list(text_of.values()))


def spell_table(labels: Sequence[Labels], rows: Rows) -> str:
    lined_up = iter(in_columns([label for label in labels if label]))
    patterns = [next(lined_up) if label else "else" for label in labels]
    width = max(map(len, patterns))
    lines = [
        f"{INDENT}{pattern:{width}} -> {indented(text)}" for pattern, text in zip(patterns, rows.texts, strict=True)
    ]
    if rows.heading:
        lines.insert(0, f"{INDENT}{'#':{width + len(' -> [')}}{rows.heading}")
    return "\n".join(["table {", *lines, "}"])


def indented(text: str, indent: str = INDENT) -> str:
    """The text with every line but its first moved to the right."""
    return text.replace("\n", f"\n{indent}")


def spell_call(function: str, arguments: Sequence[str]) -> str:
    if sum(len(argument) + 2 for argument in arguments) <= WIDEST_LINE * 2 // 3 and "\n" not in "".join(arguments):
        return f"{function}({', '.join(arguments)})"
    return "".join([f"{function}(\n", *(f"{INDENT}{indented(argument)},\n" for argument in arguments), ")"])


def spell_list(entries: Sequence[str]) -> str:
    """On one line if it fits, and else in lines of equally many entries."""
    if sum(len(entry) + 2 for entry in entries) <= WIDEST_LINE * 3 // 4:
        return f"[{', '.join(entries)}]"
    count = max(1, WIDEST_LINE * 3 // 4 // (max(map(len, entries)) + 2))
    lines = [f"{INDENT}{', '.join(entries[at : at + count])},\n" for at in range(0, len(entries), count)]
    return "".join(["[\n", *lines, "]"])
