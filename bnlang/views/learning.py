"""What learning did, and credible intervals, as plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bnlang.base.errors import listing
from bnlang.views.columns import aligned
from bnlang.views.wording import counted, decimal, one_line

if TYPE_CHECKING:
    from bnlang.learning.intervals import Interval
    from bnlang.learning.report import Report

_MOST_UNREACHED_SHOWN = 8


def report_text(report: Report) -> str:
    lines = {"Rows": f"{report.rows:,}", "Method": _method(report), "Parameters": f"{report.parameters:,}"}
    scores = report.log_likelihood, report.bic, report.log_marginal_likelihood
    captions = "Log-likelihood", "BIC", "Log marginal likelihood"
    lines |= {caption: f"{score:,.4f}" for caption, score in zip(captions, scores, strict=True) if score is not None}
    if report.log_likelihood is None:
        lines["Log-likelihood"] = "not known, since the E-step was sampled"
    lines |= {
        "Hidden": listing(report.hidden),
        "Searched for": listing(report.searched),
        "Left fixed": listing(report.fixed),
    }
    shown = [f"{caption}: {one_line(value)}" for caption, value in lines.items() if value]
    if report.unreached:
        some = report.unreached[:_MOST_UNREACHED_SHOWN]
        shown += [
            f"No data reached {counted(report.unreached_count, 'table row')}:",
            *(f"  {one_line(r)}" for r in some),
        ]
        shown += [f"  ...and {report.unreached_count - len(some):,} more"] * (report.unreached_count > len(some))
    return "\n".join(shown)


def _method(report: Report) -> str:
    if report.method != "em":
        return report.method
    ending = f"{'converged' if report.converged else 'stopped'} after {counted(report.iterations, 'iteration')}"
    if report.e_step == "gibbs":
        ending = f"by Gibbs sampling, {ending} with the last {report.averaged:,} averaged"
    return f"EM, {ending}" + f", best of {report.restarts} starts with seed {report.seed}" * (report.restarts > 1)


def intervals_text(intervals: Sequence[Interval], level: float) -> str:
    table = [("Probability", "Mean", f"{100 * level:g}% interval", "Worth")]
    for variable, when, state, *chances, worth in intervals:
        mean, low, high = (decimal(chance, chances[1] == 1) for chance in chances)
        event = one_line(f"{variable} = {state}" + f" when {when}" * bool(when))
        table.append((event, mean, f"{low} to {high}", f"{round(worth, 2):,.12g}"))
    return "\n".join(aligned(table))
