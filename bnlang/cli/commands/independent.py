"""Say whether the graph makes two variables independent, given others.

example:
  bnlang independent burglary JohnCalls MaryCalls --given Alarm
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.base.errors import listing
from bnlang.cli.findings import read_findings, variable_name
from bnlang.cli.question import declare_model, load_model
from bnlang.cli.results import declare_json, print_json
from bnlang.views.wording import one_line


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("pair", metavar="VARIABLE", nargs=2, help="a variable, or an array")
    parser.add_argument("--given", metavar="NAME", nargs="+", action="extend", default=[], help="what is known")
    declare_json(parser)


def run(args: Namespace) -> None:
    network = load_model(args.model)
    first, second = (variable_name(text, network) for text in args.pair)
    given = []
    for text in args.given:
        name = variable_name(text, network)
        has_state = "=" in name and name not in network.variables
        given += [finding.name for finding in read_findings([text], network)] if has_state else [name]
    verdict = bnlang.independent(network, first, second, given)
    if args.json:
        print_json({"independent": verdict})
    else:
        known = listing([*given, *network.observed])
        relation = "are independent" if verdict else "may depend on each other"
        print(one_line(f"{first} and {second} {relation}{f' given {known}' * bool(known)}"))
