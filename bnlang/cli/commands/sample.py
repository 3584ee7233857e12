"""Draw rows from the model, or from its posterior given the evidence.

example:
  bnlang sample burglary -n 1000 -o rows.csv --given JohnCalls=true --seed 1
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.question import declare_model, declare_question, load_model, question, whole_number
from bnlang.cli.results import declare_rows, progress_beside_rows


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("-n", metavar="N", type=whole_number, required=True, help="how many rows")
    declare_rows(parser)
    declare_question(parser, with_method=False)


def run(args: Namespace) -> None:
    with progress_beside_rows(args, "Sampling"):
        network = load_model(args.model)
        bnlang.sample(network, args.n, args.output, **question(args, network))
