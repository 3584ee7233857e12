"""Which column belongs to which variable."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from bnlang.base.errors import listing
from bnlang.data.rows import fault_at
from bnlang.data.spellings import cleaned
from bnlang.data.table import Table
from bnlang.model.variable import Variable

_GAPS = re.compile(r"[\s_.,\[\]\ufeff\u200b]+|(?<=\w)-(?=\w)")
_GAP_IN_NUMBERS = re.compile(r"(?<=\d)[\s_.,-]+(?=\d)")
_LABEL = re.compile(r"\d+|(?<=[a-z_ ])[A-Z]$|(?<=[_ ])[a-z]$")
_UNIT = re.compile(r"\s*(\(.*\)|\[\D*\]|[?*:])$")
_LONGEST_COMPARED = 100


class Part(NamedTuple):
    """One file or frame, and the position in it of each variable's column.

    The cells of the `unchecked` columns are held to no declared states or numbers.
    """

    table: Table
    positions: Mapping[str, int]
    unchecked: Sequence[int]


@lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing or brackets: `New job` and `NewJob`, `x_3` and `X[3]`."""
    folded = unicodedata.normalize("NFKC", cleaned(name)).casefold()
    return _GAPS.sub("", _GAP_IN_NUMBERS.sub("/", folded))


def match_columns(table: Table, variables: Mapping[str, Variable], ignored: Collection[str] = ()) -> Part:
    """What looks like a slip in a heading is an error."""
    found, spare = _columns_named(table, variables)
    positions = _one_each(table, {name: own for name, own in found.items() if name not in ignored})
    _refuse_near_misses(table, [name for name in variables if name not in found and name not in ignored], spare)
    if not found:
        hint = f"its columns are {listing(table.headings)}; the model's variables are {listing(list(variables))}"
        raise fault_at(table.place_of_heading(None), "no column is named after a variable of the model", hint)
    return Part(table, positions, [*spare, *(at for name, at in positions.items() if variables[name].domain.is_open)])


def distinct_names(headings: Sequence[str]) -> list[str]:
    """The headings, with `_2`, `_3` and so on added to repeats."""
    reserved, used = set(headings), dict[str, int]()
    for heading in headings:
        name = heading
        while name in used or (name != heading and name in reserved):
            used[heading] += 1
            name = f"{heading}_{used[heading]}"
        used[name] = 1
    return list(used)


def _columns_named(table: Table, names: Collection[str]) -> tuple[dict[str, list[int]], dict[int, str]]:
    """The columns that each name fits best, and the headings of the rest."""
    exact = _grouped(enumerate(table.headings))
    found = {name: exact[name] for name in names if name in exact}
    spare = {at: heading for at, heading in enumerate(table.headings) if heading not in found}
    for key_of in (cleaned, name_key):
        columns = _grouped((at, key_of(heading)) for at, heading in spare.items())
        for name in names:
            if name not in found and (positions := columns.get(key_of(name))):
                found[name] = positions
        taken = {at for positions in found.values() for at in positions}
        spare = {at: heading for at, heading in spare.items() if at not in taken}
    return found, spare


def _grouped(keyed: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for position, key in keyed:
        groups[key].append(position)
    return dict(groups)


def _one_each(table: Table, found: dict[str, list[int]]) -> dict[str, int]:
    owner: dict[int, str] = {}
    for name, (position, *others) in found.items():
        if others:
            message = f"columns {position + 1} and {others[0] + 1} are both named after {name}"
            raise fault_at(table.place_of_heading(others[0]), message, "rename or remove one of them")
        if owner.setdefault(position, name) != name:
            message = f"the column '{table.headings[position]}' could be {owner[position]} or {name}"
            raise fault_at(table.place_of_heading(position), message, "spell it as the model does")
    return {name: position for position, name in owner.items()}


def _refuse_near_misses(table: Table, absent: Sequence[str], spare: dict[int, str]) -> None:
    if not absent or not spare:
        return
    resembling = {form: name for name in absent for form in _near_forms(name)}
    numbered = {_stem(name): name for name in absent if re.search(r"\d", name)}
    for position, heading in spare.items():
        forms = _near_forms(heading) | _near_forms(_UNIT.sub("", heading.strip()))
        if meant := min((resembling[form] for form in forms if form in resembling), default=None):
            message = f"{meant} has no column, but there is one named '{heading.strip()}'"
            hint = f"rename the column: to {meant} if that was meant, or else to something less like it"
            raise fault_at(table.place_of_heading(position), message, hint)
        if re.search(r"(?<!\d)0+(?!\d)", heading) and (last := numbered.get(_stem(heading))):
            message = f"the column '{heading.strip()}' counts from 0, and {last} has no column"
            raise fault_at(table.place_of_heading(position), message, "number the columns as the model does")


def _near_forms(name: str) -> set[tuple[str, ...]]:
    """Two names share a form when one letter is added, dropped, changed or moved.

    Labels must agree, since `X2` is no slip for `X1`, nor `SensorB` for `SensorA`. Short names are not compared.
    """
    labels = [label.lstrip("0").casefold() for label in _LABEL.findall(name.strip())]
    word = name_key(_LABEL.sub("", name.strip()))[:_LONGEST_COMPARED]
    forms = {word}
    if len(word) == 3:
        forms.add("~" + "".join(sorted(word)))
    elif len(word) > 3:
        forms |= {word[:at] + word[at + 1 :] for at in range(len(word))}
    return {(form, *labels) for form in forms if form}


def _stem(name: str) -> str:
    return re.sub(r"\d+", "#", name_key(name))
