"""`plot` and `plot_report`: they choose the picture, and save it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from bnlang.base.errors import fault
from bnlang.base.extras import require_extra
from bnlang.base.files import PathLike, format_named, write_bytes
from bnlang.base.options import require_whole_numbers
from bnlang.model.arguments import names_in, require_network
from bnlang.model.distributions.noisy import NoisyOr
from bnlang.model.network import Network

if TYPE_CHECKING:
    from bnlang.data.sources import DataLike
    from bnlang.inference.questions.explain import Explanation
    from bnlang.learning.report import Learned, Report
    from bnlang.learning.scoring.evaluation import Evaluation
    from bnlang.views.plots.picture import Picture

_FORMATS = ("svg", "png", "pdf")
_KINDS = "plot takes one or two real variables, variables with a prior or learned `worth`, or an array under noisy_or"


def plot(
    network: Network,
    variables: str | Iterable[str],
    path: PathLike | None = None,
    data: DataLike | None = None,
    level: float = 0.95,
    columns: int | None = None,
) -> Picture:
    """A Matplotlib figure of what is named, saved as SVG, PNG or PDF if there is a `path`.

    `data` is drawn over real variables, `level` is that of credible intervals, and `columns` is the width of a tile.
    """
    require_network(network)
    names = list(dict.fromkeys(names_in(variables)))
    if not names:
        raise fault("plot takes a network and the names of its variables", hint=_KINDS)
    require_whole_numbers(columns=(columns, 1))
    return _made(lambda: _model_picture(network, names, data, level, columns), path)


def plot_report(result: Learned | Report | Evaluation | Explanation, path: PathLike | None = None) -> Picture:
    """The trace of what `learn` returned, the calibration and confusion of `evaluate`, or a tornado for `explain`."""
    return _made(lambda: _report_picture(result), path)


def check_plottable(path: PathLike | None) -> None:
    """Refuse a plot that could not be made, before any work is spent on it."""
    require_extra("plot", "matplotlib", "plotting")
    if path is not None:
        format_named(path, _FORMATS, "picture")


def _made(make: Callable[[], Picture], path: PathLike | None) -> Picture:
    check_plottable(path)
    from bnlang.views.plots.picture import house_style

    with house_style():
        picture = make()
    if path is not None:
        write_bytes(path, picture.rendered(format_named(path, _FORMATS, "picture")))
    return picture


def _model_picture(
    network: Network, names: Sequence[str], data: DataLike | None, level: float, columns: int | None
) -> Picture:
    from bnlang.views.plots import densities, mixture, points, priors, regions, tiles

    decisions = [name for name in names if name in network.decisions]
    named = [variable for name in names if name not in decisions for variable in network.variables_named(name)]
    if any(variable.domain.is_real for variable in named):
        mixed = mixture.mixture_of(network, [*(variable.name for variable in named), *decisions])
        rows = None if data is None else points.read_points(network, mixed, data)
        return (densities.plot_densities if len(mixed.reals) == 1 else regions.plot_regions)(mixed, rows)
    if data is not None or decisions:
        raise fault(f"{'a decision' if decisions else 'data'} is plotted only with real variables, and none is named")
    is_array = len(names) == 1 and names[0] not in network.variables
    if is_array and any(isinstance(network.nodes[variable.name].distribution, NoisyOr) for variable in named):
        return tiles.plot_tiles(network, names[0], columns)
    return priors.plot_priors(network, names, level)


def _report_picture(result: object) -> Picture:
    from bnlang.views.plots.reports import PICTURE_OF

    report = getattr(result, "report", result)
    if type(report) not in PICTURE_OF:
        raise fault("plot_report takes what learn, evaluate or explain returned")
    return PICTURE_OF[type(report)](report)
