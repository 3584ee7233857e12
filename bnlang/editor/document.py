"""One version of an open file, and the protocol's way of naming places in it."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from lsprotocol.types import Position, Range
from pygls.workspace import PositionCodec

from bnlang.base.files import source_of
from bnlang.editor.outline import Outline


class Document:
    """Offsets count characters of `source`, in which every line ends with one line feed."""

    def __init__(self, uri: str, version: int | None, text: str, codec: PositionCodec) -> None:
        self.uri = uri
        self.version = version
        self.text = text
        # A blank stands in for a byte-order mark, which the editor counts as a column.
        self.source = source_of(re.sub("^\ufeff", " ", text), uri)
        # pygls's own lines also break at form feeds and U+2028, which no editor does.
        self._lines = re.split("\r\n|\r|\n", text)
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines[:-1])]
        self._units = codec.client_num_units

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.source)

    def offset(self, position: Position) -> int:
        if position.line >= len(self._lines):
            return len(self.source.text)
        ends = list(accumulate(map(self._units, self._lines[position.line])))
        return self._starts[position.line] + bisect_right(ends, position.character)

    def position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset) - 1
        return Position(line, self._units(self._lines[line][: offset - self._starts[line]]))

    def range(self, start: int, end: int) -> Range:
        return Range(self.position(start), self.position(end))

    def length(self, start: int, end: int) -> int:
        """In the units that the editor counts."""
        return int(self._units(self.source.text[start:end]))
