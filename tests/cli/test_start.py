"""Ctrl-C at either end of a process."""

import subprocess
import sys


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
