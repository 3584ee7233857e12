"""Opening data that has no model: each column becomes a discrete or a real variable, or is left out with a notice."""

import re
import warnings
from collections import Counter, defaultdict
from enum import Enum

import polars as pl

from bnlang.base.errors import Notice, did_you_mean, fault, listing
from bnlang.data.measurements import numbers_in
from bnlang.data.names import Part, match_columns, name_key
from bnlang.data.reading import Data, joined
from bnlang.data.rows import fault_at
from bnlang.data.sources import DataLike, open_tables
from bnlang.data.spellings import WORDS_FOR_MISSING, cleaned, is_missing, states_implied
from bnlang.data.table import Table, block_length, holds_plain_values
from bnlang.model.variable import OPEN, REAL, Variable, domain_of, number_of

MOST_NUMERIC_STATES = 20
MOST_NAMED_STATES = 1000
_FEW = 5
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|index|row|zip|code)$|^unnamed)|[a-z](?:Id|ID)$")


class _Kind(Enum):
    """What a column holds. A value in words is the reason to leave it out."""

    DISCRETE = 1
    REAL = 2
    ID = "like an id"
    MANY = f"more than {MOST_NAMED_STATES:,} different values"
    BLANK = "blank"
    NESTED = "neither text nor numbers"


def open_typed(data: DataLike, discrete: str | None = None) -> Data:
    """The data with a variable for each useful column. The column named `discrete` is kept, and has states."""
    tables = open_tables(data)
    names = _names(tables)
    untyped = {name: Variable(name, OPEN) for name in names}
    opened = joined([match_columns(table, untyped) for table in tables], untyped.values())
    kept = None if discrete is None else column_named(discrete, names)
    kinds = _plain_at_a_glance(opened.parts[0], kept)
    spellings = opened.spellings(name for name in names if name not in kinds)
    if not kinds and not any(spellings.values()):
        raise fault(f"{tables[0].name} has no rows below its header")
    kinds |= {name: _kind_of_spellings(name, counts, name == kept) for name, counts in spellings.items()}
    if kept is not None and kinds[kept] is not _Kind.DISCRETE:
        reason = "measurements" if kinds[kept] is _Kind.REAL else kinds[kept].value
        raise fault(f"{kept} cannot be the target ({reason})", hint="choose a column that holds classes")
    _note_left_out({name: kinds[name] for name in names})
    variables = [
        Variable(name, REAL if kinds[name] is _Kind.REAL else domain_of(states_implied(name, spellings[name])))
        for name in names
        if kinds[name] in (_Kind.DISCRETE, _Kind.REAL)
    ]
    if not variables:
        raise fault(f"{tables[0].name} has no column to learn from")
    return opened.with_variables(variables)


def column_named(name: str, names: list[str]) -> str:
    """The column that a user names, in any letter case or spacing."""
    alike = [name] if name in names else [other for other in names if name_key(other) == name_key(str(name))]
    if len(alike) != 1:
        hint = did_you_mean(str(name), names) or f"the columns are {listing(names)}"
        raise fault(f"the data has no usable column '{name}'", hint=hint)
    return alike[0]


def _names(tables: list[Table]) -> list[str]:
    names: dict[str, str] = {}
    for table in tables:
        headings = [cleaned(heading) for heading in table.headings]
        if decimal := next((h for h in headings if "." in h and number_of(h) is not None), None):
            message = f"the first row holds the number {decimal}, so it seems to be data"
            raise fault_at(table.place_of_heading(None), message, "add a first row that names the columns")
        if unnamed := [str(at + 1) for at, heading in enumerate(headings) if not heading]:
            warnings.warn(f"left out of {table.name} (no heading): column {listing(unnamed)}", Notice, stacklevel=3)
        earlier = set(names.values())
        names |= {heading: name_key(heading) for heading in headings if heading and name_key(heading) not in earlier}
    return list(names)


def _plain_at_a_glance(part: Part, kept: str | None) -> dict[str, _Kind]:
    """The columns whose first rows settle that they have too many values to be worth counting."""
    table, positions, _ = part
    kinds = {}
    for block in table.blocks(list(positions.values()), block_length(len(positions))):
        for name, position in positions.items():
            cells = block.column(position)
            if not holds_plain_values(cells):
                kinds[name] = _Kind.NESTED
            elif len(distinct := cells.unique()) > MOST_NUMERIC_STATES + len(WORDS_FOR_MISSING):
                kind = _kind_of(name, distinct.cast(pl.String), cells.count(), name == kept)
                if kind is _Kind.REAL or len(distinct) > 2 * MOST_NAMED_STATES:
                    kinds[name] = kind
        break
    return kinds


def _kind_of_spellings(name: str, counts: Counter[str], is_kept: bool) -> _Kind:
    filled = {text: count for text, count in counts.items() if not is_missing(text)}
    if len(filled) <= _FEW:
        return _Kind.DISCRETE if filled else _Kind.BLANK
    return _kind_of(name, pl.Series(list(filled)), sum(filled.values()), is_kept)


def _kind_of(name: str, distinct: pl.Series, filled: int, is_kept: bool) -> _Kind:
    """From a column's distinct spellings, and how many of its cells are filled."""
    texts, numbers = (each.drop_nulls() for each in numbers_in(distinct))
    count, is_whole = len(texts), bool((numbers == numbers.round()).all())
    seldom_repeats = 2 * count > filled
    # A few bad cells do not make words of a column of numbers: reading it will point them out.
    is_numeric = len(numbers) > 0.8 * count and not texts.str.contains(r"^0\d").any()
    is_many = seldom_repeats or (numbers.n_unique() if is_numeric else count) > MOST_NUMERIC_STATES
    if is_kept and (not is_numeric or is_whole):
        return _Kind.DISCRETE if count <= MOST_NAMED_STATES else _Kind.MANY
    if is_many and is_numeric:
        is_serial = count == filled and bool((numbers.sort().diff().drop_nulls() == 1).sum() >= 0.9 * (count - 1))
        return _Kind.ID if is_whole and (is_serial or _ID_NAME.search(name)) else _Kind.REAL
    if seldom_repeats:
        return _Kind.ID
    return _Kind.DISCRETE if count <= MOST_NAMED_STATES else _Kind.MANY


def _note_left_out(kinds: dict[str, _Kind]) -> None:
    reasons = defaultdict(list)
    for name, kind in kinds.items():
        if isinstance(kind.value, str):
            reasons[kind.value].append(name)
    for reason, names in reasons.items():
        warnings.warn(f"left out ({reason}): {listing(names)}", Notice, stacklevel=3)
