"""Ctrl-C at either end of a process, and other signals."""

import signal
import subprocess
import sys
import time

import pytest


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)


def test_nothing_slow_is_imported_before_ctrl_c_is_handled():
    assert run("import sys, bnlang.cli.main; print('numpy' in sys.modules)").stdout == "False\n"


def test_an_interrupted_process_does_not_wait_for_modules_to_unload():
    ended = run("""
import os
from bnlang.cli import main

class Slow:
    def __del__(self, write=os.write):
        write(1, b"unloaded")

def interrupted(arguments):
    raise KeyboardInterrupt

kept, main._run = Slow(), interrupted
main.start()
""")
    assert (ended.returncode, ended.stdout) == (130, "")


def test_ctrl_c_within_a_callback_prints_nothing():
    ended = run("""
import ctypes
from bnlang.cli.interrupt import enforce_interrupts

@ctypes.CFUNCTYPE(None)
def callback():
    raise KeyboardInterrupt

enforce_interrupts()
callback()
""")
    assert ended.stderr == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    "launcher, names, status", [([], ["SIGTERM"], 143), ([], ["SIGHUP"], 129), (["nohup"], ["SIGHUP", "SIGTERM"], 143)]
)
def test_a_signal_leaves_no_draft(tmp_path, launcher, names, status):
    command = [*launcher, sys.executable, "-m", "bnlang", "sample", "asia", "-n", "1e9", "-o", tmp_path / "rows.csv"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=heed_hangups) as process:
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        for name in names:
            process.send_signal(getattr(signal, name))
    assert (process.returncode, list(tmp_path.iterdir())) == (status, [])


def heed_hangups():
    """The tests themselves may be running under nohup."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
