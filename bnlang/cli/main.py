"""Finds the command, runs it, and turns whatever ends it into an exit status."""

import atexit
import gc
import io
import os
import sys
import textwrap
import warnings
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from bnlang import __version__
from bnlang.base.errors import Error, Notice, did_you_mean, printable
from bnlang.base.files import bundled_folder
from bnlang.cli.commands import COMMANDS
from bnlang.cli.interrupt import STATUS_OF_SIGNAL, end_interrupted, enforce_interrupts, status_after
from bnlang.cli.messages import print_error, print_notice
from bnlang.cli.regrouping import regrouped

# What a shell reports for a program ended by SIGPIPE.
_PIPE_CLOSED = 141


class _Parser(ArgumentParser):
    def __init__(self, name: str, description: str | None, usage: str | None = None) -> None:
        names = ", ".join(sorted(path.stem for path in bundled_folder("models").glob("*.bn")))
        models = textwrap.fill(f"A MODEL is a file, which may be gzipped, or a bundled model: {names}.", 78)
        super().__init__(
            name, usage, description, models, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, printable(f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n"))


def start() -> NoReturn:
    """The program as a process of its own."""
    # A large model is millions of objects with no garbage among them, which the collector would keep rescanning.
    gc.set_threshold(200_000)
    # OpenBLAS's idle threads spin for 2 ** this many cycles before they sleep. Its default outlasts a small query.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Python leaves None for a stream that was closed before it started.
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    enforce_interrupts()
    status = 0
    # Registered first, it runs after the other exit handlers have removed their temporary files.
    atexit.register(lambda: end_interrupted(status) if status in STATUS_OF_SIGNAL.values() else None)
    status = main()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(list(sys.argv[1:] if arguments is None else arguments))
        finally:
            print(end="", flush=True)
    except Error as error:
        return print_error(error)
    except MemoryError:
        return print_error(Error("the machine ran out of memory"))
    except KeyboardInterrupt as interrupt:
        return status_after(interrupt)
    except OSError as error:
        # Python flushes standard output once more as it exits, which would fail again, and loudly.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED if isinstance(error, BrokenPipeError) else print_error(Error(str(error)))


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    if not arguments or arguments[0] not in COMMANDS:
        _exit_without_command(arguments)
    command = import_module(f"bnlang.cli.commands.{arguments[0]}")
    parser = _Parser(f"bnlang {arguments[0]}", command.__doc__)
    command.declare(parser)
    args = parser.parse_intermixed_args(regrouped(arguments[1:]))
    with warnings.catch_warnings():
        warnings.simplefilter("always", Notice)
        warnings.showwarning = print_notice
        return command.run(args) or 0


def _exit_without_command(arguments: list[str]) -> NoReturn:
    """Without a command there is only help, the version, or a mistake."""
    description = "\n".join(
        [
            "Write a Bayesian network as text, ask it questions, and draw it.\n\ncommands:",
            *(f"  {name:13}{purpose}" for name, purpose in COMMANDS.items()),
            "\nTry: bnlang infer burglary Burglary --given JohnCalls=true",
            "'bnlang COMMAND --help' gives a command's options.",
        ]
    )
    parser = _Parser("bnlang", description, "bnlang COMMAND ...")
    parser.add_argument("--version", action="version", version=f"bnlang {__version__}")
    if not arguments:
        parser.exit(2, parser.format_help())
    parser.parse_known_args(arguments[:1])
    hint = did_you_mean(arguments[0], COMMANDS) or f"the commands are {', '.join(COMMANDS)}"
    parser.error(f"there is no command '{arguments[0]}'; {hint}")
