"""What only a real process shows: pipes, encodings, terminals and imports."""

import os
import subprocess
import sys

import pytest

BNLANG = [sys.executable, "-m", "bnlang"]
ODD = 'var "[red]größe[/]" : {"[bold]日本", other}\n"[red]größe[/]" ~ [0.25, 0.75]'


def on_terminal(command, **environment):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"} | environment
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as screen:
            try:
                while chunk := screen.read(4096):
                    shown += chunk
            except OSError:  # How Linux says that the other end has closed.
                pass
    assert process.returncode == 0, shown
    return shown.decode()


@pytest.fixture
def odd(tmp_path):
    (tmp_path / "odd.bn").write_text(ODD, encoding="utf-8")
    return str(tmp_path / "odd.bn")


def test_a_terminal_gets_bars_and_names_are_not_markup(odd):
    shown = on_terminal([*BNLANG, "infer", odd], COLUMNS="100")
    assert "[red]größe[/]" in shown and "[bold]日本" in shown
    assert "█" * 30 in shown and "█" * 31 not in shown


def test_a_terminal_without_unicode(odd):
    shown = on_terminal([*BNLANG, "infer", odd], PYTHONIOENCODING="ascii", COLUMNS="100")
    assert "#" * 30 in shown and r"gr\xf6\xdfe" in shown


def test_a_pipe_without_unicode(odd):
    done = subprocess.run([*BNLANG, "infer", odd], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and "größe".encode("cp1252") in done.stdout and rb"\u65e5" in done.stdout


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen([*BNLANG, "infer", "burglary"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_long_work_shows_its_progress():
    script = """
import threading
from bnlang.base.progress import task
from bnlang.cli import display, progress_line
display._PATIENCE, painted, show = 0, threading.Event(), progress_line.ProgressLine.show
progress_line.ProgressLine.show = lambda line, task, seconds: (show(line, task, seconds), task.done and painted.set())
with display.showing_progress("Working"), task("Counting [sheep]", 4) as counting:
    counting.update(3, note="nearly")
    assert painted.wait(60)
"""
    shown = on_terminal([sys.executable, "-c", script], COLUMNS="100")
    assert "Counting [sheep]" in shown and "75%" in shown and "nearly" in shown


def test_a_small_query_imports_nothing_heavy():
    script = "import sys; from bnlang.cli.main import main; main(['infer', 'burglary']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"networkx", "numba", "rich", "polars", "graphviz", "pygraphviz", "bnlang.views.diagram"}.isdisjoint(loaded)


def test_showing_a_network_again_compiles_nothing():
    script = (
        "import sys, bnlang; n = bnlang.load('asia'); n._repr_svg_(); n._repr_svg_(); print('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
