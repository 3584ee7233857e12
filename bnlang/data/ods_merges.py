"""The merged cells of an OpenDocument spreadsheet, which Calamine does not report."""

import re
import zipfile
from collections import defaultdict
from xml.parsers import expat

from bnlang.base.errors import fault

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column, from 0, of the first cell and of the last."""

_SPANS_ROWS = re.compile(rb"""number-rows-spanned\s*=\s*["'](?!1["'])""")


def merges_down(path: str, title: str) -> list[Merge]:
    """The first column of each merge over several rows, in the sheet with this title."""
    walk = _Walk()
    try:
        with zipfile.ZipFile(path) as archive:
            content = archive.read("content.xml")
        if _SPANS_ROWS.search(content):
            parser = expat.ParserCreate()
            parser.specified_attributes = True
            parser.StartElementHandler, parser.EntityDeclHandler = walk.enter, _refuse_entity
            parser.Parse(content, True)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, expat.ExpatError) as error:
        raise fault(f"cannot read {path} as a spreadsheet: {error}") from None
    return walk.merges[title]


class _Walk:
    """Keeps count of the place, since the file writes a run of like rows or cells only once."""

    def __init__(self) -> None:
        self.merges: defaultdict[str, list[Merge]] = defaultdict(list)
        self._title = ""
        self._row = self._next_row = self._column = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._title, self._next_row = attributes.get("table:name", ""), 0
        elif tag == "table:table-row":
            self._row, self._column = self._next_row, 0
            self._next_row += _count(attributes, "rows-repeated")
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if (rows := _count(attributes, "rows-spanned")) > 1:
                self.merges[self._title].append(((self._row, self._column), (self._row + rows - 1, self._column)))
            self._column += _count(attributes, "columns-repeated")


def _refuse_entity(name: str, *details: object) -> None:
    raise ValueError(f"the XML entity '{name}' is not expanded")


def _count(attributes: dict[str, str], what: str) -> int:
    return max(int(attributes.get(f"table:number-{what}", 1)), 1)
