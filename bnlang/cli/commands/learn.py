"""Fill in a model's `?` and update its priors from data, and write the same text with the numbers in it.

example:
  bnlang learn credit credit.csv -o learned.bn
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.plotting import check_plot, declare_plot, save_plot
from bnlang.cli.question import declare_cluster, declare_memory, declare_model, load_model, whole_number
from bnlang.cli.results import declare_json, print_json
from bnlang.formats.files import writer_for
from bnlang.learning.kinds.base import ESTIMATES
from bnlang.views.learning import report_text


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument(
        "data", metavar="DATA", nargs="+", help="CSV, TSV, Parquet or Excel files, with a column for each variable"
    )
    parser.add_argument("-o", "--output", metavar="OUT.bn", required=True, help="where to write the learned model")
    parser.add_argument(
        "--estimate", choices=ESTIMATES, default="posterior", help="all but the default, posterior, give fixed numbers"
    )
    parser.add_argument("--refit", action="store_true", help="learn the plain numbers too")
    declare_json(parser)
    declare_plot(parser, "EM's trace")
    declare_memory(parser)
    declare_cluster(parser)
    em = parser.add_argument_group("with blanks or hidden variables")
    em.add_argument(
        "--iterations", metavar="N", type=whole_number, help="the most for EM (default: until it converges)"
    )
    em.add_argument(
        "--restarts", metavar="N", type=whole_number, help="starts to try (default: 4 or 10 if any is hidden)"
    )
    em.add_argument("--seed", metavar="N", type=whole_number, help="picks the random starts (default: 0)")


def run(args: Namespace) -> None:
    options = {name: getattr(args, name) for name in ("estimate", "refit", "iterations", "restarts", "seed", "memory")}
    writer_for(args.output)  # A name that cannot be written is refused before the work.
    check_plot(args)
    with showing_progress("Learning"):
        learned = bnlang.learn(load_model(args.model), args.data, **options, cluster=args.cluster)
        bnlang.save(learned, args.output)
    if args.json:
        print_json(learned.report.to_dict())
    else:
        print(report_text(learned.report))
    save_plot(args, learned)
