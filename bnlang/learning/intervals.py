"""Credible intervals for probabilities that have a Beta or Dirichlet prior or posterior."""

import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bnlang.base.errors import Notice, fault, listing
from bnlang.language.filled_in import filled_in
from bnlang.learning.kinds.dirichlet import DirichletRows
from bnlang.learning.unknowns import Unknowns
from bnlang.model.arguments import names_in, require_network
from bnlang.model.network import Network


class Interval(NamedTuple):
    """For the probability of one state in one row. `when` is the row's condition, and `worth` its cases."""

    variable: str
    when: str
    state: str
    mean: float
    low: float
    high: float
    worth: float


def intervals(network: Network, variables: str | Iterable[str] | None = None, level: float = 0.95) -> list[Interval]:
    """The equal-tailed interval that holds each probability with chance `level`. A bool gives only that of true."""
    require_network(network)
    if not (isinstance(level, float | int) and 0 < level < 1):
        raise fault(f"a level is between 0 and 1, such as 0.95, but this is {level!r}")
    asked = names_in(variables)
    wanted = {name: {variable.name for variable in network.variables_named(name)} for name in asked}
    every_wanted = {name for names in wanted.values() for name in names}
    posteriors = [
        rows
        for rows in Unknowns(network).parameters
        if isinstance(rows, DirichletRows) and rows.worth.any() and (not asked or rows.names & every_wanted)
    ]
    guessed = filled_in(network)
    found = [interval for rows in posteriors if not rows.names & guessed for interval in _intervals(rows, level)]
    if withheld := listing([rows.site.target for rows in posteriors if rows.names & guessed]):
        message = f"there is no honest interval for {withheld}: EM filled in some of the cases behind the worth"
        if asked or not found:
            raise fault(message, hint="for intervals, learn from rows that give each variable and its parents")
        warnings.warn(message, Notice, stacklevel=2)
    covered = {name for rows in posteriors for name in rows.names}
    if lacking := [name for name in asked if not wanted[name] & covered] or ["this model"] * (not found):
        hint = "intervals need numbers with a `worth`: learn them with the default estimate"
        raise fault(f"there is no Beta or Dirichlet posterior for {listing(lacking)}", hint=hint)
    return found


def _intervals(rows: DirichletRows, level: float) -> Iterator[Interval]:
    from scipy.special import betaincinv

    own, others = rows.prior, rows.prior.sum(axis=1, keepdims=True) - rows.prior
    means = own / (own + others)
    is_open = (own > 0) & (others > 0)
    low, high = (np.where(is_open, betaincinv(own, others, tail), means) for tail in (0.5 - level / 2, 0.5 + level / 2))
    states = rows.domain.states[:1] if rows.domain.is_bool else rows.domain.states
    for row, when in rows.conditions(rows.worth[:, 0] > 0):
        for at, state in enumerate(states):
            numbers = means[row, at], low[row, at], high[row, at], rows.worth[row, 0]
            yield Interval(rows.site.target, when, state, *map(float, numbers))
