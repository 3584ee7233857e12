"""Results for programs to read."""

import sys
from argparse import ArgumentParser


def declare_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON, with every digit")


def on_terminal() -> bool:
    return bool(sys.stdout) and sys.stdout.isatty()


def print_json(result: object) -> None:
    import json

    print(json.dumps(result, indent=2 if on_terminal() else None))
