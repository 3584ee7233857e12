"""Keeps layouts between calls, and decides when one has run enough to repay the compiler."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from bnlang.base.progress import task
from bnlang.inference.outcome import TooLarge
from bnlang.inference.rows.layout import Layout, Shapes
from bnlang.inference.rows.slab import Slab
from bnlang.inference.rows.stacked import Stacked, bytes_per_row
from bnlang.model.arrays import Floats

if TYPE_CHECKING:
    from bnlang.inference.rows.compiled import Compiled

# Rough times in nanoseconds. They are counted, not read from a clock, so that the same work is done the same way.
_LOADING_KERNELS = 300e6
_NUMPY_STEP = 30e3
_NUMPY_PRODUCT = 10.0
_COMPILED_PRODUCT = 0.4

_MOST_COMPILED_ENTRIES = 20_000_000
_STACKED_BYTES = 50_000_000


class Runner(NamedTuple):
    """A slab takes about `setup` nanoseconds, and `per_row` for each row, and may hold up to `most_rows`."""

    run: Callable[[Slab], None]
    setup: float
    per_row: float
    most_rows: int
    bytes: int


class Runners:
    """For one layout. A small first job runs in NumPy, and never waits for Numba."""

    def __init__(self, shapes: Shapes) -> None:
        self.layout = Layout(shapes)
        self._spent = 0.0
        self._compiled: tuple[object, Compiled | None] = (None, None)
        self._lock = threading.Lock()

    def choose(self, tables: Floats, counted: int, rows: int, memory: int, job_rows: int = 0) -> Runner:
        """A way to run these rows and count the first `counted` tables.

        A job known to have `job_rows` in all does not start in NumPy, whose threads would hold on to their memory.
        """
        layout = self.layout
        needed = bytes_per_row(layout.plan)
        if needed > memory:
            raise TooLarge(needed)
        setup = _NUMPY_STEP * (len(layout.plan.scopes) + len(layout.starts))
        per_row = _NUMPY_PRODUCT * (layout.products + layout.lookups)
        self._spent += setup + rows * per_row
        if _repays_compiling(max(self._spent, job_rows * per_row)):
            compiled = self._compile(tables, counted)
            if compiled and compiled.bytes <= memory:
                per_row = _COMPILED_PRODUCT * (len(compiled.program.products) + 2 * layout.lookups) + 10
                return Runner(
                    partial(compiled.run, compiled.numbers(tables)), len(tables), per_row, rows, compiled.bytes
                )
        most_rows = max(1, min(memory, _STACKED_BYTES) // (needed + 8 * layout.lookups))
        return Runner(Stacked(layout, tables, counted).run, setup, per_row, most_rows, most_rows * needed)

    def _compile(self, tables: Floats, counted: int) -> Compiled | None:
        if max(self.layout.plan.entries) > _MOST_COMPILED_ENTRIES:
            return None
        # Learning may change any zero in a table that is counted.
        possible = tables[: self.layout.half] > 0
        possible[: self.layout.starts[counted]] = True
        key = counted, possible.tobytes()
        with self._lock:
            if self._compiled[0] != key:
                with task("Compiling a plan for many rows"):
                    from bnlang.inference.rows.compiled import Compiled

                    self._compiled = key, Compiled.build(self.layout, possible, counted)
            return self._compiled[1]


def _repays_compiling(spent: float) -> bool:
    """Once the kernels are loaded, making a program and running it takes less time than one run in NumPy."""
    return spent > _LOADING_KERNELS or "bnlang.inference.rows.compiled" in sys.modules


runners_for = lru_cache(maxsize=16)(Runners)
