"""A table of independent normals as learning writes it, read in bulk without a token for each number.

This path never reports a mistake. Any other form goes to the general one, which gives the same numbers or the message.
"""

import math
import re

import numpy as np

from bnlang.language.distributions.family import Family
from bnlang.language.syntax.tree import TableText
from bnlang.language.table_text import all_labels
from bnlang.model.arrays import Floats
from bnlang.model.distributions.normal import Normal

# No such number is too extreme to square.
_UNSIGNED = r"[0-9]{1,20}(?:\.[0-9]{1,30})?(?:e[-+]?[0-9]{1,2})?"
_NUMBER = rf"-?{_UNSIGNED}"
_NUMBERS = rf"{_NUMBER}|\[\s*+(?:{_NUMBER}(?:,\s*+|(?=\])))++\]"
_ROW = re.compile(
    rf"\s*+(?P<states>(?:(?!->).)*+)-> normal\(\s*+mean: (?P<mean>{_NUMBERS}),\s*+sd: (?P<sd>{_NUMBERS})"
    rf"(?:,\s*+smoothing: (?P<smoothing>{_NUMBERS}))?(?:,\s*+)?\)(?: worth (?P<worth>{_UNSIGNED}))?\n"
)


def plain_normal(written: TableText, family: Family, members: int) -> Normal | None:
    """The normal, if the table has a row of plain numbers for each combination of the parents, in their order."""
    sizes, rows = family.given_sizes, _rows(written.span.text)
    if not (0 < len(sizes) < 32 and len(rows) == math.prod(sizes)):
        return None
    labels = [tuple(map(str.strip, row["states"].split(","))) for row in rows]
    if labels != all_labels([parent.variable.domain for parent in family.given]):
        return None
    try:
        means, deviations, _ = (_numbers(rows, argument, members) for argument in ("mean", "sd", "smoothing"))
    except ValueError:
        return None
    if deviations.min() <= 0:
        return None
    family.resolver.symbols.budget.spend("table entries", 2 * means.size, written.span)
    return Normal(sizes, means, np.zeros((*means.shape, 0)), deviations**2, any(row["worth"] for row in rows))


def _rows(table: str) -> list[re.Match[str]]:
    """Empty unless the table holds nothing else."""
    rows, position = [], table.index("{") + 1
    while row := _ROW.match(table, position):
        rows.append(row)
        position = row.end()
    return rows if table[position:].strip() == "}" else []


def _numbers(rows: list[re.Match[str]], argument: str, members: int) -> Floats:
    """Of the rows that have the argument. Raises ValueError unless each gives a number for each member."""
    lists = [row[argument].strip("[]").replace(",", " ").split() for row in rows if row[argument]]
    if any(len(words) != members for words in lists):
        raise ValueError
    return np.array([[float(word) + 0.0 for word in words] for words in lists])  # -0 is 0.
