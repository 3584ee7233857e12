"""Makes Ctrl-C, `kill` and a closed terminal end the program promptly and tidily.

Python hears a signal only between its own steps, so compiled code can put it off.
"""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from bnlang.base.files import discard_drafts

# The exit status for each signal that stops the work, as a shell would report it.
STATUS_OF_SIGNAL = {each.value: 128 + each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")}
_GRACE = 0.3
_CLEAR_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"


def enforce_interrupts() -> None:
    """From now on each signal raises KeyboardInterrupt, and a process that does not soon end itself is ended."""
    for number in STATUS_OF_SIGNAL:
        if signal.getsignal(number) == signal.SIG_DFL:  # One that is ignored, as under nohup, stays so.
            signal.signal(number, _interrupt)
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno())
    threading.Thread(target=_watch, args=(listener, bell), daemon=True).start()
    sys.unraisablehook = _report_unless_interrupt


def _interrupt(number: int, _frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)


def status_after(interrupt: KeyboardInterrupt) -> int:
    return STATUS_OF_SIGNAL[interrupt.args[0] if interrupt.args else signal.SIGINT]


def _report_unless_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C within one of the compiler's callbacks cannot be raised, and Python would print its traceback."""
    if unraisable.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(unraisable)


def _watch(listener: socket.socket, _bell_kept_open: socket.socket) -> None:
    while (number := listener.recv(1)[0]) not in STATUS_OF_SIGNAL:
        pass
    time.sleep(_GRACE)
    end_interrupted(STATUS_OF_SIGNAL[number])


def end_interrupted(status: int) -> NoReturn:
    """Drops unfinished files and ends at once. An ordinary exit would spend long on unloading Numba."""
    discard_drafts()
    if sys.stderr and sys.stderr.isatty():
        with suppress(OSError):
            os.write(sys.stderr.fileno(), _CLEAR_LINE_AND_SHOW_CURSOR)
    os._exit(status)
