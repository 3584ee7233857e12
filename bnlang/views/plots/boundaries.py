"""Where the best choice changes along one real variable, and how often it is wrong. No Matplotlib is needed."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault
from bnlang.model.arguments import names_in, require_network
from bnlang.model.arrays import Floats, Ints
from bnlang.model.network import Network
from bnlang.views.plots.mixture import Mixture, mixture_of

_STEPS = np.arange(-192, 193)
_FAR_SCORES = np.geomspace(4, 1e6, 200)
_ZOOMS = 18


class Boundaries(NamedTuple):
    """`choices` has the best class of `by`, or action of `decision`, for each stretch that `points` cut the line into.

    `bayes_error` is the least chance of naming the wrong class, whatever the loss. `error` is that chance for these
    choices, and None if the actions are not the classes. `expected_loss` is None without a decision.
    """

    variable: str
    by: str
    decision: str | None
    points: list[float]
    choices: list[str]
    bayes_error: float
    error: float | None
    expected_loss: float | None


def boundaries(network: Network, variables: str | Iterable[str]) -> Boundaries:
    """For one real variable. As in `plot`, a discrete variable or a decision may be named beside it."""
    require_network(network)
    mixture = mixture_of(network, list(names_in(variables)))
    if len(mixture.reals) > 1:
        raise fault("boundaries are points along one real variable, but two are named")
    return boundaries_of(mixture)


def boundaries_of(mixture: Mixture) -> Boundaries:
    if mixture.by is None:
        raise fault(f"{mixture.reals[0]} depends on no discrete variable, so there are no classes to tell apart")
    points, chosen = _stretches(mixture)
    cost, choices = _expected(mixture, mixture.costs, points, chosen), [mixture.choices[at] for at in chosen]
    names = mixture.reals[0], mixture.by.name
    if mixture.decision is None:
        return Boundaries(*names, None, points.tolist(), choices, cost, cost, None)
    plain, error = mixture.without_loss(), None
    if set(mixture.choices) == set(mixture.classes):
        error = _expected(mixture, plain.costs, points, np.array([mixture.classes.index(each) for each in choices]))
    least = boundaries_of(plain).bayes_error
    return Boundaries(*names, mixture.decision.name, points.tolist(), choices, least, error, cost)


def _expected(mixture: Mixture, costs: Floats, points: Floats, chosen: Ints) -> float:
    from scipy.special import ndtr

    scores = (np.array([-math.inf, *points, math.inf]) - mixture.means) / mixture.sds
    low, high = scores[:, :-1], scores[:, 1:]
    # Measured from the nearer tail, a tiny mass keeps its digits.
    masses = np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))
    return float((masses * costs[:, chosen]).sum())


def _stretches(mixture: Mixture) -> tuple[Floats, Ints]:
    """Halves every gap whose ends choose differently, until no float is left inside it."""
    places = _probes(mixture)
    places = np.union1d(places, _closest_calls(mixture, places))
    chosen = mixture.best(mixture.log_densities(places))
    while True:
        gaps = np.flatnonzero(np.diff(chosen))
        left, right = places[gaps], places[gaps + 1]
        middles = (left + right) / 2
        is_open = (left < middles) & (middles < right) & (right - left > 1e-16 * mixture.sds.min())
        if not is_open.any():
            return middles, chosen[[0, *(gaps + 1)]]
        at, middles = gaps[is_open] + 1, middles[is_open]
        places, chosen = (
            np.insert(places, at, middles),
            np.insert(chosen, at, mixture.best(mixture.log_densities(middles))),
        )


def _probes(mixture: Mixture) -> Floats:
    """Close together near each normal, on lattices that overlapping normals share, and then far into both tails."""
    spacing = 2 ** np.floor(np.log2(mixture.sds / 16))
    far = _FAR_SCORES * mixture.sds.max()
    near = (np.round(mixture.means / spacing) + _STEPS) * spacing
    return np.unique(
        [*near.ravel(), *mixture.means.ravel(), *(mixture.means.min() - far), *(mixture.means.max() + far)]
    )


def _closest_calls(mixture: Mixture, places: Floats) -> Floats:
    """Where a runner-up comes nearest to winning. A stretch narrower than the probes' spacing can hide only there."""
    logs = mixture.log_densities(places)
    risks, winners = mixture.mixed(mixture.costs, logs), mixture.best(logs)
    leads = risks - risks[winners, np.arange(len(places))]
    sides = np.stack([leads[:, :-2], leads[:, 2:]])
    is_dip = (leads[:, 1:-1] <= sides.min(axis=0)) & (leads[:, 1:-1] < sides.max(axis=0) * (1 - 1e-9))
    rivals, dips = np.nonzero(is_dip & (leads[:, 1:-1] > 0))
    left, right, each = places[dips], places[dips + 2], np.arange(len(dips))
    for _ in range(_ZOOMS):
        tried = np.linspace(left, right, 9)
        risks = mixture.mixed(mixture.costs, mixture.log_densities(tried.ravel())).reshape(len(leads), *tried.shape)
        least = (risks[rivals, :, each] - risks[winners[dips + 1], :, each]).argmin(axis=1).clip(1, 7)
        left, right = tried[least - 1, each], tried[least + 1, each]
    return (left + right) / 2
