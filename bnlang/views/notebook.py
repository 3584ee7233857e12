"""Networks and answers in a notebook. The HTML has no style sheet and inherits its text colour, to suit any theme."""

from collections.abc import Iterator, Mapping
from html import escape
from itertools import islice
from typing import Any

from bnlang.base.errors import Error
from bnlang.inference.answer import Answer
from bnlang.model.network import Network
from bnlang.views.table import heading
from bnlang.views.wording import (
    assignments,
    decimal,
    is_certain,
    mean_and_sd,
    one_line,
    risk,
    sampling_note,
    with_error,
)

_MOST_BLOCKS = 100
_MOST_ROWS = 30
_BLOCKS = "display: flex; flex-wrap: wrap; align-items: flex-start; gap: 12px 28px; margin-top: 8px"
_GRID = "display: grid; grid-template-columns: auto 100px auto; align-items: center; gap: 1px 8px"
_ACROSS = "grid-column: 1 / -1"


def network_svg(network: Network) -> str:
    from bnlang.views.diagram.draw import picture

    try:
        svg = picture(network, "svg", method="exact")  # Merely showing a network must not start a sampler.
    except Error:
        svg = picture(network, "svg", style="plain")
    return svg.decode()


def answer_html(answer: Answer) -> str:
    facts = "".join(f"<div>{_faint(f'{caption}:')} {_text(value)}</div>" for caption, value in heading(answer))
    blocks = _blocks(answer.to_dict())
    shown = "".join(islice(blocks, _MOST_BLOCKS))
    left_out = sum(1 for _ in blocks)
    more = _faint(f"and {left_out:,} more: see to_frame()") if left_out else ""
    return f'<div>{facts}<div style="{_BLOCKS}">{shown}</div>{more}</div>'


def _blocks(parts: dict[str, Any]) -> Iterator[str]:
    if best := parts.get("most_likely"):
        yield _block("Most likely", _bars({assignments(best["states"], _MOST_ROWS): best["p"]}, certain=False))
    if joint := parts.get("joint"):
        chances = {assignments(row["states"], len(row["states"])): row["p"] for row in joint}
        yield _block("Joint", _bars(chances, is_certain(chances)))
    for name, choice in parts.get("decisions", {}).items():
        errors = parts.get("risk_errors", {}).get(name, {})
        risks = [
            _note(f"{action}: expected loss {risk(loss)}{sampling_note(errors.get(action))}")
            for action, loss in choice["risks"].items()
        ]
        yield _block(f"{name}: choose {choice['best']}", "".join(risks[:_MOST_ROWS]))
    notes = {
        name: _note(mean_and_sd(moments) + sampling_note(parts.get("mean_errors", {}).get(name)))
        for name, moments in parts.get("moments", {}).items()
    }
    for name, chances in parts.get("posteriors", {}).items():
        bars = _bars(chances, is_certain(chances), parts.get("errors", {}).get(name))
        yield _block(name, bars + notes.pop(name, ""))
    for name, note in notes.items():
        yield _block(name, note)


def _block(title: str, body: str) -> str:
    return f'<div style="{_GRID}"><b style="{_ACROSS}">{_text(title)}</b>{body}</div>'


def _bars(chances: Mapping[str, float], certain: bool, errors: Mapping[str, float] | None = None) -> str:
    """A row for each state or, if there are too many, for the likeliest."""
    kept = set(sorted(chances, key=chances.__getitem__, reverse=True)[:_MOST_ROWS])
    rows = [_bar(state, p, certain, (errors or {}).get(state)) for state, p in chances.items() if state in kept]
    left_out = len(chances) - len(kept)
    return "".join(rows) + (_note(f"and {left_out:,} less likely") if left_out else "")


def _bar(state: str, chance: float, certain: bool, error: float | None) -> str:
    bar = f'<div style="width: {chance:.2%}; height: 10px; background: #3b7dc4"></div>'
    figure = with_error(chance, error) if error else decimal(chance, certain)
    return f'<span>{_text(state)}</span><div style="background: #8793a033">{bar}</div><span>{_text(figure)}</span>'


def _note(text: str) -> str:
    return f'<div style="{_ACROSS}">{_faint(text)}</div>'


def _faint(text: str) -> str:
    return f'<span style="opacity: 0.7">{_text(text)}</span>'


def _text(text: str) -> str:
    """A notebook would typeset what stands between two dollar signs, unless an element parts them."""
    return escape(one_line(text)).replace("$", "<span>$</span>")
