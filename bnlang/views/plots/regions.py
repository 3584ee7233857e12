"""Two real variables: the region of each best choice, and the ellipses of each class."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from bnlang.model.arrays import Floats
from bnlang.views.diagram.markup import MUTED
from bnlang.views.plots.mixture import Mixture
from bnlang.views.plots.picture import Picture, add_legend, colours, label, new_picture
from bnlang.views.plots.points import Points, point_colours

_STEPS = 300
_REACH = 3.2
_TINT = 0.13


def plot_regions(mixture: Mixture, points: Points | None) -> Picture:
    title = " and ".join(mixture.reals) + (f" by {mixture.by.name}" if mixture.by else "")
    shading = f"the best action of {mixture.decision.name}" if mixture.decision else "the likeliest class"
    notes = [f"Shading is {shading}." * bool(mixture.by), "Ellipses hold 50% and 95% of each normal."]
    picture = new_picture(7.6, 5, title, " ".join(filter(None, [*notes, points.note if points else ""])))
    axes, palette = picture.subplots(), colours(len(mixture.classes))
    seen = [mixture.means - _REACH * mixture.sds, mixture.means + _REACH * mixture.sds]
    extremes = np.vstack([*seen, *([points.values.T] if points else [])])
    pad = np.ptp(extremes, axis=0) * 0.02
    xs, ys = np.linspace(extremes.min(axis=0) - pad, extremes.max(axis=0) + pad, _STEPS).T
    if mixture.by:
        entries: list[tuple[Artist, str]] = [
            (Line2D([], [], color=colour), state) for state, colour in zip(mixture.classes, palette, strict=True)
        ]
        regions = _shade(axes, mixture, xs, ys)
        add_legend(axes, entries + regions * bool(mixture.decision), mixture.by.name)
    if points:
        size = 18 if len(points.classes) < 1000 else 6
        across, up = points.values
        axes.scatter(across, up, size, point_colours(points, palette, MUTED), edgecolors="white", linewidths=0.3)
    for component, state in np.argwhere(mixture.shares).tolist():
        _draw_ellipses(axes, mixture, component, palette[state])
    axes.set(xlabel=label(mixture.reals[0]), ylabel=label(mixture.reals[1]), xlim=xs[[0, -1]], ylim=ys[[0, -1]])
    return picture


def _shade(axes: Axes, mixture: Mixture, xs: Floats, ys: Floats) -> list[tuple[Artist, str]]:
    """Each region is the contour of its lead over the runner-up, which gives smooth edges."""
    leads = np.array([_leads(mixture, mixture.log_densities(xs, np.full_like(xs, y))) for y in ys]).swapaxes(0, 1)
    names = list(dict.fromkeys([*mixture.classes, *mixture.choices]))
    palette = dict(
        zip(names, [*colours(len(mixture.classes)), *colours(len(names))[len(mixture.classes) :]], strict=True)
    )
    for choice, lead in zip(mixture.choices, leads, strict=True):
        if lead.max() > 0:
            axes.contourf(xs, ys, lead, [0, lead.max()], colors=[palette[choice]], alpha=_TINT, zorder=0)
        if lead.min() < 0 < lead.max():
            axes.contour(xs, ys, lead, [0], colors=[MUTED], linewidths=0.7, zorder=0)
    return [(Patch(color=palette[name], alpha=2 * _TINT, linewidth=0), f"choose {name}") for name in mixture.choices]


def _leads(mixture: Mixture, logs: Floats) -> Floats:
    risks = mixture.mixed(mixture.costs, logs)
    is_best = np.arange(len(risks))[:, None] == mixture.best(logs)
    ordered = np.sort(risks, axis=0)
    runner_up = ordered[min(1, len(risks) - 1)]
    return np.asarray(np.where(is_best, runner_up - ordered[0] + 1e-30, ordered[0] - risks - 1e-30))


def _draw_ellipses(axes: Axes, mixture: Mixture, component: int, colour: str) -> None:
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = np.column_stack([np.cos(angles), np.cos(angles - np.arccos(mixture.correlations[component]))])
    for mass, width in ((0.5, 1.8), (0.95, 1.0)):
        outline = mixture.means[component] + np.sqrt(-2 * np.log1p(-mass)) * mixture.sds[component] * circle
        axes.plot(*outline.T, color=colour, linewidth=width)
