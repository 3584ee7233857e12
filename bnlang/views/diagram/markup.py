"""Graphviz's HTML-like labels, the palette, and the escaping that keeps a user's text as text."""

import html
import textwrap
from typing import NamedTuple

from bnlang.views.wording import one_line

FONT = "Open Sans,Helvetica,Arial,sans-serif"
INK = "#1f2933"
MUTED = "#616e7c"
LINE = "#7b8794"
FAINT = "#c3cbd4"
_LONGEST_TOOLTIP = 1000


class Palette(NamedTuple):
    fill: str
    border: str
    bar: str
    track: str
    accent: str
    tag: str = ""


UNKNOWN = Palette(fill="#ffffff", border="#9aa5b1", bar="#3b7dc4", track="#e8edf3", accent=MUTED)
PLAIN = UNKNOWN._replace(fill="#e9f2fc", border="#3b7dc4")
DETERMINED = Palette(fill="#eef1f5", border="#52606d", bar="#3b7dc4", track="#d5dce5", accent=MUTED, tag="determined")
OBSERVED = Palette(fill="#fff6e0", border="#d98a00", bar="#e8990c", track="#f6e5bd", accent="#8f5a00", tag="observed")
DECISION = Palette("#eefaf1", border="#2f8f55", bar="#2f8f55", track="#d3ecdb", accent="#1d6b3c", tag="decision")
SET = Palette(fill="#f5efff", border="#7c4dcc", bar="#8759d6", track="#e3d7f7", accent="#6236ad", tag="set")


def escaped(text: str) -> str:
    """For use inside a label. Graphviz would read `\\N` as the node's name, and trips on a bare `]`."""
    return html.escape(one_line(text)).replace("\\", "\\\\").replace("]", "&#93;")


def tooltip(text: str) -> str:
    """For the `tooltip` of a node, edge or graph, where Graphviz undoes backslashes twice."""
    return escaped(shortened(text, _LONGEST_TOOLTIP)).replace("\\", "\\\\")


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long names tend to differ at one end or the other."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - most // 2 - 1) :]}"


def words(text: str, size: float, colour: str = INK, bold: bool = False, wrap: int = 30) -> str:
    lines = textwrap.wrap(shortened(text, 4 * wrap), wrap) if len(text) > wrap else [text]
    shown = "<br/>".join(map(escaped, lines)) or " "  # An empty element is a syntax error.
    return f'<font point-size="{size}" color="{colour}">{f"<b>{shown}</b>" if bold else shown}</font>'


def cell(content: str = "", title: str = "", **attributes: object) -> str:
    """A cell keeps its `id` in SVG only if it has a `title`, which is its tooltip."""
    if title:
        attributes["title"] = escaped(shortened(title, _LONGEST_TOOLTIP))
    return f"<td{_spelt(attributes)}>{content}</td>"


def block(width: int, height: int, colour: str, title: str = "", **attributes: object) -> str:
    return cell("", title, fixedsize="true", width=width, height=height, bgcolor=colour, **attributes)


def table(*rows: str, **attributes: object) -> str:
    """Each row is a run of cells."""
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table{_spelt({'border': 0, 'cellspacing': 0, 'cellpadding': 0} | attributes)}>{body}</table>"


def _spelt(attributes: dict[str, object]) -> str:
    return "".join(f' {name}="{value}"' for name, value in attributes.items())
