"""Show how sure a model is of its probabilities: a credible interval for each one that has a `worth`.

example:
  bnlang intervals coin --level 0.9
"""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace

import bnlang
from bnlang.cli.findings import variable_name
from bnlang.cli.question import declare_model, load_model
from bnlang.model.variable import number_of
from bnlang.views.learning import intervals_text


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("variables", metavar="VARIABLE", nargs="*", default=[], help="what to report (default: all)")
    parser.add_argument("--level", type=_level, default=0.95, help="the chance that an interval holds (default: 0.95)")
    parser.add_argument("--json", action="store_true", help="print the intervals as JSON, with every digit")


def run(args: Namespace) -> None:
    network = load_model(args.model)
    found = bnlang.intervals(network, [variable_name(text, network) for text in args.variables], args.level)
    print(json.dumps([interval._asdict() for interval in found]) if args.json else intervals_text(found, args.level))


def _level(text: str) -> float:
    level = (number_of(text.removesuffix("%")) or 0) / (100 if text.endswith("%") else 1)
    if not 0 < level < 1:
        raise ArgumentTypeError(f"'{text}' is not a level such as 0.95 or 95%")
    return level
