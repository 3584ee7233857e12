"""From a network to a picture in a file."""

from typing import Any

from bnlang.base.files import PathLike, format_named, write_bytes
from bnlang.base.options import require_choice
from bnlang.inference.findings import FindingsReader, Given
from bnlang.inference.gibbs.settings import DEFAULTS
from bnlang.inference.methods import DEFAULT_MEMORY
from bnlang.inference.numbered import Numbered
from bnlang.inference.query import infer
from bnlang.model.arguments import require_network
from bnlang.model.network import Network
from bnlang.views.diagram.dot import dot_source
from bnlang.views.diagram.render import render
from bnlang.views.diagram.scene import Scene
from bnlang.views.summary import check
from bnlang.views.unqueried import unqueried

_FORMATS = ("svg", "png", "pdf", "dot")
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
    require_network(network)
    kind = format_named(path, _FORMATS, "picture")
    settings = {
        "method": method,
        "memory": memory,
        "seed": seed,
        "tolerance": tolerance,
        "time": time,
        "chains": chains,
    }
    write_bytes(path, picture(network, kind, given, do, style, **settings))


def picture(
    network: Network,
    kind: str,
    given: Given | None = None,
    do: Given | None = None,
    style: str = "auto",
    **settings: Any,
) -> bytes:
    """What `draw` saves in a file whose extension is `kind`. The `settings` are those of `infer`."""
    if _wants_bars(network, style):
        answer = infer(unqueried(network), None, given, do, **settings)
        scene = Scene(network, answer.given, answer.do, answer)
    else:
        model, findings = network.derived(Numbered), network.derived(FindingsReader).read(given, do)
        scene = Scene(network, findings.by_name(model, forced=False), findings.by_name(model, forced=True))
    dot = dot_source(scene)
    return dot.encode() if kind == "dot" else render(dot, kind)


def _wants_bars(network: Network, style: str) -> bool:
    require_choice("style", style, STYLES)
    if style == "auto":
        return len(network.variables) <= MOST_VARIABLES_WITH_BARS and not check(network).unlearned
    return style == "bars"
