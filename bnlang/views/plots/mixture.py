"""One or two real variables as a mixture of normals, each with its class and its losses. `infer` gives every number."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import fault, listing
from bnlang.inference.query import infer
from bnlang.model.arrays import Floats, Ints
from bnlang.model.decision import Decision
from bnlang.model.network import Network
from bnlang.model.variable import Variable

MOST_COMBINATIONS = 256


class Mixture(NamedTuple):
    """The arrays' first axis is the component. The normals are distinct, so one that classes share cancels exactly.

    `shares` is [component, class] and sums to 1. `costs` is [component, choice]: the share times the loss, summed over
    classes. With no decision the choices are the classes, and a wrong one costs 1.
    """

    reals: list[str]
    by: Variable | None
    decision: Decision | None
    means: Floats
    sds: Floats
    correlations: Floats
    shares: Floats
    costs: Floats

    @property
    def classes(self) -> tuple[str, ...]:
        return self.by.states if self.by else ("all",)

    @property
    def choices(self) -> tuple[str, ...]:
        return self.decision.actions.states if self.decision else self.classes

    def without_loss(self) -> "Mixture":
        return self._replace(decision=None, costs=self.shares @ (1 - np.eye(len(self.classes))))

    def log_densities(self, *coordinates: Floats) -> Floats:
        """[component, point]"""
        scores = [(values - self.means[:, at, None]) / self.sds[:, at, None] for at, values in enumerate(coordinates)]
        rho = self.correlations[:, None]
        squares = scores[0] ** 2 + sum((second - rho * scores[0]) ** 2 / (1 - rho**2) for second in scores[1:])
        norms = np.log(self.sds * math.sqrt(math.tau)).sum(axis=1, keepdims=True) + np.log1p(-(rho**2)) / 2
        return np.asarray(-squares / 2 - norms)

    def mixed(self, amounts: Floats, logs: Floats) -> Floats:
        """[column, point]: the posteriors for `shares`, or the risks for `costs`."""
        densities = np.exp(logs - logs.max(axis=0))
        return np.asarray(amounts.T @ densities / (self.shares.sum(axis=1) @ densities))

    def best(self, logs: Floats) -> Ints:
        """The cheapest choice at each point; a tie goes to the first. Comparing by pairs stays sound in far tails."""
        best = np.zeros(logs.shape[1], np.intp)
        for choice in range(1, len(self.choices)):
            own, rival = self.costs[:, choice, None], self.costs[:, best]
            differs = np.abs(own - rival) > 1e-12 * np.abs(own)
            kept = np.where(differs, logs, -1e300)
            best[(differs * (own - rival) * np.exp(kept - kept.max(axis=0))).sum(axis=0) < 0] = choice
        return best


def mixture_of(network: Network, names: Sequence[str]) -> Mixture:
    """`names` holds the real variables, and may hold the class and the decision."""
    named = [network.variable(name) for name in names if name not in network.decisions]
    reals = [variable.name for variable in named if variable.domain.is_real]
    discrete = [variable for variable in named if not variable.domain.is_real]
    if len(reals) not in (1, 2) or len(discrete) > 1:
        raise fault(
            f"cannot plot {listing(names)} together", hint="name one or two real variables, and at most a class"
        )
    if known := [name for name in reals if name in network.observed]:
        raise fault(f"the model observes {known[0]}, so it has no density")
    causes = _discrete_causes(network, reals)
    decision = _decision(network, names, [variable.name for variable in discrete] or causes)
    read = list(decision.parents if decision else ())
    by = discrete[0] if discrete else next((network.variables[name] for name in [*read, *causes]), None)
    measured = [name for name in network.observed if network.variables[name].domain.is_real]
    scope = [*([by.name] if by else []), *read, *causes, *_discrete_causes(network, measured)]
    return _gathered(network, reals, by, decision, _combinations(network, list(dict.fromkeys(scope))))


def _discrete_causes(network: Network, reals: Sequence[str]) -> list[str]:
    """The discrete parents of these variables and of their real ancestors, the nearest first."""
    found = list(reals)
    for name in found:
        if network.variables[name].domain.is_real:
            found += [parent for parent in network.nodes[name].parents if parent not in found]
    return [name for name in found if not network.variables[name].domain.is_real]


def _decision(network: Network, names: Sequence[str], classes: Sequence[str]) -> Decision | None:
    named = [network.decisions[name] for name in names if name in network.decisions]
    fitting = named or [own for own in network.decisions.values() if set(own.parents) & set(classes)]
    if len(fitting) > 1:
        raise fault(f"several decisions apply: {listing([own.name for own in fitting])}", hint="name one of them")
    return fitting[0] if fitting else None


def _combinations(network: Network, scope: Sequence[str]) -> list[tuple[dict[str, str], float]]:
    free = [name for name in scope if name not in network.observed]
    if math.prod(len(network.variables[name].domain) for name in free) > MOST_COMBINATIONS:
        raise fault(f"{listing(free)} have more than the limit of {MOST_COMBINATIONS} combinations for a plot")
    fixed = {name: str(network.observed[name]) for name in scope if name not in free}
    if not free:
        return [(fixed, 1.0)]
    rows = infer(network, free, method="exact", joint=True).joint or []
    return [(fixed | row["states"], row["p"]) for row in rows if row["p"] > 0]


def _gathered(
    network: Network,
    reals: list[str],
    by: Variable | None,
    decision: Decision | None,
    combinations: Sequence[tuple[dict[str, str], float]],
) -> Mixture:
    normals, which = np.unique(
        [_normal(network, reals, states) for states, _ in combinations], axis=0, return_inverse=True
    )
    shares = np.zeros((len(normals), len(by.domain) if by else 1))
    costs = np.zeros((len(normals), len(decision.actions) if decision else 0))
    for component, (states, chance) in zip(which.ravel(), combinations, strict=True):
        index = {name: network.variables[name].domain.index[state] for name, state in states.items()}
        shares[component, index[by.name] if by else 0] += chance
        if decision:
            costs[component] += chance * decision.losses[tuple(index[parent] for parent in decision.parents)]
    means, sds = np.split(normals[:, :-1], 2, axis=1)
    mixture = Mixture(reals, by, decision, means, sds, normals[:, -1], shares, costs)
    return mixture if decision else mixture.without_loss()


def _normal(network: Network, reals: Sequence[str], states: Mapping[str, str]) -> list[float]:
    """The means, the standard deviations and the correlation, given these states."""
    moments = infer(network, reals, states, method="exact").moments
    means, sds = ([moments[name][moment] for name in reals] for moment in ("mean", "sd"))
    if len(reals) == 1:
        return [*means, *sds, 0.0]
    # One standard deviation of the first variable moves the second's mean by the correlation times its own.
    moved = infer(network, reals[1], {**states, reals[0]: means[0] + sds[0]}, method="exact").moments[reals[1]]
    shift = moved["mean"] - means[1]
    return [*means, *sds, float(np.clip(shift / math.hypot(shift, moved["sd"]), -1 + 1e-12, 1 - 1e-12))]
