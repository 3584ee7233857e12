"""Show how sure a model is of its probabilities: a credible interval for each one that has a `worth`.

example:
  bnlang intervals coin --level 0.9
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.findings import variable_names
from bnlang.cli.question import declare_level, declare_model, load_model
from bnlang.cli.results import declare_json, print_json
from bnlang.views.learning import intervals_text


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("variables", metavar="VARIABLE", nargs="*", default=[], help="what to report (default: all)")
    declare_level(parser)
    declare_json(parser)


def run(args: Namespace) -> None:
    network = load_model(args.model)
    found = bnlang.intervals(network, variable_names(args.variables, network), args.level)
    if args.json:
        print_json([interval._asdict() for interval in found])
    else:
        print(intervals_text(found, args.level))
