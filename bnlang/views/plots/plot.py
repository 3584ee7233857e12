"""`plot`: chooses the picture by what is named, and saves it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bnlang.base.errors import fault
from bnlang.base.extras import require_extra
from bnlang.base.files import PathLike, plain_suffix
from bnlang.model.network import Network

if TYPE_CHECKING:
    from bnlang.views.plots.picture import Picture

FORMATS = ("svg", "png", "pdf")


def plot(
    network: Network, variables: str | Iterable[str], path: PathLike | None = None, columns: int | None = None
) -> Picture:
    """A Matplotlib figure, saved as SVG, PNG or PDF if there is a `path`."""
    check_plottable(path)
    from bnlang.views.plots.picture import house_style
    from bnlang.views.plots.tiles import plot_tiles

    names = [variables] if isinstance(variables, str) else list(variables)
    with house_style():
        picture = plot_tiles(network, names[0], columns)
    if path is not None:
        picture.save(path, plain_suffix(path)[1:])
    return picture


def check_plottable(path: PathLike | None) -> None:
    """Refuse a plot that could not be made, before any work is spent on it."""
    require_extra("plot", "matplotlib", "plotting")
    if path is not None and plain_suffix(path)[1:] not in FORMATS:
        raise fault(f"cannot tell what kind of picture {path} is", hint="end its name in .svg, .png or .pdf")
