"""What all plots share: the look, and text that stays text."""

import io
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from bnlang.views.diagram.markup import FAINT, INK, LINE, MUTED, shortened
from bnlang.views.wording import one_line

BLUE, ORANGE = "#3b7dc4", "#e08a00"
TRACK = "#e8edf3"
BLUES = LinearSegmentedColormap.from_list("blues", ["#f5f8fc", "#7fb0e0", BLUE, "#12365e"])

_COLOURS = (BLUE, ORANGE, "#1f9e78", "#c2508f", "#7c4dcc", "#8c6239", "#4fb8d9", "#8a9a1b", "#d1493f", "#52606d")
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_LOOK = {
    "font.size": 9.5,
    "text.color": INK,
    "axes.edgecolor": LINE,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 7),
    "grid.color": TRACK,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",
    "svg.hashsalt": "bnlang",
    "pdf.fonttype": 42,
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MARGIN = 0.15
_HEADING_LINE = 0.23
_settings_lock = threading.RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Matplotlib's settings are global, so they are lent to one picture at a time and then put back."""
    fonts = [name for name in _FONTS if name in get_font_names()]
    with _settings_lock, matplotlib.style.context(["default", {**_LOOK, "font.family": fonts}]):
        yield


class Picture(Figure):
    """A Matplotlib figure that pyplot knows nothing of."""

    def rendered(self, kind: str) -> bytes:
        content = io.BytesIO()
        with house_style():
            self.savefig(content, format=kind, metadata=_UNDATED.get(kind))
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        return self.rendered("png")


def new_picture(width: float, height: float, title: str, *notes: str) -> Picture:
    """A heading, with this many inches below it for the axes."""
    lines = [line for note in notes for line in textwrap.wrap(one_line(note), int(width * 13))]
    whole = height + 2 * _MARGIN + _HEADING_LINE * (1 + len(lines))
    picture = Picture((width, whole), layout="constrained")
    rect = (_MARGIN / width, _MARGIN / 2 / whole, 1 - 2 * _MARGIN / width, height / whole)
    picture.set_layout_engine("constrained", rect=rect)
    left, top = _MARGIN / width, 1 - _MARGIN / whole
    picture.text(left, top, label(title, int(width * 9)), va="top", size=12, weight="bold")
    for number, line in enumerate(lines, 1):
        picture.text(left, top - (0.05 + number * _HEADING_LINE) / whole, label(line, 999), va="top", color=MUTED)
    return picture


def label(text: str, most: int = 40) -> str:
    """A user's text. Matplotlib would typeset what stands between two `$`."""
    return shortened(one_line(text), most).replace("$", r"\$")


def colours(count: int) -> list[str]:
    if count <= len(_COLOURS):
        return list(_COLOURS[:count])
    return [to_hex(matplotlib.colormaps["turbo"](0.05 + 0.9 * at / count)) for at in range(count)]


def add_legend(axes: Any, entries: Sequence[tuple[Artist, str]], title: str | None = None) -> None:
    """To the right of the axes, where it hides nothing."""
    handles, texts = [handle for handle, _ in entries], [label(text, 52) for _, text in entries]
    options = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "alignment": "left", "borderaxespad": 0}
    axes.legend(handles, texts, title=title and label(title, 28), ncols=1 + len(entries) // 14, **options)
