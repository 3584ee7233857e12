"""`evaluate`: how well a model predicts one column from the others, as it stands or by cross-validation."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from bnlang.base.errors import Error, fault
from bnlang.base.limits import MOST_TABLE_ENTRIES
from bnlang.base.options import require_whole_numbers
from bnlang.base.progress import task
from bnlang.base.sizes import parse_size
from bnlang.data.reading import Data, DataLike, open_data
from bnlang.data.rows import MISSING, Rows
from bnlang.inference.engine import engine_of
from bnlang.inference.methods import DEFAULT_MEMORY
from bnlang.inference.rows.scores import note_sampled, score
from bnlang.learning.batches import Batch
from bnlang.learning.learn import learn
from bnlang.learning.partitions import Cluster, connected, partitions_of
from bnlang.learning.scoring.evaluation import Evaluation, Tally
from bnlang.learning.scoring.folds import Deal, Side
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
    trust_priors: bool = False,
) -> Evaluation:
    """With `folds`, each row is scored by a model learned without it.

    `trust_priors` says that the model's priors, however strong, were not learned from these rows. The other options are
    as in `learn`.
    """
    require_network(network)
    require_whole_numbers(folds=(folds, 2), seed=(seed, 0))
    if folds is None and (refit or estimate != "posterior"):
        raise fault("without folds nothing is learned, so estimate and refit do not apply", hint="add --folds 5")
    if not isinstance(target, str) or network.variable(target).domain.is_real or target in network.observed:
        raise fault(f"the target must be one variable that has states and no `observe`, and {target} is not")
    limit, opened = parse_size(memory), open_data(data, network.variables.values())
    if target not in opened.present:
        raise fault(f"the data has no column for {target}, so there is nothing to compare predictions with")
    if folds and not trust_priors:
        refuse_leaks(network, opened, target, folds)
    with connected(cluster) as client:
        tested = partial(_tested, target=target, memory=limit, client=client)
        if folds:
            learned = partial(learn, network, estimate=estimate, refit=refit, seed=seed, memory=limit, cluster=client)
            tally = _cross_validated(opened, Deal(target, folds, seed or 0), learned, tested)
        elif not (tally := tested(network, opened)).rows:
            raise _too_few_labels(0, target)
    note_sampled(tally.sampled)
    return tally.evaluation(folds)


def _cross_validated(
    data: Data, deal: Deal, learned: Callable[[Data], Network], tested: Callable[[Network, Data], Tally]
) -> Tally:
    tally = None
    with task("Evaluating", deal.folds) as progress:
        for fold in range(deal.folds):
            model = learned(Side(data, deal, fold, is_held_out=False))
            own = tested(model, Side(data, deal, fold, is_held_out=True).with_variables(model.variables.values()))
            if not own.rows:
                raise _too_few_labels(fold, deal.target)
            tally = own if tally is None else tally.plus(own)
            progress.update(fold + 1)
    assert tally is not None
    tally.unlabelled = _unlabelled(data.with_variables([model.variables[deal.target]]), deal.target)
    return tally


def _too_few_labels(count: int, target: str) -> Error:
    many = f"only {count:,} rows have" if count > 1 else "only one row has" if count else "no row has"
    return fault(f"{many} a value for {target}", hint="use fewer folds" if count > 1 else None)


def _tested(network: Network, data: Data, target: str, memory: int, client: Cluster) -> Tally:
    engine_of(network)  # A model that is not learned is refused before any row is read.
    if len(network.variables[target].domain) ** 2 > MOST_TABLE_ENTRIES:
        raise fault(f"the confusion matrix of {target} would pass the limit of {MOST_TABLE_ENTRIES:,} entries")
    tallies = partitions_of(data, client).map(partial(_tally, network, target, memory))
    return reduce(Tally.plus, tallies, Tally(network.variables[target]))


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
        if is_tiny.any():  # A sampled row may have no log-evidence, and then its chance stays 0.
            log_loss += scores.log_evidence[is_tiny].sum() - _log_likelihood(network, rows.take(is_tiny), memory)
        tally.sampled = int(scores.is_sampled.sum())
        tally.add(truths, chances, math.inf if math.isnan(log_loss) else float(log_loss))
    return tally


def _log_likelihood(network: Network, rows: Rows, memory: int) -> float:
    """Of rows with their labels. It tells a chance too small for a float from one that is truly 0."""
    try:
        return float(score(engine_of(network).no_selection, rows, memory).log_evidence.sum())
    except Error:
        return -math.inf


def _unlabelled(data: Data, target: str) -> int:
    return sum(int(np.count_nonzero(rows.states[target] == MISSING)) for rows in data.chunks())
