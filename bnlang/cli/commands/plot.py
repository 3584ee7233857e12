"""Plot part of a model. What is named chooses the picture:

  one real variable         densities by class, posteriors, the boundary and the Bayes error
  two real variables        decision regions and covariance ellipses
  variables with a prior    Beta densities and credible intervals
  an array under noisy-OR   each cause's weights as a tile

Beside real variables, name a discrete one to take it as the class, or a decision to use its loss.

example:
  bnlang plot petals Length -o length.png
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.findings import variable_names
from bnlang.cli.question import declare_level, declare_model, load_model, whole_number


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("variables", metavar="VARIABLE", nargs="+", help="what to plot")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="a .svg, .png or .pdf file")
    parser.add_argument("--data", metavar="ROWS", action="append", help="rows to draw over real variables")
    declare_level(parser)
    parser.add_argument("--columns", metavar="N", type=whole_number, help="the width of a tile of noisy-OR weights")


def run(args: Namespace) -> None:
    with showing_progress("Plotting"):
        network = load_model(args.model)
        bnlang.plot(network, variable_names(args.variables, network), args.output, args.data, args.level, args.columns)
