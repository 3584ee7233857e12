"""The pictures of `learn`, `evaluate` and `explain`."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bnlang.inference.questions.explain import Explanation
from bnlang.learning.report import Report
from bnlang.learning.scoring.evaluation import Evaluation
from bnlang.views.diagram.markup import FAINT, INK, MUTED
from bnlang.views.explanation import distinct_numbers, number_name
from bnlang.views.plots.picture import BLUE, BLUES, ORANGE, Picture, label, new_picture
from bnlang.views.wording import counted, decimal

_MOST_BARS = 12
_MOST_LABELLED_STATES = 40
_MOST_COUNTED_STATES = 12
_CHANGE = 0.1


def plot_trace(report: Report) -> Picture:
    """Counting has no trace, so it is one point: its log-likelihood."""
    trace = np.array(report.trace or [report.log_likelihood], float)
    ending = f"{'Converged' if report.converged else 'Stopped'} after {counted(report.iterations, 'iteration')}."
    note = "Complete data is counted in one step." if report.method == "counting" else ending
    if report.log_likelihood is None:
        note += " The E-step was sampled, so the objective is not known."
    else:
        note += f" Log-likelihood {report.log_likelihood:,.2f} on {counted(report.rows, 'row')}."
    picture = new_picture(6.4, 3.2, "Learning trace", note)
    axes = picture.subplots()
    axes.plot(trace, color=BLUE, linewidth=1.8, marker="o" if len(trace) <= 40 else "", markersize=4)
    axes.set(xlabel="Iteration", ylabel="EM's objective" if report.trace else "Log-likelihood")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(axis="y")
    axes.set_visible(not np.isnan(trace).all())
    return picture


def plot_evaluation(evaluation: Evaluation) -> Picture:
    folds = f" in {evaluation.folds} folds" if evaluation.folds else ""
    scores = f"Accuracy {evaluation.accuracy:.4f}, log loss {evaluation.log_loss:.4f}"
    note = (
        f"{scores}, calibration error {evaluation.calibration_error:.4f}, on {counted(evaluation.rows, 'row')}{folds}."
    )
    side = min(7.0, max(4.2, 0.2 * len(evaluation.confusion)))
    picture = new_picture(2 * side + 0.6, side, f"Predicting {evaluation.target}", note)
    left, right = picture.subplots(1, 2, gridspec_kw={"wspace": 0.08})
    _draw_calibration(left, evaluation.calibration)
    _draw_confusion(right, evaluation.confusion)
    return picture


def _draw_calibration(axes: Axes, groups: list[dict[str, float]]) -> None:
    sure, right, rows = (np.array([group[key] for group in groups]) for key in ("confidence", "accuracy", "rows"))
    axes.plot([0, 1], [0, 1], color=FAINT, linestyle=(0, (4, 3)), linewidth=1)
    axes.vlines(sure, sure, right, color=FAINT, linewidth=1)
    axes.scatter(sure, right, 30 + 110 * rows / rows.max(), BLUE, edgecolors="white", zorder=3, clip_on=False)
    for x, y, count in zip(sure, right, rows, strict=True):
        axes.annotate(
            f"{count:,}",
            (x, y),
            (0, 7 if y >= x - 0.02 else -14),
            textcoords="offset points",
            ha="center",
            size=8,
            color=MUTED,
        )
    axes.set(title="Calibration, with the rows in each group", xlim=(0, 1.04), ylim=(0, 1.1))
    axes.set(xlabel="Probability of the predicted state", ylabel="Share predicted rightly")


def _draw_confusion(axes: Axes, confusion: dict[str, dict[str, int]]) -> None:
    counts = np.array([list(row.values()) for row in confusion.values()])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, BLUES, vmin=0, vmax=1, aspect="auto")
    names = [label(state, 18) for state in confusion] * (len(counts) <= _MOST_LABELLED_STATES)
    is_crowded = len(names) * max(map(len, names), default=0) > 36
    axes.set_xticks(range(len(names)), names, rotation=90 * is_crowded)
    axes.set_yticks(range(len(names)), names)
    for row, column in np.ndindex(counts.shape) if len(counts) <= _MOST_COUNTED_STATES else ():
        colour = "white" if shares[row, column] > 0.55 else INK
        axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour)
    axes.set(title="Confusion, shaded by share of the row", xlabel="Predicted", ylabel="True")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def swings(explanation: Explanation) -> list[tuple[str, float, float]]:
    """By its derivative, how the answer moves as each number falls, and rises, by a tenth of its way to 0 or 1."""
    moves = [
        (entry, entry["derivative"] * _CHANGE * min(entry["value"], 1 - entry["value"]))
        for entry in distinct_numbers(explanation)
    ]
    moves.sort(key=lambda pair: -abs(pair[1]))
    return [(number_name(entry), -move, move) for entry, move in itertools.islice(moves, _MOST_BARS) if move]


def plot_tornado(explanation: Explanation) -> Picture:
    bars, chance = swings(explanation), explanation.probability
    title = f"What moves P({explanation.target} = {explanation.state}) from {decimal(chance, False)}"
    note = "First-order effect of moving each number by 10% of its distance from 0 or 1, whichever is nearer."
    note = note if bars else "The answer rests on no written number between 0 and 1."
    picture = new_picture(9, 1.1 + 0.3 * len(bars), title, note)
    axes = picture.subplots()
    for row, (_, down, up) in enumerate(bars):
        axes.barh([row, row], [down, up], 0.62, color=[ORANGE, BLUE])
    axes.set_yticks(range(len(bars)), [label(name, 64) for name, _, _ in bars])
    axes.axvline(0, color=INK, linewidth=0.9)
    axes.set(xlabel="Change in the probability", ylim=(max(len(bars), 1) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(5, symmetric=True))
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    axes.grid(axis="x")
    keys = [Patch(color=ORANGE, label="number lowered"), Patch(color=BLUE, label="number raised")]
    axes.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
    return picture


PICTURE_OF: dict[type, Callable[[Any], Picture]] = {
    Report: plot_trace,
    Evaluation: plot_evaluation,
    Explanation: plot_tornado,
}
