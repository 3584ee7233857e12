"""The line that shows a task: a spinner, with a bar if its total is known."""

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from bnlang.base.progress import Task
from bnlang.views.wording import one_line


class ProgressLine(Live):
    def __init__(self) -> None:
        console = Console(stderr=True, soft_wrap=True)
        super().__init__(console=console, transient=True, auto_refresh=False, redirect_stdout=False)
        self._spinner = Spinner("line" if console.options.ascii_only else "dots", style="cyan")

    def show(self, task: Task, seconds: float) -> None:
        cells: list[RenderableType] = [self._spinner, _cropped(task.description)]
        if task.total:
            bar = ProgressBar(task.total, task.done, width=min(30, self.console.width // 4), complete_style="cyan")
            cells += [bar, _cropped(f"{min(task.done / task.total, 1):.0%}")]
        row = Table.grid(padding=(0, 1))
        row.add_row(*cells, _cropped(f"{seconds:.0f} s  {task.note}", "dim"))
        self.update(row, refresh=True)


def _cropped(text: str, style: str = "") -> Text:
    return Text(one_line(text), style, no_wrap=True, overflow="crop")
