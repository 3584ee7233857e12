"""A rest for Python's cycle collector while a model's many objects are being made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that leaves little garbage, which the collector would rescan for up to a third of the time.

    Of several pauses that overlap, in any threads, the first to begin is the one that ends it.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
