"""Progress on standard error, for a terminal and for work that outlasts a second."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bnlang.base.progress import Task, task, watching

_PATIENCE = 1.0
_FRAME = 0.1


@contextmanager
def showing_progress(description: str) -> Iterator[None]:
    """Show the innermost task, or else `description`. The line is gone on leaving, so print results afterwards."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    finished = threading.Event()
    with watching() as running, task(description):
        painter = threading.Thread(target=_paint, args=(running, finished), daemon=True)
        painter.start()
        try:
            yield
        finally:
            finished.set()
            painter.join()


def _paint(running: list[Task], finished: threading.Event) -> None:
    started = time.monotonic()
    if finished.wait(_PATIENCE):
        return
    with _eager_switching():
        from bnlang.cli.progress_line import ProgressLine

    with ProgressLine() as line:
        while not finished.is_set():
            line.show(running[-1], time.monotonic() - started)
            finished.wait(_FRAME)


@contextmanager
def _eager_switching() -> Iterator[None]:
    """Beside a busy thread, each file that an import touches waits out a whole switch interval: seconds in all."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
