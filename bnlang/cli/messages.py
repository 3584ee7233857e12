"""Errors and notices, on standard error."""

import sys

from bnlang.base.errors import Error, printable


def print_error(error: Error) -> int:
    """Returns the exit status. A located message starts with its place, which editors know how to follow."""
    is_located = bool(error.problems) and error.problems[0].span is not None
    print(error if is_located else f"error: {error}", file=sys.stderr)
    return getattr(error, "exit_status", 1)


def print_notice(message: Warning | str, *_origin: object, **_more: object) -> None:
    """Stands in for `warnings.showwarning`, which would add a line of our source."""
    print(f"notice: {printable(str(message))}", file=sys.stderr)
