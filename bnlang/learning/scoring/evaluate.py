"""`evaluate`: how well a model predicts one column from the others, as it stands or by cross-validation."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from bnlang.base.errors import Error, fault
from bnlang.base.options import require_whole_numbers
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.data.reading import Data, DataLike, open_data
from bnlang.data.rows import MISSING, Rows
from bnlang.inference.engine import engine_of
from bnlang.inference.methods import DEFAULT_MEMORY
from bnlang.inference.rows.scores import score
from bnlang.learning.batches import Batch
from bnlang.learning.learn import learn
from bnlang.learning.partitions import Cluster, connected, partitions_of
from bnlang.learning.scoring.evaluation import Evaluation, Tally
from bnlang.learning.scoring.folds import Fold, Side
from bnlang.learning.scoring.leaks import refuse_leaks
from bnlang.model.arguments import require_network
from bnlang.model.network import Network

_LEAST_CHANCE = 1e-300


def evaluate(
    network: Network,
    data: DataLike,
    target: str,
    folds: int | None = None,
    seed: int | None = None,
    estimate: str = "posterior",
    refit: bool = False,
    memory: str | int = DEFAULT_MEMORY,
    cluster: Cluster = None,
) -> Evaluation:
    """With `folds`, each row is scored by a model learned without it. The other options are as in `learn`."""
    require_network(network)
    require_whole_numbers(folds=(folds, 2), seed=(seed, 0))
    if folds is None and (refit or estimate != "posterior"):
        raise fault("without folds nothing is learned, so estimate and refit do not apply", hint="add --folds 5")
    if not isinstance(target, str) or network.variable(target).domain.is_real or target in network.observed:
        raise fault(f"the target must be one variable that has states and no `observe`, and {target} is not")
    limit, opened = parse_size(memory), open_data(data, network.variables.values())
    if target not in opened.present:
        raise fault(f"the data has no column for {target}, so there is nothing to compare predictions with")
    if folds:
        refuse_leaks(network, opened, target, folds)
    tally = None
    with connected(cluster) as client, task("Evaluating", folds) as progress:
        for number in range(folds or 1):
            model, tested = network, opened
            if folds:
                fold = Fold(target, number, folds, seed or 0)
                model = learn(
                    network, Side(opened, fold, False), estimate, refit, seed=seed, memory=limit, cluster=client
                )
                tested = Side(opened, fold, True).with_variables(model.variables.values())
            tally = tally or Tally(model.variables[target])
            before = tally.rows
            engine_of(model)  # A model that is not learned is refused before any row is read.
            for part in partitions_of(tested, client).map(partial(_tally, model, target, limit)):
                tally += part
            if tally.rows == before:
                many = f"only {number:,} rows have" if number > 1 else "only one row has" if number else "no row has"
                raise fault(f"{many} a value for {target}", hint="use fewer folds" if number > 1 else None)
            progress.update(number + 1)
    assert tally is not None
    if folds:
        tally.unlabelled = _unlabelled(opened.with_variables([model.variables[target]]), target)
    return tally.evaluation(folds)


def _tally(network: Network, target: str, memory: int, batch: Batch) -> Tally:
    tally, is_labelled = Tally(network.variables[target]), batch.rows.states[target] != MISSING
    rows = batch.rows if is_labelled.all() else batch.rows.take(is_labelled)
    tally.unlabelled = batch.rows.count - rows.count
    if rows.count:
        others = {name: column for name, column in rows.states.items() if name != target}
        scores = score(engine_of(network).select((target,)), replace(rows, states=others), memory)
        truths, chances = rows.states[target].astype(np.intp), scores.posteriors[target]
        of_truth = chances[truths, np.arange(rows.count)]
        is_tiny = of_truth < _LEAST_CHANCE
        log_loss = -np.log(of_truth[~is_tiny]).sum()
        if is_tiny.any():
            log_loss += scores.log_evidence[is_tiny].sum() - _log_likelihood(network, rows.take(is_tiny), memory)
        tally.add(truths, chances, float(log_loss))
    return tally


def _log_likelihood(network: Network, rows: Rows, memory: int) -> float:
    """Of rows with their labels. It tells a chance too small for a float from one that is truly 0."""
    try:
        return float(score(engine_of(network).no_selection, rows, memory).log_evidence.sum())
    except Error:
        return -math.inf


def _unlabelled(data: Data, target: str) -> int:
    return sum(int(np.count_nonzero(rows.states[target] == MISSING)) for rows in data.chunks())
