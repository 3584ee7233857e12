"""`discover`: data in, and a learned model out."""

import math
import warnings
from collections.abc import Iterable

import numpy as np

from bnlang.base.errors import Notice, fault, listing
from bnlang.data.column_types import column_named, open_typed
from bnlang.data.reading import Data, DataLike
from bnlang.language.reader import parse
from bnlang.learning.learn import learn
from bnlang.learning.report import Learned
from bnlang.learning.structure.blanks import despite_blanks
from bnlang.learning.structure.cells import Cells, Graph, gather, naive
from bnlang.learning.structure.decision_tree import grow_tree
from bnlang.learning.structure.links import Link, Links, links_among
from bnlang.learning.structure.options import check_options
from bnlang.learning.structure.text import graph_text, tree_text

_BDEU_WORTH = 1.0
_QUICK_RESTARTS = 2


def discover(
    data: DataLike,
    kind: str = "search",
    target: str | None = None,
    seed: int | None = None,
    score: str = "bic",
    require: Iterable[Link] = (),
    forbid: Iterable[Link] = (),
    restarts: int | None = None,
) -> Learned:
    """A model whose variables, links and numbers all come from the rows of a file, of several, or of a frame.

    `kind` is "search" for the graph with the best `score` ("bic" or "bdeu") that has the links in `require` and none in
    `forbid`, such as "A->B". "naive", "tan" and "tree" give a classifier of `target`.
    """
    check_options(kind, target, score, bool(require or forbid), seed, restarts)
    typed, generator = open_typed(data, target), np.random.default_rng(seed or 0)
    if kind == "search":
        links = links_among(list(typed.variables.values()), require, forbid)
        graph = _searched(gather(typed, generator), links, score, restarts, generator)
        comment = f"Found by search, scored by {score.upper()}. A link shows dependence, and need not be a cause."
        text = graph_text(comment, list(typed.variables.values()), graph)
    elif kind == "tree":
        text = _tree(_without_reals(typed), str(target), generator)
    else:
        text = _bayes_classifier(typed, str(target), kind == "tan", generator)
    return learn(parse(text, "<discovered>"), typed, seed=seed)


def _searched(cells: Cells, links: Links, score: str, restarts: int | None, generator: np.random.Generator) -> Graph:
    from bnlang.learning.structure.scores import Scores
    from bnlang.learning.structure.search import search

    def choose(filled: Cells, earlier: Graph | None, is_last: bool) -> Graph:
        scores = Scores(filled, 0.5 * math.log(filled.rows), _BDEU_WORTH * (score == "bdeu"))
        return search(scores, links, restarts if is_last else _QUICK_RESTARTS, generator, earlier)

    return despite_blanks(cells, choose, generator)


def _bayes_classifier(data: Data, target: str, is_augmented: bool, generator: np.random.Generator) -> str:
    variables, label = list(data.variables.values()), _number_of(target, data)
    if not is_augmented:
        return graph_text("Naive Bayes.", variables, naive(len(variables), label))
    from bnlang.learning.structure.augmented import tree_augmented

    graph = despite_blanks(gather(data, generator), lambda filled, *_: tree_augmented(filled, label), generator)
    return graph_text("Tree-augmented Naive Bayes.", variables, graph)


def _tree(data: Data, target: str, generator: np.random.Generator) -> str:
    label = _number_of(target, data)
    leaves = grow_tree(gather(data, generator), label, generator)
    return tree_text("A decision tree, with a row for each leaf.", list(data.variables.values()), label, leaves)


def _without_reals(data: Data) -> Data:
    reals = [name for name, variable in data.variables.items() if variable.domain.is_real]
    if len(reals) + 1 == len(data.variables):
        hint = "the kinds naive and tan use real columns too" if reals else None
        raise fault("a tree needs a discrete column besides its target", hint=hint)
    if reals:
        warnings.warn(f"left out (a tree asks only about discrete columns): {listing(reals)}", Notice, stacklevel=3)
    return data.with_variables(variable for variable in data.variables.values() if not variable.domain.is_real)


def _number_of(name: str, data: Data) -> int:
    names = list(data.variables)
    return names.index(column_named(name, names))
