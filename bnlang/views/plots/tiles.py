"""An array under noisy-OR: each cause's weights as an image of the array."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from bnlang.base.errors import fault
from bnlang.model.arrays import Floats
from bnlang.model.distributions.noisy import NoisyOr
from bnlang.model.network import Network
from bnlang.model.variable import Variable
from bnlang.views.diagram.markup import FAINT, MUTED
from bnlang.views.plots.picture import BLUES, Picture, label, new_picture
from bnlang.views.wording import cause_states, counted

MOST_TILES = 400
_GAP, _CAPTION = 0.14, 0.26


def weights_by_cause(network: Network, elements: Sequence[Variable]) -> list[tuple[str, Floats]]:
    """Each cause's weight on each element, and last the leaks. A cause that an element does not name has weight 0."""
    weights: dict[tuple[str, tuple[int, ...]], Floats] = defaultdict(lambda: np.zeros(len(elements)))
    leaks = np.zeros(len(elements))
    for at, element in enumerate(elements):
        node = network.nodes[element.name]
        if not isinstance(gate := node.distribution, NoisyOr):
            raise fault(f"{element.name} is not a noisy_or, as other elements of its array are", node.span)
        if not gate.is_learned:
            raise fault(f"the weights of {element.name} are not learned yet", node.span, "run bnlang learn first")
        for (parent, states), weight in zip(gate.causes, gate.weights[:-1], strict=True):
            own = weights[node.parents[parent], states]
            own[at] += weight * (1 - own[at])  # A cause that is written twice acts twice.
        leaks[at] = gate.weights[-1]
    rank = {name: at for at, name in enumerate(network.variables)}
    ordered = sorted(weights, key=lambda cause: (rank[cause[0]], cause[1]))
    return [*((_spelt(network.variables[name], on), weights[name, on]) for name, on in ordered), ("leak", leaks)]


def _spelt(parent: Variable, states: tuple[int, ...]) -> str:
    when = " or ".join(cause_states(parent, states))
    return f"{parent.name} = {when}" if when else parent.name


def plot_tiles(network: Network, name: str, columns: int | None) -> Picture:
    elements = network.variables_named(name)
    *causes, leak = weights_by_cause(network, elements)
    tiles = [*causes[:MOST_TILES], leak]
    height, width = _shape(elements, columns)
    tile_width = min(6.0, max(0.95, 0.16 * width if height == 1 else math.sqrt(width / height)))
    tile_height = min(4.0, max(0.12, tile_width * height / width))
    across = max(1, min(len(tiles), int(max(7.0, 1.3 * math.sqrt(len(tiles))) / (tile_width + _GAP))))
    down = math.ceil(len(tiles) / across)
    size = across * (tile_width + _GAP), down * (tile_height + _CAPTION + _GAP / 2)
    shown = counted(len(causes), "cause") + f", of which the first {MOST_TILES} are shown" * (len(causes) > MOST_TILES)
    note = f"{shown}. A cell is the chance that the cause, acting alone, turns that element on."
    picture = new_picture(max(size[0] + 1.2, 5), max(size[1], 1.3) + 0.1, f"Noisy-OR weights of {name}", note)
    axes = picture.subplots()
    for number, (cause, weights) in enumerate(tiles):
        left, top = number % across * (tile_width + _GAP), number // across * size[1] / down + _CAPTION
        cells = np.append(weights, [np.nan] * (height * width - len(weights))).reshape(height, width)
        _draw_tile(axes, label(cause, int(tile_width * 16)), cells, (left, left + tile_width, top + tile_height, top))
    axes.set(xlim=(-0.02, size[0]), ylim=(size[1], 0), aspect="equal", anchor="NW")
    axes.set_axis_off()
    scale = ScalarMappable(Normalize(0, 1), BLUES)
    bar = picture.colorbar(scale, ax=axes, label="Weight", shrink=min(1, 2.4 / size[1]), aspect=14, pad=0.02)
    bar.ax.spines[:].set_visible(False)
    return picture


def _shape(elements: Sequence[Variable], columns: int | None) -> tuple[int, int]:
    """An array with two indices has its own shape. One with a square number of elements, from 9 up, is a square."""
    count = len(elements)
    indices = elements[-1].name.rpartition("[")[2].removesuffix("]").split(",")
    if columns is None and len(indices) == 2 and indices[1].isdecimal():
        columns = int(indices[1])
    side = math.isqrt(count)
    columns = min(count, columns or (side if side * side == count >= 9 else 50))
    return math.ceil(count / columns), columns


def _draw_tile(axes: Axes, caption: str, cells: Floats, extent: tuple[float, float, float, float]) -> None:
    left, right, bottom, top = extent
    axes.imshow(cells, BLUES, vmin=0, vmax=1, extent=extent, interpolation="none")
    axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, edgecolor=FAINT, linewidth=0.8))
    axes.text(left, top - 0.05, caption, size=8, color=MUTED, va="bottom")
