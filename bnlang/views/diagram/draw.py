"""From a network to a picture in a file."""

from bnlang.base.errors import fault
from bnlang.base.files import PathLike, plain_suffix, replacing
from bnlang.base.options import require_choice
from bnlang.inference.findings import FindingsReader, Given
from bnlang.inference.gibbs.settings import DEFAULTS
from bnlang.inference.methods import DEFAULT_MEMORY
from bnlang.inference.numbered import Numbered
from bnlang.inference.query import infer
from bnlang.model.arguments import require_network
from bnlang.model.network import Network
from bnlang.views.diagram.dot import dot_source
from bnlang.views.diagram.render import FORMATS, render
from bnlang.views.diagram.scene import Scene
from bnlang.views.summary import check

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
    kind = plain_suffix(path).removeprefix(".")
    if kind not in FORMATS:
        raise fault(f"cannot tell what kind of picture {path} is", hint="end its name in .svg, .png, .pdf or .dot")
    if _wants_bars(network, style):
        answer = infer(network, None, given, do, method, memory, seed, tolerance, time, chains)
        scene = Scene(network, answer.given, answer.do, answer)
    else:
        model, findings = network.derived(Numbered), network.derived(FindingsReader).read(given, do)
        scene = Scene(network, findings.by_name(model, forced=False), findings.by_name(model, forced=True))
    picture = render(dot_source(scene), kind)
    with replacing(path) as file:
        file.write(picture)


def _wants_bars(network: Network, style: str) -> bool:
    require_choice("style", style, STYLES)
    if style == "auto":
        return len(network.variables) <= MOST_VARIABLES_WITH_BARS and not check(network).unlearned
    return style == "bars"
