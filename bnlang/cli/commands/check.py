"""Read each model and report every mistake in it, with its line and column."""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.messages import print_error
from bnlang.views.wording import one_line


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("models", metavar="MODEL", nargs="+", help="a model file, or the name of a bundled model")


def run(args: Namespace) -> int:
    return max(_check(model) for model in args.models)


def _check(model: str) -> int:
    try:
        with showing_progress(f"Reading {model}"):
            summary = bnlang.check(model)
    except bnlang.Error as error:
        return print_error(error)
    print(f"{one_line(model)}: ok ({summary})", flush=True)
    return 0
