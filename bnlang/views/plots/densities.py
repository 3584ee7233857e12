"""One real variable: each class's density, the posteriors, the boundaries and the errors."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from bnlang.base.errors import listing
from bnlang.model.arrays import Floats
from bnlang.views.diagram.markup import INK, MUTED
from bnlang.views.plots.boundaries import Boundaries, boundaries_of
from bnlang.views.plots.mixture import Mixture
from bnlang.views.plots.picture import Picture, add_legend, colours, label, new_picture
from bnlang.views.plots.points import Points, point_colours
from bnlang.views.wording import decimal

_REACH = 3.6


def plot_densities(mixture: Mixture, points: Points | None) -> Picture:
    name, found = mixture.reals[0], boundaries_of(mixture) if mixture.by else None
    places = _places(mixture, points, found.points if found else [])
    notes = [*([_summary(found, places)] if found else []), *([points.note] if points else [])]
    picture = new_picture(7.6, 4.6 if found else 3, f"{name} by {found.by}" if found else name, " ".join(notes))
    panels = picture.subplots(2, sharex=True, height_ratios=[2, 1]) if found else [picture.subplots()]
    palette, logs = colours(len(mixture.classes)), mixture.log_densities(places)
    curves = mixture.shares.T @ np.exp(logs)
    entries: list[tuple[Artist, str]] = []
    for state, curve, colour in zip(mixture.classes, curves, palette, strict=True):
        entries.append((panels[0].plot(places, curve, color=colour, linewidth=1.8)[0], state))
    panels[0].set(ylabel="Density \u00d7 prior" if found else "Density", ylim=(0, curves.max() * 1.14))
    panels[-1].set(xlabel=label(name), xlim=(places[0], places[-1]))
    if points:
        marks, along = point_colours(points, palette, MUTED), panels[0].get_xaxis_transform()
        panels[0].vlines(points.values[0], 0, 0.04, marks, alpha=0.6, linewidth=0.9, transform=along)
    if found:
        for posterior, colour in zip(mixture.mixed(mixture.shares, logs), palette, strict=True):
            panels[1].plot(places, posterior, color=colour, linewidth=1.8)
        panels[1].set(ylabel="Posterior", ylim=(-0.04, 1.04), yticks=[0, 0.5, 1])
        _mark_choices(list(panels), found, places)
        if found.error is not None:
            _shade_errors(panels[0], found, places, dict(zip(mixture.classes, curves, strict=True)))
            entries.append((Patch(color=MUTED, alpha=0.3, linewidth=0), "misclassified"))
        add_legend(panels[0], entries, found.by)
    return picture


def _places(mixture: Mixture, points: Points | None, cuts: list[float]) -> Floats:
    """Even steps across the picture, with more at each normal so that a narrow one keeps its peak."""
    near = (mixture.means + mixture.sds * np.linspace(-_REACH, _REACH, 81)).ravel()
    seen = np.append(near, points.values[0] if points else [])
    pad = np.ptp(seen) * 0.02
    low, high = seen.min() - pad, seen.max() + pad
    return np.unique([*np.linspace(low, high, 500), *near, *(cut for cut in cuts if low < cut < high)])


def _summary(found: Boundaries, places: Floats) -> str:
    digits = 5 + int(np.log10(max(1, np.abs(places).max() / np.ptp(places) / 2)))
    cuts = [f"{cut:.{digits}g}" for cut in found.points if places[0] < cut < places[-1]]
    where = f"Boundar{'y' if len(cuts) == 1 else 'ies'} at {listing(cuts, 6)}" if cuts else "No boundary here"
    if beyond := len(found.points) - len(cuts):
        where += f" ({beyond} more beyond the plot)"
    least = f"Bayes error {decimal(found.bayes_error, False)}."
    if found.decision is None:
        return f"{least} {where}."
    error = "" if found.error is None else f", error {decimal(found.error, False)}"
    return f"{least} {where} by the loss of {found.decision}: expected loss {found.expected_loss:.4g}{error}."


def _mark_choices(panels: list[Axes], found: Boundaries, places: Floats) -> None:
    edges = np.clip([-np.inf, *found.points, np.inf], places[0], places[-1])
    for cut in found.points:
        for axes in panels if places[0] < cut < places[-1] else ():
            axes.axvline(cut, color=INK, linewidth=0.9, linestyle=(0, (4, 3)))
    for left, right, choice in zip(edges, edges[1:], found.choices, strict=False):
        room = int(70 * (right - left) / np.ptp(places))
        if room >= min(len(choice), 6):
            text = label(f"choose {choice}" if room > len(choice) + 8 else choice, room)
            at = panels[0].get_xaxis_transform()
            panels[0].text((left + right) / 2, 0.99, text, transform=at, ha="center", va="top", color=MUTED)


def _shade_errors(axes: Axes, found: Boundaries, places: Floats, curves: dict[str, Floats]) -> None:
    edges = [-np.inf, *found.points, np.inf]
    for left, right, choice in zip(edges, edges[1:], found.choices, strict=False):
        inside = (left <= places) & (places <= right)
        for (state, curve), colour in zip(curves.items(), colours(len(curves)), strict=True):
            if state != choice:
                axes.fill_between(places[inside], curve[inside], color=colour, alpha=0.3, linewidth=0)
