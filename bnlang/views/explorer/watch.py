"""A model's file, read again whenever it is saved."""

import os
import threading
import time
import uuid
from typing import Any

from bnlang.base.errors import Error, fault
from bnlang.base.files import PathLike
from bnlang.formats.files import load
from bnlang.views.explorer.cards import cards_of
from bnlang.views.explorer.engine import Engine
from bnlang.views.explorer.layout import layout

_TIME_TO_FINISH_SAVING = 0.05


class Revision:
    """One sound version of the model. `diagram` is what the page draws."""

    def __init__(self, model: PathLike) -> None:
        self.id = uuid.uuid4().hex
        self.network = load(model)
        self.cards = cards_of(self.network)
        self.diagram: dict[str, Any] = {
            "revision": self.id,
            "title": self.network.title,
            "file": os.path.basename(model),
            **layout(self.network, self.cards),
        }
        self.engine = Engine(self.network)


class WatchedModel:
    """`revision` is the last sound version, and `mistake` is what is wrong with the file now, if anything.

    `name` stands for the model in a command, from any folder.
    """

    def __init__(self, model: PathLike) -> None:
        is_file = os.path.isfile(model)
        self._path = os.path.abspath(model) if is_file else _bundled_path(model)
        self.name = self._path if is_file else os.fspath(model)
        self._lock = threading.Lock()
        self._stamp = self._current_stamp()
        self.revision = Revision(self._path)
        self.mistake: str | None = None

    def refresh(self) -> None:
        """Goes by the path and not an open file, since many editors save by renaming a new file over the old."""
        with self._lock:
            stamp = self._current_stamp()
            if stamp == self._stamp:
                return
            time.sleep(_TIME_TO_FINISH_SAVING)
            if stamp != self._current_stamp():
                return
            try:
                self.revision, self.mistake = Revision(self._path), None
            except Error as error:
                self.mistake = str(error)
            self._stamp = stamp

    def _current_stamp(self) -> tuple[int, ...]:
        try:
            status = os.stat(self._path)
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _bundled_path(model: PathLike) -> str:
    source = load(model).source
    if source is None or not os.path.isfile(source.path):
        raise fault(f"{model} is not a file, so it cannot be watched", hint="save the model in a file")
    return source.path
