"""The report of `evaluate`, as plain aligned text."""

from bnlang.learning.scoring.evaluation import Evaluation
from bnlang.views.columns import aligned
from bnlang.views.wording import counted, decimal, one_line

_MOST_STATES_IN_A_MATRIX = 15
_MOST_MISTAKES = 20


def evaluation_text(found: Evaluation) -> str:
    how = f"by {found.folds}-fold cross-validation" if found.folds else "by the model as it stands"
    skipped = f" ({counted(found.unlabelled, 'row')} with a blank target left out)" if found.unlabelled else ""
    lines = [
        f"Target: {one_line(found.target)}",
        f"Rows: {found.rows:,}, scored {how}{skipped}",
        f"Accuracy: {decimal(found.accuracy, found.accuracy == 1)}",
        f"Log loss: {found.log_loss:.4g}",
        f"Calibration error: {found.calibration_error:.4f}",
    ]
    bins = [
        [
            f"{own['from']:.1f} to {own['to']:.1f}",
            f"{own['rows']:,}",
            f"{own['confidence']:.3f}",
            f"{own['accuracy']:.3f}",
        ]
        for own in found.calibration
    ]
    calibration = aligned([["P(predicted)", "rows", "mean", "accuracy"], *bins])
    return "\n".join([*lines, "", *aligned(_confusion(found)), "", *calibration])


def _confusion(found: Evaluation) -> list[list[str]]:
    """The matrix or, where that would be too wide to read, the commonest mistakes."""
    if len(found.confusion) <= _MOST_STATES_IN_A_MATRIX:
        rows = [[truth, *(f"{count:,}" for count in row.values())] for truth, row in found.confusion.items()]
        return [["true \\ predicted", *found.confusion], *rows]
    mistakes = [(n, t, guess) for t, row in found.confusion.items() for guess, n in row.items() if n and guess != t]
    commonest = sorted(mistakes, key=lambda mistake: -mistake[0])[:_MOST_MISTAKES]
    return [["true", "mistaken for", "rows"], *([truth, guess, f"{count:,}"] for count, truth, guess in commonest)]
