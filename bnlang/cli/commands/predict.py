"""Score each row of the data: the posterior of each TARGET, each decision's best action, and the log-evidence.

example:
  bnlang predict learned.bn applicants.csv Defaulted -o scored.csv
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import bnlang
from bnlang.cli.findings import is_named, variable_names
from bnlang.cli.question import declare_cluster, declare_memory, declare_model, load_model
from bnlang.cli.results import declare_rows, progress_beside_rows
from bnlang.model.network import Network


def declare(parser: ArgumentParser) -> None:
    declare_model(parser)
    parser.add_argument("data", metavar="DATA", help="one or more CSV, TSV, Parquet or Excel files")
    parser.add_argument(
        "targets", metavar="TARGET", nargs="*", default=[], help="what to predict (default: whatever has no column)"
    )
    declare_rows(parser)
    declare_memory(parser)
    declare_cluster(parser)


def run(args: Namespace) -> None:
    with progress_beside_rows(args, "Scoring"):
        network = load_model(args.model)
        files, targets = _files_and_targets(args.targets, network)
        bnlang.predict(network, [args.data, *files], targets, args.output, args.memory, args.cluster)


def _files_and_targets(words: Sequence[str], network: Network) -> tuple[list[str], list[str]]:
    """A word is one more file if it looks like one and the model has no such name."""
    unknown = [word for word in words if not is_named(word, network)]
    files = [word for word in unknown if os.path.exists(word) or os.sep in word or os.path.splitext(word)[1]]
    return files, variable_names((word for word in words if word not in files), network)
