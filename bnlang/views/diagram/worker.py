"""The program that `render` starts: DOT on standard input, a picture of the kind named on standard output."""

import html
import math
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

_BEST_DPI = 144
_MOST_PIXELS = 40_000_000
_LONGEST_SIDE_IN_PIXELS = 30_000  # Cairo stops at 32,767.
_LARGEST_PDF_IN_INCHES = "199,199"  # PDF readers stop at 200.


def offer_font(folder: str) -> None:
    """Add our font to the machine's, which may have none, and would then draw every letter as a box."""
    settings = Path(folder, "fonts.conf")
    usual = os.environ.get("FONTCONFIG_FILE", "/etc/fonts/fonts.conf")
    package = find_spec("ttf_opensans")  # Importing it would import Pillow.
    assert package is not None and package.origin is not None
    settings.write_text(
        f"""<fontconfig>
            <dir>{html.escape(os.path.dirname(package.origin))}</dir>
            <cachedir prefix="xdg">fontconfig</cachedir>
            <include ignore_missing="yes">{html.escape(usual)}</include>
        </fontconfig>""",
        encoding="utf-8",
    )
    os.environ["FONTCONFIG_FILE"] = str(settings)


def picture(dot: str, kind: str) -> bytes:
    import pygraphviz

    graph = pygraphviz.AGraph().from_string(dot)
    if kind == "pdf":
        graph.graph_attr["size"] = _LARGEST_PDF_IN_INCHES
    if kind != "png":
        return bytes(graph.draw(format=kind, prog="dot"))
    graph.layout("dot")
    left, bottom, right, top = (float(points) / 72 for points in graph.graph_attr["bb"].split(","))
    width, height = right - left + 1, top - bottom + 1
    dpi = min(_BEST_DPI, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE_IN_PIXELS / max(width, height))
    graph.graph_attr.update(dpi=str(dpi), layout="nop2")
    return bytes(graph.draw(format=kind))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        offer_font(scratch)
        sys.stdout.buffer.write(picture(sys.stdin.buffer.read().decode(), sys.argv[1]))
