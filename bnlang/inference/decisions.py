"""The expected loss of each action, from the posterior over what the loss depends on."""

from collections.abc import Mapping

import numpy as np

from bnlang.data.rows import States
from bnlang.inference.gibbs.averages import error_of_average
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats, Ints
from bnlang.model.decision import Decision

# Risks this close, in proportion to their size, differ by rounding alone.
_TIE = 1e-12
# Between sampled risks this close, either action will do.
_NEAR_TIE = 0.1


def parents_of(decision: Decision, model: Numbered) -> Scope:
    return tuple(model.number[parent] for parent in decision.parents)


def risks_of(decision: Decision, model: Numbered, known: Mapping[int, States], beliefs: Floats) -> Floats:
    """[action, row]. `beliefs` is [cell, row], over the parents that are not `known`, in order of their numbers."""
    parents = parents_of(decision, model)
    axes = sorted(range(len(parents)), key=lambda axis: (parents[axis] not in known, parents[axis]))
    fixed = tuple(known[parents[axis]] for axis in axes if parents[axis] in known)
    losses = decision.losses.transpose(*axes, len(parents))
    if not fixed:
        return losses.reshape(len(beliefs), -1).T @ beliefs
    losses = losses.reshape(*losses.shape[: len(fixed)], len(beliefs), -1)
    return np.asarray(sum(losses[(*fixed, cell)].T * chances for cell, chances in enumerate(beliefs)))


def is_settled(losses: Floats, beliefs: Floats, errors: Floats) -> bool:
    """Whether sampling error leaves no room for a much better action than the best. `losses` is [action, cell].

    A rare outcome with a huge loss can turn a decision while every probability is within its tolerance.
    """
    best = least(losses @ beliefs[:, None])[0]
    extra = losses - losses[best]
    margins = extra @ beliefs
    doubts = 2 * error_of_average(extra, beliefs, errors).usual
    stakes = np.abs(losses) @ beliefs
    return bool((doubts - margins <= _NEAR_TIE * (stakes + stakes[best])).all())


def least(costs: Floats) -> Ints:
    """For each row of [choice, row], the cheapest choice. A tie goes to the one declared first."""
    lowest = costs.min(axis=0)
    lowest += _TIE * np.abs(lowest)
    if len(costs) > costs.shape[1]:
        return np.asarray((costs <= lowest).argmax(axis=0))
    # NumPy's own argmax down a first axis is many times slower.
    chosen, is_later = np.zeros(len(lowest), np.intp), np.ones(len(lowest), bool)
    for own in costs[:-1]:
        is_later &= own > lowest
        chosen += is_later
    return chosen
