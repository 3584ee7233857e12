"""XML as a small tree that knows its places. Expat fetches nothing, and a file that defines an entity is refused."""

import os
import re
from dataclasses import dataclass
from xml.parsers import expat

from bnlang.base.errors import fault
from bnlang.base.files import PathLike, read_bytes, source_of
from bnlang.base.limits import MOST_NESTING
from bnlang.base.source import Source, Span
from bnlang.formats.text import Block

_TEXT = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]*")
_ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;"})


@dataclass(slots=True)
class Element:
    """`tag` is in lower case and has no prefix. Only an element with no children has `text`."""

    tag: str
    attributes: dict[str, str]
    source: Source
    start: int
    children: list["Element"]
    text: str = ""

    @property
    def span(self) -> Span:
        """The opening tag."""
        return Span(self.source, self.start, self.source.text.find(">", self.start) + 1)

    @property
    def block(self) -> Block:
        start = self.span.end
        return Block(self.text, Span(self.source, start, start + len(self.text)))

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def optional(self, tag: str) -> "Element | None":
        found = self.all(tag)
        if len(found) > 1:
            raise fault(f"<{self.tag}> has a second <{tag}>", found[1].span)
        return found[0] if found else None

    def one(self, tag: str) -> "Element":
        found = self.optional(tag)
        if found is None:
            raise fault(f"<{self.tag}> needs a <{tag}>", self.span)
        return found

    def text_of(self, tag: str) -> str:
        found = self.optional(tag)
        return found.text.strip() if found else ""


def read_xml(path: PathLike, root_tag: str) -> Element:
    # JavaBayes wrote its declaration in capitals, before XML was settled.
    content = re.sub(rb"\A<\?XML VERSION", b"<?xml version", read_bytes(path))
    declared = _ENCODING.match(content)
    encoding = declared[1].decode() if declared else "UTF-8"
    try:
        source = source_of(content.decode(encoding), os.fspath(path))
    except (UnicodeError, LookupError):
        raise fault(f"{path} is not {encoding} text", hint="save the file as UTF-8, and declare that") from None
    root = _TreeReader(source).read()
    if root.tag != root_tag:
        raise fault(f"expected <{root_tag}>, but found <{root.tag}>", root.span)
    return root


class _TreeReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._bytes = source.text.encode(errors="replace")
        self._bytes_passed = self._characters_passed = 0
        self._open = [Element("", {}, source, 0, [])]
        self._texts: list[str] = []
        self._parser = parser = expat.ParserCreate("UTF-8")
        parser.buffer_text = True
        # A default in the file's own DTD would be copied into every element, as an entity would.
        parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._texts.append
        # Spaces for a comment keep the numbers after it in their places.
        parser.CommentHandler = lambda comment: self._texts.append(" " * len(f"<!--{comment}-->"))
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def read(self) -> Element:
        try:
            self._parser.Parse(self._bytes, True)
        except expat.ExpatError as error:
            at = self._here()
            message = f"this is not valid XML: {expat.ErrorString(error.code)}"
            raise fault(message, Span(self._source, at, at + 1)) from None
        return self._open[0].children[0]

    def _here(self) -> int:
        """Expat counts bytes, and never goes back."""
        passed = self._bytes[self._bytes_passed : self._parser.CurrentByteIndex]
        self._bytes_passed += len(passed)
        self._characters_passed += len(passed.decode(errors="ignore"))
        return self._characters_passed

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.rpartition(":")[2].lower(), attributes, self._source, self._here(), [])
        if len(self._open) > MOST_NESTING:
            raise fault(f"elements nest more than {MOST_NESTING} deep here", element.span)
        self._open[-1].children.append(element)
        self._open.append(element)
        self._texts.clear()

    def _end(self, tag: str) -> None:
        element = self._open.pop()
        if not element.children:
            element.text = "".join(self._texts)

    def _refuse_entity(self, name: str, *details: object) -> None:
        raise fault(f"the XML entity '{name}' is not expanded", Span(self._source, self._here(), self._here() + 1))


def escaped(text: str) -> str:
    if not _TEXT.fullmatch(text):
        raise fault(f"XML cannot hold the control character in {text[:60]!r}")
    return text.translate(_ESCAPES)
