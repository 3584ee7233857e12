"""Inference by listing every combination of states. It serves small networks, and is the oracle for the rest."""

import math
from collections.abc import Sequence

import numpy as np

from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Beliefs, Impossible, TooLarge
from bnlang.model.arrays import logs_of

_BYTES_PER_COMBINATION = 40


def enumerate_beliefs(model: Numbered, findings: Findings, scopes: Sequence[tuple[int, ...]], memory: int) -> Beliefs:
    relevant = findings.relevant(model, scopes)
    free = [v for v in relevant if v not in findings.states and model.sizes[v] > 1]
    shape = [model.sizes[variable] for variable in free]
    needed = math.prod(shape[:100]) * _BYTES_PER_COMBINATION
    if needed > memory:
        raise TooLarge(needed, is_lower_bound=len(shape) > 100)

    states = {variable: np.array(findings.states.get(variable, 0)) for variable in relevant}
    states.update(zip(free, np.indices(shape, sparse=True), strict=True))
    log_joint = np.zeros(shape)
    for variable in relevant:
        if variable not in findings.forced:
            rows = model.distributions[variable].log_probabilities([states[p] for p in model.parents[variable]])
            log_joint += rows[(*np.indices(rows.shape[:-1], sparse=True), states[variable])]
        if variable in findings.likelihoods:
            log_joint += logs_of(findings.likelihoods[variable])[states[variable]]
    for scope, logs in findings.log_factors:
        log_joint += logs[tuple(states[variable] for variable in scope)]

    peak = float(log_joint.max())
    if peak == -math.inf:
        raise Impossible
    joint = np.exp(log_joint - peak)
    total = float(joint.sum())
    tables = []
    for scope in scopes:
        sizes = [model.sizes[variable] for variable in scope]
        cells = np.broadcast_to(np.ravel_multi_index([states[variable] for variable in scope], sizes), shape)
        sums = np.bincount(cells.ravel(), joint.ravel(), math.prod(sizes))
        tables.append(sums.reshape(sizes) / sums.sum())
    return Beliefs(peak + math.log(total), tables)
