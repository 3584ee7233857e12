"""Naive Bayes with a tree among the features."""

import numpy as np

from bnlang.base.progress import task
from bnlang.learning.structure.cells import Cells, Graph, naive
from bnlang.learning.structure.scores import Scores

# What a useless number adds to the log-likelihood on average. Without it, many-valued columns would win every link.
_CHANCE_GAIN = 0.5


def tree_augmented(cells: Cells, target: int) -> Graph:
    """Prim's spanning tree on the features' mutual information given the target, less what chance would give.

    Discrete features join first, since a real one cannot be their parent.
    """
    count, scores = len(cells.sizes), Scores(cells, _CHANCE_GAIN)
    graph, gains = naive(count, target), np.full((count, count), -np.inf)
    discrete, reals = cells.split([variable for variable in range(count) if variable != target])
    with task("Comparing features", count) as comparing:
        for child in (*discrete, *reals):
            own, extended = scores.extended(child, (target,))
            gains[child] = extended - own if np.isfinite(own) else -np.inf
            comparing.update(comparing.done + 1)
    best_gain, best_parent = np.zeros(count), np.full(count, target)
    for waiting in (np.array(discrete), np.array(reals)):
        while len(waiting):
            joining = int(waiting[best_gain[waiting].argmax()])
            graph[joining] = tuple(sorted({target, int(best_parent[joining])}))
            waiting = waiting[waiting != joining]
            is_better = gains[:, joining] > best_gain
            best_gain[is_better], best_parent[is_better] = gains[is_better, joining], joining
    return graph
