"""Libraries that only an optional extra installs."""

import shlex
import sys
from importlib.util import find_spec

from bnlang.base.errors import fault


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Call this before importing the top-level `module`. `purpose` reads as in "plotting"."""
    if find_spec(module) is None:
        # A bare `pip` may belong to another Python, as it does under run.py.
        hint = f'install it with: {shlex.quote(sys.executable)} -m pip install "bnlang[{extra}]"'
        raise fault(f"{purpose} needs {module}, which is not installed", hint=hint)
