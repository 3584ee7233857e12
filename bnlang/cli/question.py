"""The arguments that every command which questions a model has in common."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from typing import Any

import bnlang
from bnlang.base.errors import Error, fault
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.cli.findings import read_findings
from bnlang.inference.query import DEFAULT_MEMORY, METHODS
from bnlang.model.network import Network


def declare_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or the name of a bundled model")


def declare_question(parser: ArgumentParser) -> None:
    findings: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--given", metavar="NAME=VALUE", help="what was observed", **findings)
    parser.add_argument(
        "--evidence", metavar="FILE", action="append", default=[], help="findings, as a JSON object of names and values"
    )
    parser.add_argument("--do", metavar="NAME=STATE", help="set variables, cutting them off from causes", **findings)
    parser.add_argument("--method", choices=METHODS, default="auto", help="how to compute (default: auto)")
    parser.add_argument(
        "--memory", metavar="SIZE", type=_size, default=DEFAULT_MEMORY, help="the most to use (default: %(default)s)"
    )


def load_model(model: str) -> Network:
    with task(f"Reading {model}"):
        return bnlang.load(model)


def question(args: Namespace, network: Network) -> dict[str, Any]:
    """The options of `declare_question`, as keyword arguments for the Python function."""
    given: list[tuple[str, Any]] = []
    for path in args.evidence:
        from bnlang.formats.evidence import read_evidence

        given += read_evidence(path, network).items()
    return {
        "given": _agreed([*given, *read_findings(args.given, network)], network),
        "do": _agreed(read_findings(args.do, network), network),
        "method": args.method,
        "memory": args.memory,
    }


def _agreed(findings: Iterable[tuple[str, Any]], network: Network) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in findings:
        earlier = values.setdefault(name, value)
        if earlier is not value and earlier != value:
            find = network.variable(name).domain.find
            if find(value) is None or find(earlier) != find(value):
                raise fault(f"{name} is given as both '{earlier}' and '{value}'")
    return values


def _size(text: str) -> int:
    try:
        return parse_size(text)
    except Error as error:
        raise ArgumentTypeError(str(error)) from None
