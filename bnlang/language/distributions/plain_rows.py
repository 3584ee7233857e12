"""A long table of plain rows, as converted files hold, read in bulk without a token for each number.

This path never reports a mistake. Anything odd goes back to `tables.py`, which gives the same numbers or the message.
"""

import math
import re
from decimal import Context, Decimal
from itertools import repeat

import numpy as np

from bnlang.base.errors import Error
from bnlang.language.distributions.family import Family
from bnlang.language.spelling import quoted, spell_state
from bnlang.language.syntax.tree import TableText
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.base import Part
from bnlang.model.distributions.function import Function
from bnlang.model.distributions.table import Table
from bnlang.model.rows import WRITTEN_TOLERANCE, normalised
from bnlang.model.variable import Domain

_NUMBER_CHARACTERS = b"0123456789.eE+-, "
_EXACT = Context(prec=400)


class _Spellings(dict[str, int]):
    """The state that each piece of text spells, blanks included. Raises KeyError for any other text."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain

    def __missing__(self, text: str) -> int:
        word = text.strip()
        state = word.strip('"')
        if word != spell_state(state) and word != quoted(state):
            raise KeyError(text)
        self[text] = self.domain.index[state]
        return self[text]


def plain_table(written: TableText, family: Family, is_function: bool) -> Part | None:
    """The table, if it has exactly one plain row for each combination of parent states."""
    sizes, text = family.given_sizes, written.span.text
    body = text[text.index("{") + 1 : -1]
    if "#" in body:
        body = re.sub(r'("(?:[^"\\\n]|\\.)*+")|#.*', r"\1", body)
    rows = [line.partition("->") for line in body.split("\n") if line and not line.isspace()]
    if len(rows) != math.prod(sizes) or not 0 < len(sizes) < 32:
        return None
    family.resolver.symbols.budget.spend("computed entries", len(rows) * family.size, written.span)
    heads, _, tails = zip(*rows, strict=True)
    inputs, states = tuple(range(len(sizes))), _Spellings(family.child.domain)
    try:
        order = _order(heads, family)
        if is_function:
            return Part(inputs, Function(np.array([states[tail] for tail in tails])[order].reshape(sizes), family.size))
        number_of_tail = {tail: number for number, tail in enumerate(dict.fromkeys(tails))}
        distinct = _probabilities([tail.strip() for tail in number_of_tail], states)
    except (KeyError, ValueError, ArithmeticError, Error):
        return None
    chosen = np.array([number_of_tail[tail] for tail in tails])[order]
    return Part(inputs, Table(distinct[chosen].reshape(*sizes, family.size)))


def _order(heads: tuple[str, ...], family: Family) -> Ints:
    """The row of each combination of parent states."""
    count = len(family.given)
    if set(map(str.count, heads, repeat(","))) != {count - 1}:
        raise ValueError
    words = ",".join(heads).split(",")
    cells = np.zeros(len(heads), np.intp)
    for slot, variable in enumerate(parent.variable for parent in family.given):
        states = map(_Spellings(variable.domain).__getitem__, words[slot::count])
        cells = cells * len(variable.domain) + np.fromiter(states, np.intp, len(heads))
    order = np.argsort(cells)
    if (cells[order] != np.arange(len(heads))).any():
        raise ValueError
    return order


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
        values[list(chances), 1] = [float(_EXACT.subtract(1, Decimal(chance))) for chance in chances.values()]
    return normalised(values, WRITTEN_TOLERANCE, lambda row: ("", None))


def _numbers(text: str) -> Floats:
    # Python would also read `nan`, `1_0` and other scripts' digits.
    if text.encode().translate(None, _NUMBER_CHARACTERS):
        raise ValueError
    words = text.split(",")
    numbers = np.fromiter(map(float, words), np.float64, len(words))
    if numbers.max() > 1 or np.signbit(numbers).any():
        raise ValueError
    return numbers
