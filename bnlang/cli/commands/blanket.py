"""List a variable's Markov blanket: the variables that, once known, leave the rest with nothing to add.

example:
  bnlang blanket burglary Burglary
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.findings import variable_name
from bnlang.cli.question import declare_model, load_model
from bnlang.cli.results import declare_json, print_json
from bnlang.views.wording import one_line


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("variable", metavar="VARIABLE")
    declare_json(parser)


def run(args: Namespace) -> None:
    network = load_model(args.model)
    names = bnlang.blanket(network, variable_name(args.variable, network))
    if args.json:
        print_json({"blanket": names})
    else:
        for name in names:
            print(one_line(name))
