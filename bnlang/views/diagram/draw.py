"""From a network to a picture in a file."""

from collections.abc import Mapping

from bnlang.base.errors import did_you_mean, fault
from bnlang.base.files import PathLike, plain_suffix, replacing
from bnlang.inference.findings import Given
from bnlang.inference.gibbs.settings import DEFAULTS
from bnlang.inference.methods import DEFAULT_MEMORY
from bnlang.inference.query import infer
from bnlang.model.network import Network
from bnlang.model.variable import Variable
from bnlang.views.diagram.dot import dot_source
from bnlang.views.diagram.render import FORMATS, render
from bnlang.views.diagram.scene import Scene
from bnlang.views.summary import check
from bnlang.views.wording import Value

STYLES = ("auto", "bars", "plain")
MOST_VARIABLES_WITH_BARS = 60


def draw(
    network: Network,
    path: PathLike,
    given: Given | None = None,
    do: Given | None = None,
    style: str = "auto",
    method: str = "auto",
    memory: str | int = DEFAULT_MEMORY,
    seed: int | None = None,
    tolerance: float = DEFAULTS.tolerance,
    time: float = DEFAULTS.time,
    chains: int = DEFAULTS.chains,
) -> None:
    """Save a diagram as SVG, PNG, PDF or DOT, by the extension of `path`.

    The style "bars" shows every posterior, found as by `infer`; "plain" shows the structure and findings alone.
    "auto" is plain for a big network, or one that is not learned yet.
    """
    kind = plain_suffix(path).removeprefix(".")
    if kind not in FORMATS:
        raise fault(f"cannot tell what kind of picture {path} is", hint="end its name in .svg, .png, .pdf or .dot")
    if _wants_bars(network, style):
        answer = infer(network, None, given, do, method, memory, seed, tolerance, time, chains)
        scene = Scene(network, answer.given, answer.do, answer)
    else:
        scene = Scene(network, _checked(network, {**network.observed, **(given or {})}), _checked(network, do or {}))
    picture = render(dot_source(scene), kind)
    with replacing(path) as file:
        file.write(picture)


def _wants_bars(network: Network, style: str) -> bool:
    if style not in STYLES:
        raise fault(f"there is no style '{style}'", hint=did_you_mean(style, STYLES) or f"use {', '.join(STYLES)}")
    if style == "auto":
        return len(network.variables) <= MOST_VARIABLES_WITH_BARS and not check(network).unlearned
    return style == "bars"


def _checked(network: Network, values: Given) -> dict[str, Value]:
    """Findings with their states spelt as declared. A plain diagram runs no query that would check them."""
    return {name: _value(network.variable(name), value) for name, value in values.items()}


def _value(variable: Variable, value: object) -> Value:
    if isinstance(value, Mapping):
        value = [state for state, likelihood in value.items() if likelihood]
    if isinstance(value, list | tuple | set | frozenset):
        return [variable.states[index] for index in sorted(map(variable.state_index, value))]
    return variable.states[variable.state_index(value)]
