"""An answer as plain aligned text."""

from collections.abc import Mapping

from bnlang.inference.answer import Answer
from bnlang.views.columns import aligned, column_width, padded
from bnlang.views.wording import (
    assignments,
    decimal,
    evidence_caption,
    from_log,
    give_or_take,
    is_certain,
    mean_and_sd,
    one_line,
    risk,
    sampling_note,
    with_error,
)


def heading(answer: Answer) -> list[tuple[str, str]]:
    """What was assumed and what ran, as captions and their values."""
    lines = []
    if answer.do:
        lines.append(("Do", assignments(answer.do)))
    if answer.given:
        lines.append(("Given", assignments(answer.given)))
        if answer.log_evidence is not None:
            lines.append((evidence_caption(answer.given), from_log(answer.log_evidence)))
    lines.append(("Method", answer.method))
    if run := answer.diagnostics:
        checks = f"R-hat {run.r_hat:.4f}, {run.effective_samples:,.0f} effective samples of {run.samples:,}"
        lines.append(("Converged", f"{checks}, {run.chains} chains, seed {run.seed}"))
    return lines


def rows_by_variable(answer: Answer) -> dict[str, list[tuple[str, str]]]:
    """Each state and its chance, ready to show."""
    errors = answer.errors or {}
    return {name: _rows(chances, errors.get(name, {})) for name, chances in answer.items()}


def _rows(chances: Mapping[str, float], errors: Mapping[str, float]) -> list[tuple[str, str]]:
    certain = is_certain(chances)
    return [
        (one_line(state), with_error(chance, errors[state]) if errors.get(state) else decimal(chance, certain))
        for state, chance in chances.items()
    ]


def spelt_moments(answer: Answer) -> tuple[dict[str, str], dict[str, str]]:
    """Those of the variables whose states are numbers, and those of the real ones."""
    errors, numeric, real = answer.mean_errors or {}, {}, {}
    for name, moments in answer.moments.items():
        if answer.network.variables[name].domain.is_real:
            real[name] = give_or_take(moments) + sampling_note(errors.get(name))
        else:
            numeric[name] = mean_and_sd(moments) + sampling_note(errors.get(name))
    return numeric, real


def rows_by_decision(answer: Answer) -> dict[str, list[tuple[str, str, str]]]:
    """Each action, its expected loss, and a mark for the best."""
    errors = answer.risk_errors or {}
    return {
        name: [
            (action, risk(loss) + sampling_note(errors.get(name, {}).get(action)), "best" * (action == advice["best"]))
            for action, loss in advice["risks"].items()
        ]
        for name, advice in answer.decisions.items()
    }


def plain_table(answer: Answer) -> str:
    """Every row names its variable, so that the lines can be searched and sorted."""
    rows_of = rows_by_variable(answer)
    name_width = column_width(map(one_line, rows_of))
    states = {state for shown in rows_of.values() for state, _ in shown}
    state_width = column_width(states)
    cell_of = {state: padded(state, state_width) for state in states}
    lines = [f"{caption}: {value}" for caption, value in heading(answer)]
    moments, reals = spelt_moments(answer)
    for name, shown in rows_of.items():
        start = padded(one_line(name), name_width)
        lines += ["", *[f"{start}  {cell_of[state]}  {chance}" for state, chance in shown]]
        if name in moments:
            lines.append(f"{start}  {moments[name]}")
    if reals:
        lines += ["", *aligned(list(reals.items()))]
    for name, actions in rows_by_decision(answer).items():
        lines += ["", *aligned([(name, action, f"expected loss {loss}", mark) for action, loss, mark in actions])]
    return "\n".join(lines)
