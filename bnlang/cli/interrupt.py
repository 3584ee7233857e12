"""Makes Ctrl-C prompt. Python hears it only between its own steps, so compiled code can put it off."""

import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

from bnlang.base.files import discard_drafts

INTERRUPTED = 130
_GRACE = 0.3
_CLEAR_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"


def enforce_interrupts() -> None:
    """From now on, a process that has not ended itself soon after Ctrl-C drops its unfinished files and ends."""
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno())
    threading.Thread(target=_watch, args=(listener, bell), daemon=True).start()
    sys.unraisablehook = _report_unless_interrupt


def _report_unless_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C within one of the compiler's callbacks cannot be raised, and Python would print its traceback."""
    if unraisable.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(unraisable)


def _watch(listener: socket.socket, _bell_kept_open: socket.socket) -> None:
    while signal.SIGINT not in listener.recv(16):
        pass
    time.sleep(_GRACE)
    end_interrupted()


def end_interrupted() -> NoReturn:
    """Ends at once. An ordinary exit would stop the watcher, and then spend long on unloading Numba."""
    discard_drafts()
    if sys.stderr and sys.stderr.isatty():
        os.write(sys.stderr.fileno(), _CLEAR_LINE_AND_SHOW_CURSOR)
    os._exit(INTERRUPTED)
