"""The `bnlang infer` command that asks what the page asks."""

import re
import shlex

from bnlang.views.explorer.engine import SEED, Assignments


def infer_command(model: str, given: Assignments, do: Assignments, sampled: bool = False) -> str:
    """Quoted for a POSIX shell."""
    words = ["bnlang", "infer", model]
    for option, values in (("--given", given), ("--do", do)):
        if values:
            words += [option, *(_assignment(name, value) for name, value in values.items())]
    return shlex.join(words + ["--seed", str(SEED)] * sampled)


def _assignment(name: str, value: str) -> str:
    """Quotes tell the command line where a name ends, and keep one that starts with `-` from passing as an option."""
    if re.fullmatch(r"\w[^=]*", name) and "=" not in value and value:
        return f"{name}={value}"
    return f'"{name}"={value}' if value.strip("=") else f'"{name}"="{value}"'
