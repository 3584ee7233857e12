"""Rows of data, to draw on top of a model."""

from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.data.reading import DataLike, open_data
from bnlang.data.rows import MISSING
from bnlang.model.arrays import Floats, Ints
from bnlang.model.network import Network
from bnlang.views.plots.mixture import Mixture
from bnlang.views.wording import counted

MOST_POINTS = 5000


class Points(NamedTuple):
    """`values` is [variable, point]. A class is `MISSING` where the row has none. `rows` counts all that were read."""

    values: Floats
    classes: Ints
    rows: int

    @property
    def note(self) -> str:
        shown = len(self.classes)
        return f"Data: {f'{shown:,} of ' * (shown < self.rows)}{counted(self.rows, 'row')}."


def read_points(network: Network, mixture: Mixture, data: DataLike) -> Points:
    """The rows that have every plotted measurement, or a random sample of them that is the same each time."""
    wanted = [*mixture.reals, *([mixture.by.name] if mixture.by else [])]
    opened = open_data(data, network.variables.values()).with_variables(network.variables[name] for name in wanted)
    if lacking := [name for name in mixture.reals if name in opened.absent]:
        raise fault(f"the data has no column for {listing(lacking)}")
    generator, kept, count = np.random.default_rng(0), np.empty((len(mixture.reals) + 2, 0)), 0
    for rows in opened.chunks():
        classes = rows.states.get(wanted[-1], np.full(rows.count, MISSING))
        fresh = np.array([*(rows.measurements[name] for name in mixture.reals), classes, generator.random(rows.count)])
        kept = np.hstack([kept, fresh[:, ~np.isnan(fresh).any(axis=0)]])
        kept, count = kept[:, kept[-1].argsort()[:MOST_POINTS]], count + rows.count
    return Points(kept[:-2], kept[-2].astype(np.intp), count)


def point_colours(points: Points, palette: list[str], unlabelled: str) -> list[str]:
    return [unlabelled if at == MISSING else palette[at] for at in points.classes]
