"""Results for programs to read: JSON, and rows."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, nullcontext

from bnlang.cli.display import showing_progress


def declare_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON, with every digit")


def declare_rows(parser: ArgumentParser) -> None:
    purpose = "a .csv, .tsv, .parquet or .xlsx file (default: standard output)"
    parser.add_argument("-o", "--output", metavar="ROWS", default="-", help=purpose)


def progress_beside_rows(args: Namespace, description: str) -> AbstractContextManager[None]:
    """Progress is left out where it would be mixed with the rows, on one terminal."""
    return nullcontext() if args.output == "-" and on_terminal() else showing_progress(description)


def on_terminal() -> bool:
    return bool(sys.stdout) and sys.stdout.isatty()


def print_json(result: object) -> None:
    import json

    print(json.dumps(result, indent=2 if on_terminal() else None))
