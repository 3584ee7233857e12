"""Probabilities that have a prior or posterior: their Beta densities and credible intervals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.special import betaincinv, xlog1py, xlogy

from bnlang.learning.intervals import Interval, intervals
from bnlang.model.network import Network
from bnlang.views.diagram.markup import shortened
from bnlang.views.plots.picture import Picture, add_legend, colours, label, new_picture

MOST_ROWS = 16
_MOST_STATES = 10


def plot_priors(network: Network, names: Sequence[str], level: float) -> Picture:
    rows: dict[str, list[Interval]] = defaultdict(list)
    for found in intervals(network, names, level):
        rows[f"{found.variable} when {found.when}" if found.when else found.variable].append(found)
    shown = {title: row[:_MOST_STATES] for title, row in list(rows.items())[:MOST_ROWS]}
    notes = [f"Beta densities, each scaled to its peak. Shading is the {100 * level:g}% credible interval."]
    if (count := sum(map(len, shown.values()))) < (total := sum(map(len, rows.values()))):
        notes.append(f"The first {count} of {total:,} probabilities are shown.")
    heights = [max(1.25, 0.55 + 0.22 * len(row)) for row in shown.values()]
    picture = new_picture(7.6, max(2.6, sum(heights) + 0.5), f"Probabilities of {', '.join(names)}", *notes)
    panels = picture.subplots(len(shown), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, row) in zip(panels, shown.items(), strict=True):
        lines = [_draw_density(axes, found, colour) for found, colour in zip(row, colours(len(row)), strict=True)]
        texts = [f"{shortened(own.state, 16)}: {own.mean:.3g} ({own.low:.3g} to {own.high:.3g})" for own in row]
        add_legend(axes, list(zip(lines, texts, strict=True)))
        axes.set(title=f"{label(title, 56)}, worth {row[0].worth:,.9g}", ylim=(0, 1.1), yticks=[])
        axes.spines["left"].set_visible(False)
    left = min(own.low - (own.high - own.low) for row in shown.values() for own in row)
    right = max(own.high + (own.high - own.low) for row in shown.values() for own in row)
    panels[-1].set(xlabel="Probability", xlim=(max(left, 0), min(right, 1)) if 0 < right - left < 0.4 else (0, 1))
    return picture


def _draw_density(axes: Axes, found: Interval, colour: str) -> Line2D:
    mean = axes.plot([found.mean], [0], "o", color=colour, markersize=4, clip_on=False, zorder=3)[0]
    if found.low == found.high:
        return mean
    a, b = found.mean * found.worth, (1 - found.mean) * found.worth
    body = np.linspace(betaincinv(a, b, 1e-4), betaincinv(a, b, 1 - 1e-4), 300)
    places = np.unique([*np.linspace(0, 1, 200), *body, found.low, found.high])
    places = places[(places > 0) & (places < 1)]
    logs = xlogy(a - 1, places) + xlog1py(b - 1, -places)
    # A density that is infinite at an end has no peak, so it is scaled near that end and runs off the top.
    margin = (body[-1] - body[0]) / 100
    peak = np.interp(np.linspace(body[0] + margin, body[-1] - margin, 300), places, logs).max()
    heights, inside = np.exp(np.minimum(logs - peak, 1)), (found.low <= places) & (places <= found.high)
    axes.fill_between(places[inside], heights[inside], color=colour, alpha=0.22, linewidth=0)
    return axes.plot(places, heights, color=colour, linewidth=1.8)[0]
