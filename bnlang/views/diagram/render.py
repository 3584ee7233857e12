"""DOT laid out as the bytes of a picture.

Graphviz runs in a process of its own. In this one it would hold up Ctrl-C and every thread until it finished,
write to standard error, and end the program if it ran out of stack.
"""

import os
import subprocess
import sys

from bnlang.base.errors import fault
from bnlang.base.progress import task


def render(dot: str, kind: str) -> bytes:
    """`kind` is one of Graphviz's output formats."""
    # The child finds packages where we did, and never in the working folder merely because it is there.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    worker = os.path.join(os.path.dirname(__file__), "worker.py")
    with task("Laying out the diagram"):
        done = subprocess.run(
            [sys.executable, "-P", worker, kind], input=dot.encode(), capture_output=True, env=environment, check=False
        )
    if done.returncode or not done.stdout:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise fault(f"Graphviz could not lay out this diagram: {said}", hint="a .dot file needs no layout")
    return done.stdout
