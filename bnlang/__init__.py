"""A small text language for Bayesian networks, and its engine.

Names are imported on first use, so that a command pays only for what it runs. To export one, add it to both lists.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bnlang.base.errors import Error as Error
    from bnlang.base.errors import Notice as Notice
    from bnlang.formats.files import convert as convert
    from bnlang.formats.files import load as load
    from bnlang.formats.files import save as save
    from bnlang.inference.answer import Answer as Answer
    from bnlang.inference.gibbs.settings import NotConverged as NotConverged
    from bnlang.inference.query import infer as infer
    from bnlang.inference.questions.explain import Explanation as Explanation
    from bnlang.inference.questions.explain import explain as explain
    from bnlang.inference.questions.structure import blanket as blanket
    from bnlang.inference.questions.structure import independent as independent
    from bnlang.inference.sampling.sample import sample as sample
    from bnlang.language.reader import parse as parse
    from bnlang.learning.intervals import intervals as intervals
    from bnlang.learning.learn import learn as learn
    from bnlang.learning.scoring.evaluate import evaluate as evaluate
    from bnlang.learning.scoring.predict import predict as predict
    from bnlang.learning.structure.discover import discover as discover
    from bnlang.model.network import Network as Network
    from bnlang.views.diagram.draw import draw as draw
    from bnlang.views.explorer.serve import serve as serve
    from bnlang.views.plots.boundaries import boundaries as boundaries
    from bnlang.views.plots.plot import plot as plot
    from bnlang.views.plots.plot import plot_report as plot_report
    from bnlang.views.summary import check as check

__version__ = "0.1.0"

_MODULE_OF = {
    "Answer": "inference.answer",
    "Error": "base.errors",
    "Explanation": "inference.questions.explain",
    "Network": "model.network",
    "NotConverged": "inference.gibbs.settings",
    "Notice": "base.errors",
    "blanket": "inference.questions.structure",
    "boundaries": "views.plots.boundaries",
    "check": "views.summary",
    "discover": "learning.structure.discover",
    "draw": "views.diagram.draw",
    "explain": "inference.questions.explain",
    "independent": "inference.questions.structure",
    "evaluate": "learning.scoring.evaluate",
    "infer": "inference.query",
    "convert": "formats.files",
    "intervals": "learning.intervals",
    "learn": "learning.learn",
    "load": "formats.files",
    "parse": "language.reader",
    "plot": "views.plots.plot",
    "plot_report": "views.plots.plot",
    "predict": "learning.scoring.predict",
    "sample": "inference.sampling.sample",
    "save": "formats.files",
    "serve": "views.explorer.serve",
}

if not TYPE_CHECKING:  # Hidden from type checkers, which would otherwise accept any misspelt name.
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'bnlang' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"bnlang.{_MODULE_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULE_OF})
