"""The inside of each node: its name, and its states with their bars.

In SVG, state 2 of variable 5 (counting from 0 in declared order) has groups with the ids `a_v5s2` for its name,
`a_v5s2bar` for its bar and `a_v5s2p` for its number. Graphviz adds the `a_`.
"""

import math
from collections.abc import Mapping

import numpy as np

from bnlang.views.diagram import markup
from bnlang.views.diagram.markup import INK, MUTED, Palette, block, cell, table, words
from bnlang.views.diagram.scene import Scene, gate, is_determined
from bnlang.views.histogram import Column, histogram
from bnlang.views.wording import finding, give_or_take, is_certain, mean_and_sd, percentage, risk

MOST_ROWS = 12
BAR_LENGTH = 64
_ROWS_WHEN_CUT = 8
_BAR_HEIGHT = 9
_HISTOGRAM_WIDTH, _HISTOGRAM_HEIGHT, _MOST_BINS = 160, 44, 40


def palette_of(scene: Scene, name: str) -> Palette:
    if name in scene.do:
        return markup.SET
    if name in scene.given:
        return markup.OBSERVED
    if is_determined(scene.network.nodes[name]):
        return markup.DETERMINED
    return markup.PLAIN if scene.answer is None else markup.UNKNOWN


def plain_card(scene: Scene, name: str, palette: Palette) -> str:
    rows = [cell(words(name, 11))]
    if (value := scene.value(name)) is not None:
        note = f"{'set to' if name in scene.do else '='} {finding(value)}"
        rows.append(cell(words(note, 10, palette.accent, bold=True)))
    return table(*rows)


def bars_card(scene: Scene, name: str, identifier: str, palette: Palette) -> str:
    if scene.network.variables[name].domain.is_real:
        value = scene.value(name)
        spelt = give_or_take(scene.moments[name]) if value is None else finding(value)
        return table(_header(scene, name, palette), cell(words(spelt, 11, wrap=50), colspan=3, cellpadding=3))
    chances = scene.chances(name)
    numbers = scene.network.variables[name].domain.numbers
    if len(chances) > MOST_ROWS and numbers is not None and not is_certain(chances):
        body = [cell(_histogram(histogram(chances, numbers, _MOST_BINS), palette), colspan=3)]
    else:
        body = _state_rows(chances, identifier, palette)
    notes = [] if name in scene.do else [gate(scene.network.nodes[name])]
    if name in scene.moments:
        notes.append(mean_and_sd(scene.moments[name]))
    footer = [cell(words(note, 9, MUTED, wrap=50), colspan=3, align="left", cellpadding=2) for note in notes if note]
    return table(_header(scene, name, palette), *body, *footer, cellpadding=1)


def decision_card(scene: Scene, name: str) -> str:
    """The actions' expected losses; of many, the least."""
    palette = markup.DECISION
    if scene.answer is None:
        return plain_card(scene, name, palette)
    advice = scene.answer.decisions[name]
    shown = {advice["best"], *sorted(advice["risks"], key=advice["risks"].get)[:MOST_ROWS]}
    rows = [cell(words("expected loss", 9, MUTED), colspan=3, align="right")]
    for action, loss in advice["risks"].items():
        if action in shown:
            is_best = action == advice["best"]
            texts = (markup.shortened(action, 30), "left"), ("best" * is_best, "center"), (risk(loss), "right")
            colour = palette.accent if is_best else INK
            rows.append("".join(cell(words(t, 10, colour, is_best), align=side, cellpadding=2) for t, side in texts))
    return table(_header(scene, name, palette), *rows, cellpadding=1)


def _header(scene: Scene, name: str, palette: Palette) -> str:
    cells = cell(words(name, 12, bold=True), align="left", balign="left")
    if tag := palette.tag:
        tag = tag if isinstance(scene.value(name), str | float | None) else f"partly {tag}"
        cells += cell(width=8) + cell(words(tag, 9, palette.accent), align="right")
    return cell(table(cells), colspan=3, cellpadding=2)


def _state_rows(chances: Mapping[str, float], identifier: str, palette: Palette) -> list[str]:
    """A row for each state or, if there are too many, for the likeliest and one for the rest."""
    states, values, certain = list(chances), list(chances.values()), is_certain(chances)
    shown = list(range(len(states)))
    if len(states) > MOST_ROWS:
        shown = sorted(i for i in sorted(shown, key=lambda i: -values[i])[:_ROWS_WHEN_CUT] if values[i] > 0)
    rows = [_row(states[i], values[i], certain, f"{identifier}s{i}", palette) for i in shown]
    if len(shown) < len(states):
        rest = math.fsum(np.delete(values, shown))
        others = f"({len(states) - len(shown):,} others)"
        rows.append(_row(others, rest, certain, f"{identifier}rest", palette._replace(bar=markup.UNKNOWN.border)))
    return rows


def _row(state: str, chance: float, certain: bool, identifier: str, palette: Palette) -> str:
    colour, title = INK if chance > 0 else markup.LINE, f"{state}: {chance:.6g}"
    # A bar is at least a point long, so that it exists to be moved; for a chance of 0 it is hidden in the track.
    length = max(1, round(chance * BAR_LENGTH))
    bar = block(length, _BAR_HEIGHT, palette.bar if chance > 0 else palette.track, title, id=f"{identifier}bar")
    if length < BAR_LENGTH:
        bar += block(BAR_LENGTH - length, _BAR_HEIGHT, palette.track)
    track = table(bar, fixedsize="true", width=BAR_LENGTH, height=_BAR_HEIGHT, align="right")
    name = words(markup.shortened(state, 30), 10, colour)
    number = words(percentage(chance, certain), 10, colour)
    return (
        cell(name, title, id=identifier, align="left", cellpadding=2, width=36)
        + cell(track, align="right", width=BAR_LENGTH + 6)
        + cell(number, title, id=f"{identifier}p", align="right", width=42)
    )


def _histogram(pools: list[Column], palette: Palette) -> str:
    width, columns = _HISTOGRAM_WIDTH // len(pools) - 1, ""
    for states, chance, height in pools:
        title = f"{states[0]}{f' to {states[-1]}' * (len(states) > 1)}: {chance:.6g}"
        tall = max(1, round(height * _HISTOGRAM_HEIGHT))
        column = block(width, tall, palette.bar if height * _HISTOGRAM_HEIGHT >= 0.5 else palette.track)
        columns += cell(table(column, fixedsize="true", width=width, height=tall, valign="bottom"), title)
    first, last = pools[0].states[0], pools[-1].states[-1]
    axis = cell(words(first, 9, MUTED), align="left") + cell(words(last, 9, MUTED), align="right")
    return table(cell(table(columns, cellspacing=1), colspan=2), axis)
