"""A table of independent normals as learning writes it, read in bulk without a token for each number.

This path never reports a mistake. Any other form goes to the general one, which gives the same numbers or the message.
"""

import math
import re

import numpy as np

from bnlang.base.source import Span
from bnlang.language.distributions.family import MOST_AXES, Family
from bnlang.language.marks import Argument, Bell, NormalMark
from bnlang.language.syntax.tree import TableText
from bnlang.language.table_text import all_labels
from bnlang.model.arrays import Floats
from bnlang.model.distributions.normal import Normal

# No such number is too extreme to square.
_UNSIGNED = r"[0-9]{1,20}(?:\.[0-9]{1,30})?(?:e[-+]?[0-9]{1,2})?"
_NUMBER = rf"-?{_UNSIGNED}"
_NUMBERS = rf"{_NUMBER}|\[\s*+(?:{_NUMBER}(?:,\s*+|(?=\])))++\]"
_ROW = re.compile(
    rf"\s*+(?P<states>(?:(?!->).)*+)-> (?P<call>normal\(\s*+mean: (?P<mean>{_NUMBERS}),\s*+sd: (?P<sd>{_NUMBERS})"
    rf"(?:,\s*+smoothing: (?P<smoothing>{_NUMBERS}))?(?:,\s*+)?\)(?: worth (?P<worth>{_UNSIGNED}))?)\n"
)


def plain_normal(written: TableText, family: Family, members: int) -> Normal | None:
    """The normal, if the table has a row of plain numbers for each combination of the parents, in their order."""
    sizes, rows = family.given_sizes, _rows(written.span.text)
    if not (0 < len(sizes) < MOST_AXES and len(rows) == math.prod(sizes)):
        return None
    heads = tuple([row["states"] for row in rows])
    if not family.resolver.symbols.once(("in order", heads, family.given_domains), lambda: _is_in_order(heads, family)):
        return None
    try:
        means, deviations, smoothings = [_numbers(rows, argument, members) for argument in ("mean", "sd", "smoothing")]
    except ValueError:
        return None
    if min(deviations) <= 0:
        return None
    family.budget.spend("table entries", 2 * len(means), written.span)
    shape, has_prior = (len(rows), members), any(row["worth"] for row in rows)
    intercepts, variances = np.array(means).reshape(shape), np.square(deviations).reshape(shape)
    normal = Normal(sizes, intercepts, np.zeros((*shape, 0)), variances, has_prior)
    if family.marks and has_prior:
        family.marks.normal[normal] = _marks(rows, written.span, np.square(smoothings).reshape(-1, members), family)
    return normal


def _marks(rows: list[re.Match[str]], table: Span, smoothings: Floats, family: Family) -> list[NormalMark]:
    """`smoothings` has the variances of just those rows that give them."""
    parents = tuple([parent.variable.name for parent in family.given])
    whens = family.resolver.symbols.once(("whens", parents), lambda: _whens(family))
    marks, given = [], iter(smoothings)
    for row, combination, when in zip(rows, np.arange(len(rows))[:, None], whens, strict=True):
        worth, smoothing = float(row["worth"] or "inf"), next(given) if row["smoothing"] else None
        smoothing = smoothing if worth else np.zeros(smoothings.shape[1])
        span = Span(table.source, table.start + row.start("call"), table.start + row.end("call"))
        mean, spread = Argument(f"mean: {row['mean']}", worth), Argument(f"sd: {row['sd']}", worth)
        marks.append(NormalMark(Bell(span, mean, spread, True, False, (), None, smoothing), combination, [], when, ()))
    return marks


def _whens(family: Family) -> list[str]:
    return [family.spelt_cell(enumerate(cell)) for cell in np.ndindex(family.given_sizes)]


def _is_in_order(heads: tuple[str, ...], family: Family) -> bool:
    labels = [tuple(map(str.strip, head.split(","))) for head in heads]
    return labels == all_labels([parent.variable.domain for parent in family.given])


def _rows(table: str) -> list[re.Match[str]]:
    """Empty unless the table holds nothing else."""
    rows, position = [], table.index("{") + 1
    while row := _ROW.match(table, position):
        rows.append(row)
        position = row.end()
    return rows if table[position:].strip() == "}" else []


def _numbers(rows: list[re.Match[str]], argument: str, members: int) -> list[float]:
    """Of the rows that have the argument. Raises ValueError unless each gives a number for each member."""
    lists = [row[argument].strip("[]").replace(",", " ").split() for row in rows if row[argument]]
    if any(len(words) != members for words in lists):
        raise ValueError
    return [float(word) + 0.0 for words in lists for word in words]  # -0 is 0.
