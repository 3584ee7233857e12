"""A table of plain rows, as converted and learned files hold, read in bulk without a token for each number.

This path never reports a mistake. A row of another form, such as `rest` or `?`, is built on its own. Anything else
goes back to `tables.py`, which gives the same numbers or the message.
"""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from functools import lru_cache

import numpy as np

from bnlang.base.errors import Error
from bnlang.base.limits import MOST_TABLE_ENTRIES
from bnlang.base.source import Source, Span
from bnlang.language.distributions.family import MOST_AXES, Family
from bnlang.language.distributions.tables import RowBuilder
from bnlang.language.formulas.resolver import Resolver
from bnlang.language.marks import Mark
from bnlang.language.spelling import quoted, spell_state
from bnlang.language.syntax.parser import rows_of
from bnlang.language.syntax.tree import Conditional, Row, TableText
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.table import Table
from bnlang.model.rows import WRITTEN_TOLERANCE, normalised
from bnlang.model.variable import Domain

_COMMENT = re.compile("#.*")
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|#.*")
_VALUE = re.compile(rf'{_STRING}|#.*|->\s*+((?:[^\n;#"}}]++|{_STRING})++)')
_NUMBER_CHARACTERS = b"0123456789.eE+-/, "
# A table with more combinations than this for each row is better kept as patterns.
_MOST_FOR_EACH_ROW = 64
_ANY = -1
_EXACT = Context(prec=400)


class _Spellings(dict[str, int]):
    """The state that each piece of text spells, blanks included. Raises KeyError for any other text."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain

    def __missing__(self, text: str) -> int:
        self[text] = self.domain.index[_state_spelt(text.strip())]
        return self[text]


class _Patterns(_Spellings):
    def __missing__(self, text: str) -> int:
        return self.setdefault(text, _ANY) if text.strip() == "*" else super().__missing__(text)


@lru_cache(maxsize=4096)
def _state_spelt(word: str) -> str:
    state = word.strip('"')
    if word != spell_state(state) and word != quoted(state):
        raise KeyError(word)
    return state


def plain_table(written: TableText, family: Family, is_function: bool, build: RowBuilder[Part]) -> Part | None:
    """The table, if it has only constant rows, no gap and no row that cannot match.

    Networks with time slices or repeated parts hold the same table many times, and their nodes share it.
    """
    key = written.span.text, is_function, id(family.child.domain), family.given_domains
    try:
        distribution, order = family.resolver.symbols.once(key, lambda: _read(written.span, family, is_function, build))
    except (KeyError, ValueError, ArithmeticError, Error):
        return None
    if family.marks and isinstance(distribution, Table) and (worth := distribution.worth) is not None:
        distribution = Table(distribution.values, worth)  # Each statement learns on its own.
        family.marks.discrete[distribution] = _marks(written.span, order, worth, family)
    return Part(tuple(range(order.ndim)), distribution)


def _marks(span: Span, order: Ints, worth: Floats, family: Family) -> list[Mark]:
    """The place of each row that has a prior."""
    source = span.source
    values = [match for match in _VALUE.finditer(source.text, span.start, span.end) if match[1]]
    spans = [Span(source, value.start(1), value.start(1) + len(value[1].rstrip())) for value in values]
    cells = itertools.product(*map(range, order.shape))
    rows = zip(order.ravel().tolist(), worth.ravel().tolist(), cells, strict=True)
    return [
        Mark(spans[row], range(at, at + 1), family.spelt_cell(enumerate(cell)))
        for at, (row, cases, cell) in enumerate(rows)
        if cases < math.inf
    ]


def _read(span: Span, family: Family, is_function: bool, build: RowBuilder[Part]) -> tuple[Table | Function, Ints]:
    """The distribution, and the row of the text that each combination falls to."""
    sizes, symbols, lines = family.given_sizes, family.resolver.symbols, _lines(span.text)
    combinations = math.prod(sizes)
    entries = combinations * family.size
    if not 0 < len(sizes) < MOST_AXES or combinations > _MOST_FOR_EACH_ROW * len(lines) or entries > MOST_TABLE_ENTRIES:
        raise ValueError
    symbols.budget.spend("table entries", entries, span)
    heads, _, tails = zip(*lines, strict=True)
    order = symbols.once((heads, family.given_domains), lambda: _order(list(heads), family))
    states = _Spellings(family.child.domain)
    if is_function:
        return Function(np.array([states[tail] for tail in tails])[order], family.size), order
    distinct: dict[str, int] = {}
    chosen = np.array([distinct.setdefault(tail, len(distinct)) for tail in tails])[order]
    values, worth = _rows(list(distinct), states, lambda tail: _built(tail, family, build))
    has_priors = min(worth) < math.inf
    # The combinations under a wildcard have to keep one row, since they learn together.
    if has_priors and len(lines) != combinations:
        raise ValueError
    return Table(values.take(chosen, axis=0), np.array(worth)[chosen] if has_priors else None), order


def _lines(table: str) -> list[tuple[str, str, str]]:
    """What stands before and after the arrow of each row."""
    body = table[table.index("{") + 1 : -1]
    if "#" in body:
        body = _STRING_OR_COMMENT.sub(r"\1", body) if '"' in body else _COMMENT.sub("", body)
    return [line.partition("->") for line in body.replace(";", "\n").split("\n") if line and not line.isspace()]


def _order(heads: list[str], family: Family) -> Ints:
    """The first row that matches each combination of parent states, with an axis for each parent."""
    sizes, count = family.given_sizes, len(family.given)
    if heads[-1].strip() == "else":
        heads[-1] = ",".join("*" * count)
    if set(map(str.count, heads, itertools.repeat(","))) != {count - 1}:
        raise ValueError
    words = ",".join(heads).split(",")
    patterns = np.empty((count, len(heads)), np.intp)
    for parent in family.given:
        states = map(_Patterns(parent.variable.domain).__getitem__, words[parent.slot :: count])
        patterns[parent.slot] = np.fromiter(states, np.intp, len(heads))
    is_wild = (patterns == _ANY).any(axis=0)
    order = np.full(sizes, len(heads))
    order[tuple(patterns[:, ~is_wild])] = np.flatnonzero(~is_wild)
    for row in np.flatnonzero(is_wild).tolist():
        cells = tuple(slice(None) if state == _ANY else state for state in patterns[:, row].tolist())
        order[cells] = np.minimum(order[cells], row)
    *matches, gaps = np.bincount(order.ravel(), minlength=len(heads) + 1).tolist()
    if gaps or not all(matches):
        raise ValueError
    return order


def _rows(tails: Sequence[str], states: _Spellings, build: Callable[[str], Table]) -> tuple[Floats, list[float]]:
    """The probabilities and the worth in what follows each arrow."""
    values, worth = np.zeros((len(tails), len(states.domain))), [math.inf] * len(tails)
    odd_rows: dict[int, Table] = {}
    for row, tail in enumerate(tails):
        means, is_prior, cases = tail.partition(" worth ")
        try:
            worth[row] = _worth(cases) if is_prior else math.inf
            values[row] = _probabilities(means.strip(), states)
        except (KeyError, ValueError):
            odd_rows[row], values[row, 0] = build(tail), 1  # It stands in while the others are checked.
    if values.max() > 1:
        raise ValueError
    values = normalised(values + 0.0, WRITTEN_TOLERANCE, lambda row: ("", None))  # -0 is 0.
    for row, table in odd_rows.items():
        values[row], worth[row] = table.values, math.inf if table.worth is None else float(table.worth)
    return values, worth


def _built(tail: str, family: Family, build: RowBuilder[Part]) -> Table:
    """One row by the general path, apart from the family, on which a failed attempt must leave no trace."""
    text = f"table {{ else -> {tail} }}"
    (row,), _ = rows_of(TableText(None, Span(Source("", text), 0, len(text))))
    # Learning rewrites only the branch that an `if` takes, which has a place of its own.
    if not isinstance(row, Row) or isinstance(row.value, Conditional):
        raise ValueError
    resolver = Resolver(family.resolver.symbols.for_a_trial(), family.resolver.counters, family.child)
    table = build(row.value, Family(family.child, (), resolver)).distribution
    if resolver.reads or not isinstance(table, Table):
        raise ValueError
    return table


def _probabilities(text: str, states: _Spellings) -> list[float]:
    """From a list in order or by name, a bool's one chance, or a certain state."""
    size, is_list = len(states.domain.states), text[:1] + text[-1:] == "[]"
    if is_list and ":" not in text:
        row = _numbers(text[1:-1])
        if len(row) != size:
            raise ValueError
        return row
    if states.domain.is_bool and text[:1].isdigit():
        (chance,) = _numbers(text)
        return [chance, _complement(text)]
    row = [0.0] * size
    if not is_list:
        row[states[text]] = 1
        return row
    names, _, numbers = zip(*[entry.partition(":") for entry in text[1:-1].split(",")], strict=True)
    named = [states[name] for name in names]
    if len(set(named)) < len(named):
        raise ValueError
    for state, chance in zip(named, _numbers(",".join(numbers)), strict=True):
        row[state] = chance
    return row


def _worth(text: str) -> float:
    (cases,) = _numbers(text)
    if not 0 < cases < math.inf:
        raise ValueError
    return cases


def _complement(chance: str) -> float:
    above, is_fraction, below = chance.partition("/")
    return (int(below) - int(above)) / int(below) if is_fraction else float(_EXACT.subtract(1, Decimal(chance)))


def _number(word: str) -> float:
    above, is_fraction, below = word.partition("/")
    return int(above) / int(below) if is_fraction else float(word)


def _numbers(text: str) -> list[float]:
    # Python would also read `nan`, `1_0` and other scripts' digits.
    if text.encode().translate(None, _NUMBER_CHARACTERS):
        raise ValueError
    return list(map(_number if "/" in text else float, text.split(",")))
