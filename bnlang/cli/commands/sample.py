"""Draw rows from the model, or from its posterior given the evidence.

example:
  bnlang sample burglary -n 1000 -o rows.csv --given JohnCalls=true --seed 1
"""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.question import declare_model, declare_question, load_model, question, whole_number
from bnlang.cli.results import on_terminal


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("-n", metavar="N", type=whole_number, required=True, help="how many rows")
    parser.add_argument(
        "-o", "--output", metavar="ROWS", default="-", help="a .csv, .tsv or .parquet file (default: standard output)"
    )
    declare_question(parser, with_method=False)


def run(args: Namespace) -> None:
    rows_on_terminal = args.output == "-" and on_terminal()
    with nullcontext() if rows_on_terminal else showing_progress("Sampling"):
        network = load_model(args.model)
        bnlang.sample(network, args.n, args.output, **question(args, network))
