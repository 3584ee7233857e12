"""Explore a model in the browser: click a state to observe it, and save the file to see the change.

example:
  bnlang serve asia
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.question import declare_model, whole_number
from bnlang.cli.results import on_terminal
from bnlang.views.explorer.serve import USUAL_PORT


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument(
        "--port", metavar="N", type=whole_number, help=f"where to listen (default: {USUAL_PORT}, or else a free port)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")


def run(args: Namespace) -> None:
    bnlang.serve(args.model, args.port, browser=on_terminal() and not args.no_browser)
