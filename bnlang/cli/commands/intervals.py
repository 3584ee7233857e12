"""Show how sure a model is of its probabilities: a credible interval for each one that has a `worth`.

example:
  bnlang intervals coin --level 0.9
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

import bnlang
from bnlang.cli.findings import variable_name
from bnlang.cli.question import declare_model, load_model
from bnlang.cli.results import declare_json, print_json
from bnlang.model.variable import number_of
from bnlang.views.learning import intervals_text


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("variables", metavar="VARIABLE", nargs="*", default=[], help="what to report (default: all)")
    declare_level(parser)
    declare_json(parser)


def declare_level(parser: ArgumentParser) -> None:
    parser.add_argument("--level", type=_level, default=0.95, help="the chance that an interval holds (default: 0.95)")


def run(args: Namespace) -> None:
    network = load_model(args.model)
    found = bnlang.intervals(network, [variable_name(text, network) for text in args.variables], args.level)
    if args.json:
        print_json([interval._asdict() for interval in found])
    else:
        print(intervals_text(found, args.level))


def _level(text: str) -> float:
    level = (number_of(text.removesuffix("%")) or 0) / (100 if text.endswith("%") else 1)
    if not 0 < level < 1:
        raise ArgumentTypeError(f"'{text}' is not a level such as 0.95 or 95%")
    return level
