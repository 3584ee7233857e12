"""An answer as bars, for a terminal. Text is given to Rich as `Text`, so that no name is read as markup."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from bnlang.inference.answer import Answer
from bnlang.views.columns import aligned, column_width, padded
from bnlang.views.table import heading, rows_by_decision, rows_by_variable, spelt_moments
from bnlang.views.wording import one_line

_LONGEST_BAR = 40
_SHORTEST_BAR = 5
_EIGHTHS = ("", *"▏▎▍▌▋▊▉")
_STYLE_OF_CAPTION = {"Given": "yellow", "Do": "magenta"}


def print_bars(answer: Answer) -> None:
    console = Console(highlight=False)
    for caption, value in heading(answer):
        console.print(Text.assemble((f"{caption}: ", "dim"), (value, _STYLE_OF_CAPTION.get(caption, ""))))
    for block in _blocks(answer, console.width, console.options.ascii_only or console.legacy_windows):
        console.print(block, soft_wrap=True)


def _blocks(answer: Answer, room: int, ascii_only: bool) -> Iterator[Text]:
    rows_of = rows_by_variable(answer)
    state_width = column_width((state for shown in rows_of.values() for state, _ in shown), room // 2)
    chance_width = max((len(chance) for shown in rows_of.values() for _, chance in shown), default=0)
    moments, reals = spelt_moments(answer)
    for name, shown in rows_of.items():
        block = _title(name, answer.network.variables[name].description)
        for (state, spelt), chance in zip(shown, answer[name].values(), strict=True):
            start = f"  {padded(state, state_width)}"
            if Text(start).cell_len > state_width + 2:
                start += "\n  " + " " * state_width
            block.append(f"\n{start}  {spelt:{chance_width}}  ", "dim" if chance == 0 else "")
            block.append(_bar(chance, min(_LONGEST_BAR, room - state_width - chance_width - 7), ascii_only), "cyan")
        if name in moments:
            block.append(f"\n  {moments[name]}", "italic")
        yield block
    for name, spelt in reals.items():
        yield _title(name, answer.network.variables[name].description).append(f"\n  {spelt}")
    for name, actions in rows_by_decision(answer).items():
        block = _title(name, answer.network.decisions[name].description).append("  expected loss", "dim")
        for line, (*_, mark) in zip(aligned(actions, "  "), actions, strict=True):
            block.append(f"\n{line}", "bold green" if mark else "")
        yield block


def _title(name: str, description: str) -> Text:
    return Text.assemble("\n", (one_line(name), "bold"), (f"  {one_line(description)}" * bool(description), "dim"))


def _bar(chance: float, length: int, ascii_only: bool) -> str:
    if length < _SHORTEST_BAR:
        return ""
    if ascii_only:
        return "#" * round(chance * length)
    whole, eighths = divmod(max(round(chance * length * 8), chance > 0), 8)
    return "█" * whole + _EIGHTHS[eighths]
