"""Rows of text in aligned columns."""

from collections.abc import Iterable, Sequence

from bnlang.base.errors import display_width
from bnlang.views.wording import one_line

WIDEST_COLUMN = 60


def column_width(texts: Iterable[str], most: int = WIDEST_COLUMN) -> int:
    """Room for every text up to `most` wide. A longer one juts out alone, and is never cut."""
    return max((size for size in map(_cells, texts) if size <= most), default=0)


def padded(text: str, size: int) -> str:
    return text + " " * (size - _cells(text))


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    cells = [list(map(one_line, row)) for row in rows]
    widths = [column_width(column) for column in zip(*cells, strict=True)]
    return [indent + "  ".join(map(padded, row, widths)).rstrip() for row in cells]


def _cells(text: str) -> int:
    return len(text) if text.isascii() else display_width(text)
