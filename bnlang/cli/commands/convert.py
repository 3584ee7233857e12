"""Write a model in the format that the extension of OUT names.

example:
  bnlang convert alarm.bif.gz alarm.bn
"""

from argparse import ArgumentParser, Namespace

import bnlang
from bnlang.cli.display import showing_progress


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="a model file, or the name of a bundled model")
    parser.add_argument("target", metavar="OUT", help="the file to write; add .gz to compress it")


def run(args: Namespace) -> None:
    with showing_progress(f"Converting {args.source}"):
        bnlang.convert(args.source, args.target)
