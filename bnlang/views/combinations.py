"""Answers about several variables at once, as text: a joint posterior, or the most likely states."""

from bnlang.inference.answer import Answer
from bnlang.views.columns import aligned
from bnlang.views.table import heading
from bnlang.views.wording import decimal, from_log, with_error


def combinations_text(answer: Answer) -> str:
    lines = [f"{caption}: {value}" for caption, value in heading(answer)]
    if best := answer.most_likely:
        lines.append(f"Most likely, with probability {from_log(best['log_p'])}:")
        return "\n".join([*lines, "", *aligned(list(best["states"].items()))])
    rows = answer.joint or []
    certain = sum(row["p"] > 0 for row in rows) == 1
    cells = [
        [*row["states"].values(), with_error(row["p"], row["error"]) if "error" in row else decimal(row["p"], certain)]
        for row in rows
    ]
    return "\n".join([*lines, "", *aligned([[*rows[0]["states"], "probability"], *cells])])
