"""The `--plot` option of the commands whose result has a picture."""

from argparse import ArgumentParser, Namespace
from typing import Any

import bnlang


def declare_plot(parser: ArgumentParser, subject: str) -> None:
    parser.add_argument("--plot", metavar="FILE", help=f"plot {subject}, in a .svg, .png or .pdf file")


def check_plot(args: Namespace) -> None:
    if args.plot is not None:
        from bnlang.views.plots.plot import check_plottable

        check_plottable(args.plot)


def save_plot(args: Namespace, result: Any) -> None:
    if args.plot is not None:
        bnlang.plot_report(result, args.plot)
