"""Finding the header among a table's first rows, below any title."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bnlang.data.names import name_key

ROWS_SEARCHED = 100
_MAYBE_A_LETTER = re.compile(r"[A-Za-z]|[^\x00-\x7f]")


class Header(NamedTuple):
    """`matches` counts the headings that name a variable, and `agreement` is the share of later rows as wide as it."""

    row: int
    headings: list[str]
    matches: int
    agreement: float

    @property
    def merit(self) -> tuple[int, bool, float, int]:
        """For choosing among separators or sheets."""
        return self.matches, len(self.headings) > 1 and self.agreement > 0.5, self.agreement, len(self.headings)


def find_header(rows: Sequence[Sequence[str]], keys: Collection[str]) -> Header | None:
    """The row that names the variables with these `name_key`s, or else the first filled one that is no title."""
    filled = {at: count for at, row in enumerate(rows) if (count := sum(map(bool, map(str.strip, row))))}
    if not filled:
        return None
    usual_width = Counter(len(rows[at]) for at in reversed(filled)).most_common(1)[0][0]
    fullest = max(count for at, count in filled.items() if len(rows[at]) == usual_width)

    def is_title(at: int) -> bool:
        stands_apart = at + 1 not in filled or len(rows[at]) < usual_width or 2 * filled[at] <= fullest
        return filled[at] < fullest and stands_apart and not _heads_an_index(rows[at], filled[at], fullest)

    key_of = {cell: name_key(cell) for cell in _possible_names(set().union(*rows), keys)}
    matches = {at: len({key for cell in rows[at] if (key := key_of.get(cell)) in keys}) for at in filled}
    most = max(matches.values())
    # A later row may match more by chance, where states are spelt like variables.
    plausible = [at for at in filled if 2 * matches[at] >= most]
    best = next(at for at in plausible if matches[at] == most)
    at = next((at for at in plausible if not is_title(at) and (at <= best or matches[at] == most)), best)
    body = [rows[later] for later in filled if later > at]
    headings = _fitted(list(rows[at]), body, usual_width)
    agreement = sum(len(row) == len(headings) for row in body) / len(body) if body else 1
    return Header(at, headings, matches[at], agreement)


def _possible_names(cells: set[str], keys: Collection[str]) -> Iterable[str]:
    """Most cells of a wide table are numbers, which can match only a name with no letter."""
    if not keys:
        return ()
    return filter(_MAYBE_A_LETTER.search, cells) if all(map(_MAYBE_A_LETTER.search, keys)) else cells


def _heads_an_index(row: Sequence[str], filled: int, fullest: int) -> bool:
    """pandas and R leave the heading of their row numbers blank."""
    return filled == fullest - 1 and not row[0].strip()


def _fitted(headings: list[str], body: Sequence[Sequence[str]], width: int) -> list[str]:
    """The headings, allowing for a separator that ends the header but not the rows, or the rows but not the header."""
    shared = min(width, len(headings))
    if any(cell.strip() for row in (headings, *body) for cell in row[shared:]):
        return headings
    return headings[:width] + [""] * (width - shared)
