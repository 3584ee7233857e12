"""Compute the probability of each state of each VARIABLE, given the evidence.

example:
  bnlang infer burglary Burglary --given JohnCalls=true MaryCalls=true
"""

import sys
from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.findings import variable_name
from bnlang.cli.question import declare_model, declare_question, load_model, question


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument(
        "variables", metavar="VARIABLE", nargs="*", default=[], help="what to report (default: all that is unobserved)"
    )
    declare_question(parser)
    parser.add_argument("--json", action="store_true", help="print the answer as JSON, with every digit")


def run(args: Namespace) -> None:
    with showing_progress("Computing"):
        network = load_model(args.model)
        targets = [variable_name(text, network) for text in args.variables]
        answer = bnlang.infer(network, targets or None, **question(args, network))
    on_terminal = bool(sys.stdout) and sys.stdout.isatty()
    if args.json:
        import json

        print(json.dumps(answer.to_dict(), indent=2 if on_terminal else None))
    elif on_terminal:
        from bnlang.views.terminal import print_bars

        print_bars(answer)
    else:
        from bnlang.views.table import plain_table

        print(plain_table(answer))
