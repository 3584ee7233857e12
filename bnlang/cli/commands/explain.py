"""Say which findings moved an answer, what to observe next, and which of the model's numbers matter most.

example:
  bnlang explain burglary Burglary=true --given JohnCalls=true
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.base.errors import fault
from bnlang.cli.display import showing_progress
from bnlang.cli.findings import read_findings, variable_name
from bnlang.cli.plotting import check_plot, declare_plot, save_plot
from bnlang.cli.question import declare_findings, declare_memory, declare_model, load_model, question, whole_number
from bnlang.cli.results import declare_json, print_json
from bnlang.views.explanation import explanation_text


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("target", metavar="TARGET[=STATE]", help="the answer to explain; write it before --given")
    declare_findings(parser)
    declare_plot(parser, "a tornado chart of the numbers that matter")
    declare_memory(parser)
    parser.add_argument("--top", metavar="N", type=whole_number, default=8, help="lines in each list (default: 8)")
    declare_json(parser)


def run(args: Namespace) -> None:
    check_plot(args)
    with showing_progress("Explaining"):
        network = load_model(args.model)
        target, state = variable_name(args.target, network), None
        if target not in network.variables and "=" in target:
            (target, state), *others = read_findings([args.target], network)
            if others or not isinstance(state, str):
                raise fault(f"explain takes one variable and one state, and cannot explain '{args.target}'")
        explanation = bnlang.explain(network, target, state, **question(args, network))
    if args.json:
        print_json(explanation.to_dict())
    else:
        print(explanation_text(explanation, args.top))
    save_plot(args, explanation)
