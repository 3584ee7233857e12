"""A table of plain rows, as converted and learned files hold, read in bulk without a token for each number.

This path never reports a mistake. Anything odd goes back to `tables.py`, which gives the same numbers or the message.
"""

import math
import re
import sys
from collections.abc import Sequence
from decimal import Context, Decimal
from functools import lru_cache
from itertools import repeat

import numpy as np

from bnlang.base.errors import Error
from bnlang.base.limits import MOST_TABLE_ENTRIES
from bnlang.language.distributions.family import Family
from bnlang.language.spelling import quoted, spell_state
from bnlang.language.syntax.tree import TableText
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.table import Table
from bnlang.model.rows import WRITTEN_TOLERANCE, normalised
from bnlang.model.variable import Domain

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


def plain_table(written: TableText, family: Family, is_function: bool) -> Part | None:
    """The table, if it has only plain rows, no gap and no row that cannot match."""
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
    heads, _, tails = zip(*rows, strict=True)
    inputs, states = tuple(range(len(sizes))), _Spellings(family.child.domain)
    try:
        order = _order(list(heads), family)
        if is_function:
            return Part(inputs, Function(np.array([states[tail] for tail in tails])[order].reshape(sizes), family.size))
        worth = None
        if "worth" in body:
            tails, _, cases = zip(*(tail.rpartition(" worth ") for tail in tails), strict=True)
            worth = _worth(cases, family)[order].reshape(sizes)
        number_of_tail = {tail: number for number, tail in enumerate(dict.fromkeys(tails))}
        distinct = _probabilities([tail.strip() for tail in number_of_tail], states)
    except (KeyError, ValueError, ArithmeticError, Error):
        return None
    chosen = np.array([number_of_tail[tail] for tail in tails])[order]
    return Part(inputs, Table(distinct[chosen].reshape(*sizes, family.size), worth))


def _worth(cases: Sequence[str], family: Family) -> Floats:
    """Learning needs the place of each prior, and rows under a wildcard have to stay one."""
    worth = _numbers(",".join(cases), most=sys.float_info.max)
    if family.marks or worth.size != len(cases) or len(cases) != math.prod(family.given_sizes) or worth.min() == 0:
        raise ValueError
    return worth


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
