"""The probabilities that a hover shows. A process of their own works them out, so that stale work can be ended."""

import asyncio
import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future
from functools import lru_cache

from bnlang.base.errors import Error
from bnlang.inference.query import infer
from bnlang.language.reader import parse
from bnlang.views.table import plain_table

_PATIENCE = 1.0
_MEMORY = "500MB"
_MOST_LINES = 40
STILL_WORKING = "The probabilities are still being computed: hover again in a moment."

_Question = tuple[str, tuple[str, ...]]


class Beliefs:
    """Keeps the last question alone, with the text that it was about, so an answer never outlives its model."""

    def __init__(self) -> None:
        self._question: _Question | None = None
        self._answer: Future[str] = Future()
        self._start()

    async def of(self, text: str, names: tuple[str, ...]) -> str:
        """The variables' probabilities as text, or soon the reason why there are none."""
        if self._question != (text, names):
            self.abandon()
            self._question, self._answer = (text, names), Future()
            answer = self._answer
            self._pool.apply_async(_table, (text, names), {}, answer.set_result, answer.set_exception)
        done, _ = await asyncio.wait([asyncio.wrap_future(self._answer)], timeout=_PATIENCE)
        return done.pop().result() if done else STILL_WORKING

    def abandon(self) -> None:
        if self._question and not self._answer.done():
            self.close()
            self._start()

    def close(self) -> None:
        self._pool.terminate()

    def _start(self) -> None:
        self._pool = multiprocessing.get_context("spawn").Pool(1, _follow_parent)
        self._question = None


def _follow_parent() -> None:
    """Ctrl-C is for the server to hear, and if the server is killed its work must not run on."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


_parsed = lru_cache(maxsize=1)(parse)


def _table(text: str, names: tuple[str, ...]) -> str:
    try:
        network = _parsed(text)
    except Error:
        return "No probabilities while the model has mistakes."
    try:
        lines = plain_table(infer(network, names, method="exact", memory=_MEMORY)).split("\n")
    except Error as error:
        return f"No probabilities: {error.problems[0].message}"
    return "\n".join(lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], "..."])
