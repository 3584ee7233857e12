"""A table of plain rows, as converted and learned files hold, read in bulk without a token for each number.

This path never reports a mistake. A few rows of another form, such as `rest` or `?`, are built one by one. Anything
else goes back to `tables.py`, which gives the same numbers or the message.
"""

import math
import re
import sys
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from functools import lru_cache, partial
from itertools import compress, repeat

import numpy as np

from bnlang.base.errors import Error
from bnlang.base.limits import MOST_TABLE_ENTRIES
from bnlang.base.source import Source, Span
from bnlang.language.distributions.family import Family
from bnlang.language.distributions.tables import RowBuilder
from bnlang.language.formulas.resolver import Resolver
from bnlang.language.spelling import quoted, spell_state
from bnlang.language.symbols import Symbols
from bnlang.language.syntax.parser import rows_of
from bnlang.language.syntax.tree import Conditional, Row, TableText, parts_of
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.table import Table
from bnlang.model.rows import WRITTEN_TOLERANCE, normalised
from bnlang.model.variable import Domain

_NUMBER_CHARACTERS = b"0123456789.eE+-/, "
# A table with more combinations than this for each row is better kept as patterns.
_MOST_FOR_EACH_ROW = 64
_FEW_ODD_ROWS = 16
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
    """The table, if it has only constant rows, no gap and no row that cannot match."""
    sizes, text = family.given_sizes, written.span.text
    body = text[text.index("{") + 1 : -1]
    if "#" in body:
        body = re.sub(r'("(?:[^"\\\n]|\\.)*+")|#.*', r"\1", body)
    rows = [line.partition("->") for line in body.replace(";", "\n").split("\n") if line and not line.isspace()]
    combinations = math.prod(sizes)
    entries = combinations * family.size
    if not (0 < len(sizes) < 32 and combinations <= _MOST_FOR_EACH_ROW * len(rows) and entries <= MOST_TABLE_ENTRIES):
        return None
    family.resolver.symbols.budget.spend("table entries", entries, written.span)
    trial = family.resolver.symbols.for_a_trial()
    heads, _, tails = zip(*rows, strict=True)
    inputs, states = tuple(range(len(sizes))), _Spellings(family.child.domain)
    try:
        order = _order(list(heads), family)
        if is_function:
            return Part(inputs, Function(np.array([states[tail] for tail in tails])[order].reshape(sizes), family.size))
        values, worth = _rows(tails, states, partial(_built, family=family, symbols=trial, build=build))
    except (KeyError, ValueError, ArithmeticError, Error):
        return None
    has_priors = worth.min() < math.inf
    # Learning needs the place of each prior, and the combinations under a wildcard have to keep one row.
    if has_priors and (family.marks or len(rows) != combinations):
        return None
    return Part(inputs, Table(values[order].reshape(*sizes, -1), worth[order].reshape(sizes) if has_priors else None))


def _rows(tails: Sequence[str], states: _Spellings, build: Callable[[str], Table]) -> tuple[Floats, Floats]:
    """The probabilities and the worth in what follows each arrow."""
    tails, worth = _without_worth(tails)
    number_of_tail = {tail: number for number, tail in enumerate(dict.fromkeys(tails))}
    chosen = np.array([number_of_tail[tail] for tail in tails])
    values, own_worth = _distinct_rows([tail.strip() for tail in number_of_tail], states, build)
    if (np.maximum(worth, own_worth[chosen]) < math.inf).any():
        raise ValueError
    return values[chosen], np.minimum(worth, own_worth[chosen])


def _without_worth(tails: Sequence[str]) -> tuple[Sequence[str], Floats]:
    worth = np.full(len(tails), math.inf)
    if not any(" worth " in tail for tail in tails):
        return tails, worth
    means, keywords, cases = zip(*(tail.partition(" worth ") for tail in tails), strict=True)
    worth[list(map(bool, keywords))] = _numbers(",".join(compress(cases, keywords)), most=sys.float_info.max)
    if worth.min() == 0:
        raise ValueError
    return means, worth


def _distinct_rows(tails: list[str], states: _Spellings, build: Callable[[str], Table]) -> tuple[Floats, Floats]:
    """A stretch that cannot be read in bulk is halved, until the odd rows stand alone."""
    values, worth = np.empty((len(tails), len(states.domain))), np.full(len(tails), math.inf)
    stretches, odd_rows = [(0, len(tails))], 0
    while stretches:
        start, end = stretches.pop()
        try:
            values[start:end] = _probabilities(tails[start:end], states)
        except (KeyError, ValueError):
            if end - start > 1:
                stretches += [((start + end) // 2, end), (start, (start + end) // 2)]
                continue
            if (odd_rows := odd_rows + 1) > _FEW_ODD_ROWS + start // 8:
                raise
            row = build(tails[start])
            values[start], worth[start] = row.values, math.inf if row.worth is None else row.worth
    return values, worth


def _built(tail: str, family: Family, symbols: Symbols, build: RowBuilder[Part]) -> Table:
    """One row by the general path, apart from the family, on which a failed attempt must leave no trace."""
    text = f"table {{ else -> {tail} }}"
    (row,), _ = rows_of(TableText(None, Span(Source("", text), 0, len(text))))
    resolver = Resolver(symbols, family.resolver.counters, family.child)
    # A `worth` that was cut from an `if` belonged to its last branch alone.
    if not isinstance(row, Row) or any(isinstance(part, Conditional) for part in parts_of(row.value)):
        raise ValueError
    table = build(row.value, Family(family.child, (), resolver)).distribution
    if resolver.reads or not isinstance(table, Table):
        raise ValueError
    return table


def _order(heads: list[str], family: Family) -> Ints:
    """The first row that matches each combination of parent states."""
    sizes, count = family.given_sizes, len(family.given)
    if heads[-1].strip() == "else":
        heads[-1] = ",".join("*" * count)
    if set(map(str.count, heads, repeat(","))) != {count - 1}:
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
    return order.ravel()


def _probabilities(tails: list[str], states: _Spellings) -> Floats:
    size = len(states.domain)
    values = np.zeros((len(tails), size))
    lists: dict[int, str] = {}
    chances: dict[int, str] = {}
    named: dict[tuple[int, int], str] = {}
    for row, tail in enumerate(tails):
        if tail[:1] + tail[-1:] != "[]":
            if states.domain.is_bool and tail[:1].isdigit():
                chances[row] = tail
            else:
                values[row, states[tail]] = 1
        elif ":" in tail:
            entries = [entry.partition(":") for entry in tail[1:-1].split(",")]
            expected = len(named) + len(entries)
            named.update([((row, states[state]), number) for state, _, number in entries])
            if len(named) != expected:
                raise ValueError
        elif tail.count(",") == size - 1:
            lists[row] = tail[1:-1]
        else:
            raise ValueError
    if lists:
        values[list(lists)] = _numbers(",".join(lists.values())).reshape(len(lists), size)
    if named:
        values[tuple(zip(*named, strict=True))] = _numbers(",".join(named.values()))
    if chances:
        values[list(chances), 0] = _numbers(",".join(chances.values()))
        values[list(chances), 1] = [_complement(chance) for chance in chances.values()]
    return normalised(values, WRITTEN_TOLERANCE, lambda row: ("", None))


def _complement(chance: str) -> float:
    above, is_fraction, below = chance.partition("/")
    return (int(below) - int(above)) / int(below) if is_fraction else float(_EXACT.subtract(1, Decimal(chance)))


def _number(word: str) -> float:
    above, is_fraction, below = word.partition("/")
    if is_fraction and not (above.strip().isdigit() and below.strip().isdigit() and len(word) < 100):
        raise ValueError
    return int(above) / int(below) if is_fraction else float(word)


def _numbers(text: str, most: float = 1) -> Floats:
    # Python would also read `nan`, `1_0` and other scripts' digits.
    if text.encode().translate(None, _NUMBER_CHARACTERS):
        raise ValueError
    words = text.split(",")
    numbers = np.fromiter(map(_number if "/" in text else float, words), np.float64, len(words))
    if numbers.max() > most or np.signbit(numbers).any():
        raise ValueError
    return numbers
