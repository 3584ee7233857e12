#!/usr/bin/env python3
"""Set up bnlang in .venv, unless that is done already, and run it. Needs only Python 3.11 or later.

python3 run.py infer burglary     any bnlang command
python3 run.py test               the tests; further arguments go to pytest
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def step(*command: object, advice: str) -> None:
    """Output goes to standard error, so that a first run's answer can be piped like any other."""
    if subprocess.call([str(word) for word in command], stdout=sys.stderr):
        sys.exit(f"Setting up failed. {advice}")


def set_up(extras: str) -> None:
    # A stamp is written last, so an interrupted install is redone, as is one for another folder or other dependencies.
    digest = hashlib.sha256(os.fsencode(f"{ROOT}{extras}") + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{digest[:16]}"
    if stamp.exists() and PYTHON.exists():
        return
    print(f"Installing bnlang and what it needs into {VENV} ...", file=sys.stderr, flush=True)
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        step(sys.executable, "-m", "venv", "--clear", VENV, advice="On Debian or Ubuntu, install python3-venv.")
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f"{ROOT}{extras}"]
    step(PYTHON, *install, advice="See pip's message above; running this again resumes.")
    stamp.touch()


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first
        sys.exit(f"bnlang needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        set_up("[test]")
        return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    set_up("")
    command = [str(PYTHON), "-P", "-m", "bnlang", *arguments]
    if os.name == "posix":
        os.execv(PYTHON, command)  # Ctrl-C then reaches bnlang alone.
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
