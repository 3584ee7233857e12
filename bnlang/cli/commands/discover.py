"""Write a learned model from data alone: its variables, its links and its numbers.

examples:
  bnlang discover survey.csv -o survey.bn --forbid '*->Age'
  bnlang discover loans.xlsx -o loans.bn --kind tan --target Defaulted
"""

from argparse import ArgumentParser, Namespace
from typing import Any

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.question import whole_number
from bnlang.formats.files import writer_for
from bnlang.learning.structure.options import KINDS, SCORES
from bnlang.views.learning import report_text


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", nargs="+", help="CSV, TSV, Parquet or Excel files")
    parser.add_argument("-o", "--output", metavar="OUT.bn", required=True, help="where to write the model")
    parser.add_argument("--kind", choices=KINDS, default=KINDS[0], help="any graph (the default), or a classifier")
    parser.add_argument("--target", metavar="NAME", help="the column that a classifier predicts")
    parser.add_argument("--seed", metavar="N", type=whole_number, help="picks the random moves (default: 0)")
    search = parser.add_argument_group("when searching")
    links: dict[str, Any] = {"metavar": "'A->B'", "nargs": "+", "action": "extend", "default": []}
    search.add_argument("--score", choices=SCORES, default=SCORES[0], help="what to maximise (default: %(default)s)")
    search.add_argument("--require", help="links that the graph must have", **links)
    search.add_argument("--forbid", help="links that it may not have; * stands for any variable", **links)
    search.add_argument("--restarts", metavar="N", type=whole_number, help="default: for as long as they gain")


def run(args: Namespace) -> None:
    names = "kind", "target", "seed", "score", "require", "forbid", "restarts"
    writer_for(args.output)  # A name that cannot be written is refused before the work.
    with showing_progress("Discovering"):
        found = bnlang.discover(args.data, **{name: getattr(args, name) for name in names})
        bnlang.save(found, args.output)
    links = sum(len(node.parents) for node in found.nodes.values())
    print(f"Variables: {len(found.variables):,}. Links: {links:,}.\n{report_text(found.report)}")
