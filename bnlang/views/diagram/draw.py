"""From a network to a picture in a file."""

from collections.abc import Mapping
from typing import Any

from bnlang.base.errors import did_you_mean, fault
from bnlang.base.files import PathLike, plain_suffix, replacing
from bnlang.inference.query import infer
from bnlang.model.network import Network
from bnlang.views.diagram.dot import dot_source
from bnlang.views.diagram.render import FORMATS, render
from bnlang.views.diagram.scene import Scene
from bnlang.views.summary import check

STYLES = ("auto", "bars", "plain")
MOST_VARIABLES_WITH_BARS = 60


def draw(
    net: Network,
    path: PathLike,
    given: Mapping[str, Any] | None = None,
    do: Mapping[str, Any] | None = None,
    style: str = "auto",
    method: str = "auto",
    memory: int | str = "2GB",
) -> None:
    """Save a diagram as SVG, PNG, PDF or DOT, by the extension of `path`.

    The style "bars" shows every posterior, found as by `infer`; "plain" shows the structure and findings alone.
    "auto" is plain for a big network, or one that is not learned yet.
    """
    kind = plain_suffix(path).removeprefix(".")
    if kind not in FORMATS:
        raise fault(f"cannot tell what kind of picture {path} is", hint="end its name in .svg, .png, .pdf or .dot")
    if _wants_bars(net, style):
        answer = infer(net, given=given, do=do, method=method, memory=memory)
        scene = Scene(net, answer.given, answer.do, answer)
    else:
        scene = Scene(net, _states(net, {**net.observed, **(given or {})}), _states(net, do or {}))
    picture = render(dot_source(scene), kind)
    with replacing(path) as file:
        file.write(picture)


def _wants_bars(net: Network, style: str) -> bool:
    if style not in STYLES:
        raise fault(f"there is no style '{style}'", hint=did_you_mean(style, STYLES) or f"use {', '.join(STYLES)}")
    if style == "auto":
        return len(net.variables) <= MOST_VARIABLES_WITH_BARS and not check(net).unlearned
    return style == "bars"


def _states(net: Network, values: Mapping[str, Any]) -> dict[str, str]:
    return {name: net.variable(name).states[net.variable(name).state_index(value)] for name, value in values.items()}
