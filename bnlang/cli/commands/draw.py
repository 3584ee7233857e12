"""Draw a model, with the probability of each state as a bar.

example:
  bnlang draw burglary -o burglary.svg --given JohnCalls=true
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.question import declare_model, declare_question, load_model, question
from bnlang.views.diagram.draw import MOST_VARIABLES_WITH_BARS, STYLES


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="a .svg, .png, .pdf or .dot file")
    parser.add_argument(
        "--style",
        choices=STYLES,
        default="auto",
        help=f"plain is structure only (default: bars, if learned and up to {MOST_VARIABLES_WITH_BARS} variables)",
    )
    declare_question(parser)


def run(args: Namespace) -> None:
    with showing_progress("Drawing"):
        network = load_model(args.model)
        bnlang.draw(network, args.output, style=args.style, **question(args, network))
