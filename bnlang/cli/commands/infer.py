"""Compute the probability of each state of each VARIABLE, given the evidence.

example:
  bnlang infer burglary Burglary --given JohnCalls=true MaryCalls=true
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.findings import variable_names
from bnlang.cli.question import declare_model, declare_question, load_model, question
from bnlang.cli.results import declare_json, on_terminal, print_json


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument(
        "variables", metavar="VARIABLE", nargs="*", default=[], help="what to report (default: all that is unobserved)"
    )
    declare_question(parser)
    together = parser.add_mutually_exclusive_group()
    together.add_argument("--joint", action="store_true", help="report each combination of the variables' states")
    together.add_argument("--most-likely", action="store_true", help="report the most likely combination")
    declare_json(parser)


def run(args: Namespace) -> None:
    with showing_progress("Computing"):
        network = load_model(args.model)
        targets = variable_names(args.variables, network)
        answer = bnlang.infer(
            network, targets or None, joint=args.joint, most_likely=args.most_likely, **question(args, network)
        )
    if args.json:
        print_json(answer.to_dict())
    elif args.joint or args.most_likely:
        from bnlang.views.combinations import combinations_text

        print(combinations_text(answer))
    elif on_terminal():
        from bnlang.views.terminal import print_bars

        print_bars(answer)
    else:
        from bnlang.views.table import plain_table

        print(plain_table(answer))
