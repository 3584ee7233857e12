"""Measure how well the model predicts TARGET from the other columns: as it stands, or learned afresh in each fold.

example:
  bnlang evaluate iris iris.csv Species --folds 5
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.findings import variable_name
from bnlang.cli.plotting import check_plot, declare_plot, save_plot
from bnlang.cli.question import declare_cluster, declare_memory, declare_model, load_model, whole_number
from bnlang.cli.results import declare_json, print_json
from bnlang.learning.kinds.base import ESTIMATES
from bnlang.views.evaluation import evaluation_text


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("data", metavar="DATA", nargs="+", help="CSV, TSV, Parquet or Excel files")
    parser.add_argument("target", metavar="TARGET", help="the variable to predict")
    declare_json(parser)
    declare_plot(parser, "calibration and the confusion matrix")
    declare_memory(parser)
    declare_cluster(parser)
    folds = parser.add_argument_group("cross-validation")
    folds.add_argument("--folds", metavar="K", type=whole_number, help="score each row by a model learned without it")
    folds.add_argument("--seed", metavar="N", type=whole_number, help="picks the folds (default: 0)")
    folds.add_argument("--estimate", choices=ESTIMATES, default="posterior", help="as for learn")
    folds.add_argument("--refit", action="store_true", help="as for learn")
    folds.add_argument("--trust-priors", action="store_true", help="strong priors were not learned from these rows")


def run(args: Namespace) -> None:
    options = {name: getattr(args, name) for name in ("folds", "seed", "estimate", "refit", "trust_priors", "memory")}
    check_plot(args)
    with showing_progress("Evaluating"):
        network = load_model(args.model)
        evaluation = bnlang.evaluate(
            network, args.data, variable_name(args.target, network), **options, cluster=args.cluster
        )
    if args.json:
        print_json(evaluation.to_dict())
    else:
        print(evaluation_text(evaluation))
    save_plot(args, evaluation)
