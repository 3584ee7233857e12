"""A hook through which long work reports how far it is. Nothing is shown unless a display is watching."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Task:
    """Work under way. A display reads these fields at its own pace, so an update costs two assignments."""

    description: str
    total: float | None = None
    done: float = 0
    note: str = ""

    def update(self, done: float, note: str = "") -> None:
        self.done, self.note = done, note


_watched: ContextVar[list[Task] | None] = ContextVar("watched", default=None)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Task]:
    """Announce work, such as "Sampling". Without a `total` it shows as a spinner. Any thread may update it."""
    current, running = Task(description, total), _watched.get()
    if running is None:
        yield current
        return
    running.append(current)
    try:
        yield current
    finally:
        running.remove(current)


@contextmanager
def watching() -> Iterator[list[Task]]:
    """For a display: a live list of the tasks under way, outermost first."""
    running: list[Task] = []
    token = _watched.set(running)
    try:
        yield running
    finally:
        _watched.reset(token)
