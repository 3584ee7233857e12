"""The arguments that several commands share: the model, the question put to it, and numbers as people type them."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from typing import Any

import bnlang
from bnlang.base.errors import Error, fault
from bnlang.base.files import plain_suffix
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.cli.findings import read_findings
from bnlang.inference.gibbs.settings import DEFAULTS
from bnlang.inference.methods import DEFAULT_MEMORY, METHODS
from bnlang.model.network import Network
from bnlang.model.variable import number_of

_DATA_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")


def declare_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or the name of a bundled model")


def declare_findings(parser: ArgumentParser) -> None:
    findings: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument(
        "--given", metavar="NAME=VALUE", help="what was observed; also A=x,y or A!=x or A=x:0.8,y:0.2", **findings
    )
    parser.add_argument(
        "--evidence", metavar="FILE", action="append", default=[], help="findings, as a JSON object of names and values"
    )
    parser.add_argument("--do", metavar="NAME=STATE", help="set variables, cutting them off from causes", **findings)


def declare_question(parser: ArgumentParser, with_method: bool = True) -> None:
    declare_findings(parser)
    if with_method:
        parser.add_argument("--method", choices=METHODS, default="auto", help="how to compute (default: auto)")
    declare_memory(parser)
    sampling = parser.add_argument_group("when sampling")
    sampling.add_argument("--seed", metavar="N", type=whole_number, help="repeats a run exactly")
    for option, name, kind, purpose in (
        ("tolerance", "ERROR", _positive, "the largest standard error to accept"),
        ("time", "SECONDS", _positive, "when to give up, with exit status 3"),
        ("chains", "N", whole_number, "how many chains to compare"),
    ):
        text = f"{purpose} (default: %(default)g)"
        sampling.add_argument(f"--{option}", metavar=name, type=kind, default=getattr(DEFAULTS, option), help=text)


def declare_memory(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--memory", metavar="SIZE", type=_size, default=DEFAULT_MEMORY, help="the most to use (default: %(default)s)"
    )


def declare_cluster(parser: ArgumentParser) -> None:
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler to run on (default: this machine)")


def declare_level(parser: ArgumentParser) -> None:
    parser.add_argument("--level", type=_level, default=0.95, help="the chance that an interval holds (default: 0.95)")


def load_model(model: str) -> Network:
    try:
        with task(f"Reading {model}"):
            return bnlang.load(model)
    except Error:
        if plain_suffix(model) in _DATA_SUFFIXES:
            raise fault(f"{model} is data, but a model is needed here", hint="name the model first") from None
        raise


def question(args: Namespace, network: Network) -> dict[str, Any]:
    """The options of `declare_question`, as keyword arguments for the Python function."""
    given: list[tuple[str, Any]] = []
    for path in args.evidence:
        from bnlang.formats.evidence import read_evidence

        if "=" in path and not os.path.exists(path):
            raise fault(f"--evidence takes a file, and there is none called {path}", hint="findings go after --given")
        given += read_evidence(path, network).items()
    return {
        "given": _agreed([*given, *read_findings(args.given, network)], network),
        "do": _agreed(read_findings(args.do, network), network),
        **{option: getattr(args, option) for option in ("method", "memory", *DEFAULTS._fields) if option in args},
    }


def _agreed(findings: Iterable[tuple[str, Any]], network: Network) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in findings:
        earlier = values.setdefault(name, value)
        if earlier is not value and earlier != value:
            variable = network.variable(name)
            find = variable.measurement if variable.domain.is_real else variable.domain.find
            if find(value) is None or find(earlier) != find(value):
                raise fault(f"{name} is given as both '{earlier}' and '{value}'")
    return values


def whole_number(text: str) -> int:
    """Takes 1e6, 1_000_000 and 1,000,000 too."""
    if re.fullmatch(r"\d+|\d{1,3}([,_]\d{3})+", text, re.ASCII):
        return int(re.sub("[,_]", "", text))
    number = number_of(text)
    if number is None or number < 0 or not number.is_integer():
        raise ArgumentTypeError(f"'{text}' is not a whole number from 0 up")
    return int(number)


def _positive(text: str) -> float:
    number = number_of(text.removesuffix("s"))
    if number is None or number <= 0:
        raise ArgumentTypeError(f"'{text}' is not a number above 0")
    return number


def _level(text: str) -> float:
    level = (number_of(text.removesuffix("%")) or 0) / (100 if text.endswith("%") else 1)
    if not 0 < level < 1:
        raise ArgumentTypeError(f"'{text}' is not a level such as 0.95 or 95%")
    return level


def _size(text: str) -> int:
    try:
        return parse_size(text)
    except Error as error:
        raise ArgumentTypeError(str(error)) from None
