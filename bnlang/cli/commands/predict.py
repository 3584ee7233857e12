"""Score each row of the data: the posterior of each TARGET, each decision's best action, and the log-evidence.

example:
  bnlang predict learned.bn applicants.csv Defaulted -o scored.csv
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import nullcontext

import bnlang
from bnlang.cli.display import showing_progress
from bnlang.cli.findings import variable_name
from bnlang.cli.question import declare_cluster, declare_memory, declare_model, load_model
from bnlang.model.network import Network


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("data", metavar="DATA", help="one or more CSV, TSV, Parquet or Excel files")
    parser.add_argument(
        "targets", metavar="TARGET", nargs="*", default=[], help="what to predict (default: whatever has no column)"
    )
    parser.add_argument(
        "-o", "--output", metavar="ROWS", default="-", help="a .csv, .tsv or .parquet file (default: standard output)"
    )
    declare_memory(parser)
    declare_cluster(parser)


def run(args: Namespace) -> None:
    rows_on_terminal = args.output == "-" and sys.stdout.isatty()
    with nullcontext() if rows_on_terminal else showing_progress("Scoring"):
        network = load_model(args.model)
        files, targets = _files_and_targets(args.targets, network)
        bnlang.predict(network, [args.data, *files], targets, args.output, args.memory, args.cluster)


def _files_and_targets(words: Sequence[str], network: Network) -> tuple[list[str], list[str]]:
    """A word is one more file if it looks like one and the model has no such name."""
    known = {*network.variables, *network.decisions, *(name.partition("[")[0] for name in network.variables)}
    files = [w for w in words if w not in known and (os.path.exists(w) or os.sep in w or os.path.splitext(w)[1])]
    return files, [variable_name(word, network) for word in words if word not in files]
