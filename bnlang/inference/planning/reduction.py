"""Makes a query's factors as small as possible before they are planned."""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Impossible
from bnlang.inference.planning.chaining import chain_orders
from bnlang.model.arrays import Floats, Ints, Mask
from bnlang.model.factor import AnyFactor, Factor, FactorSpace, Highest, Link, LogFactor

_SMALL_LINK = 1 << 15


class Reduced:
    """Factors with all that is certain sliced out.

    `known` holds the variables with one possible state, and `kept` the states left to those that lost some.
    The first `plain` of `factors` came as they are; the rest are the chains of the factors in `noisy`.
    The `log_factors` of measurements multiply them, and have no zeros.
    """

    def __init__(
        self,
        space: FactorSpace,
        factors: Iterable[AnyFactor],
        known: Mapping[int, int],
        log_factors: Sequence[LogFactor] = (),
    ) -> None:
        flat: list[Factor | Link] = []
        self.noisy: list[Highest] = []
        for factor in factors:
            if not isinstance(factor, Highest):
                flat.append(factor)
            elif factor.child in known and factor.level_of_state[known[factor.child]] == 0:
                flat += factor.if_absent()
            else:
                self.noisy.append(factor)
        self.plain = len(flat)
        orders = chain_orders([(*gate.effects,) for gate in self.noisy], [factor.scope for factor in flat], known)
        for factor, parents in zip(self.noisy, orders, strict=True):
            flat += factor.chain(parents, space)
        self.full_sizes = space.sizes
        self.determined = space.determined
        self.known = {variable: 0 for variable, size in enumerate(space.sizes) if size == 1} | dict(known)
        self.kept: dict[int, Ints] = {}
        self.sizes = list(space.sizes)
        for variable in self.known:
            self.sizes[variable] = 1
        self.factors = [self.sliced(factor) for factor in flat]
        self._log_factors = log_factors

    @property
    def log_factors(self) -> list[LogFactor]:
        """Over the states that are left."""
        return [
            LogFactor(self.free(scope), logs[np.ix_(*map(self.states_of, scope))].squeeze())
            for scope, logs in self._log_factors
        ]

    @classmethod
    def of(
        cls,
        model: Numbered,
        findings: Findings,
        variables: Iterable[int],
        space: FactorSpace | None = None,
        extra: Iterable[AnyFactor] = (),
    ) -> "Reduced":
        """The factors of these variables and of the findings, and any `extra` ones over the helpers of `space`."""
        space = space or FactorSpace(list(model.sizes))
        factors = model.factors((variable for variable in variables if variable not in findings.forced), space)
        factors += [Factor((variable,), weights) for variable, weights in findings.likelihoods.items()]
        return cls(space, [*factors, *extra], findings.states, findings.log_factors)

    def states_of(self, variable: int) -> Ints:
        """The states that are left, by their numbers in the full domain."""
        if variable in self.known:
            return np.array([self.known[variable]])
        return self.kept[variable] if variable in self.kept else np.arange(self.sizes[variable])

    def drop_impossible_states(self) -> bool:
        """Drop each state that some factor's zeros rule out, until none is left. True if any was dropped."""
        allowed = _consistent_states(self.factors, self.sizes)
        for variable, mask in allowed.items():
            states = self.kept.pop(variable, np.arange(len(mask)))[mask]
            self.sizes[variable] = len(states)
            if len(states) == 1:
                self.known[variable] = int(states[0])
            else:
                self.kept[variable] = states
        for position, factor in enumerate(self.factors):
            if isinstance(factor, Factor) and not allowed.keys().isdisjoint(factor.scope):
                values = factor.values
                for axis, variable in enumerate(factor.scope):
                    if variable in allowed:
                        values = values.compress(allowed[variable], axis)
                scope = tuple(variable for variable in factor.scope if variable not in self.known)
                self.factors[position] = Factor(scope, values.squeeze())
        return bool(allowed)

    def free(self, scope: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(itertools.filterfalse(self.known.__contains__, scope))

    def ones(self, scope: tuple[int, ...]) -> Factor:
        return Factor(scope, np.broadcast_to(1.0, [self.sizes[variable] for variable in scope]))

    def padding(self, scopes: Iterable[tuple[int, ...]]) -> list[Factor]:
        """Ones for each variable that stands in only one of the scopes, since a plan needs it in two."""
        uses = Counter(variable for scope in scopes for variable in scope)
        lone = [variable for variable, count in uses.items() if count == 1]
        ones = {size: np.ones(size) for size in {self.sizes[variable] for variable in lone}}
        return [Factor((variable,), ones[self.sizes[variable]]) for variable in lone]

    def restored(self, scope: tuple[int, ...], table: Floats) -> Floats:
        """A table over the free part of a scope, put back among all of the scope's states."""
        if self.known.keys().isdisjoint(scope) and self.kept.keys().isdisjoint(scope):
            return table
        states = [self.states_of(variable) for variable in scope]
        whole = np.zeros([self.full_sizes[variable] for variable in scope])
        whole[np.ix_(*states)] = table.reshape([len(axis) for axis in states])
        return whole

    def sliced(self, factor: Factor | Link) -> Factor | Link:
        known = self.known
        if isinstance(factor, Factor):
            if known.keys().isdisjoint(factor.scope):
                return factor
            at = tuple([known.get(variable, _EVERY_STATE) for variable in factor.scope])
            return Factor(self.free(factor.scope), factor.values[(*at, ...)])
        *inputs, output = factor.scope
        outcome = factor.outcome[(*[known.get(variable, _EVERY_STATE) for variable in inputs], ...)]
        if output in known:
            return Factor(self.free(factor.scope), np.asarray(outcome == known[output], np.float64))
        link = Link(self.free(factor.scope), outcome)
        return link.as_factor(self.sizes[output]) if outcome.size * self.sizes[output] <= _SMALL_LINK else link


_EVERY_STATE = slice(None)


def _consistent_states(factors: list[Factor | Link], sizes: list[int]) -> dict[int, Mask]:
    """Arc consistency. Gives the states left to each variable that lost some; those of a large link lose none."""
    exempt = {variable for factor in factors if isinstance(factor, Link) for variable in factor.scope}
    rules = [(f.scope, f.values > 0) for f in factors if isinstance(f, Factor) and not f.values.all()]
    rules_of: dict[int, list[int]] = defaultdict(list)
    for rule, (scope, _) in enumerate(rules):
        for variable in scope:
            rules_of[variable].append(rule)
    allowed: dict[int, Mask] = {}
    pending, waiting = deque(range(len(rules))), set(range(len(rules)))
    while pending:
        rule = pending.popleft()
        scope, possible = rules[rule]
        for axis, variable in enumerate(scope):
            if variable in allowed:
                possible = possible & allowed[variable].reshape([-1] + [1] * (len(scope) - axis - 1))
        cells = np.nonzero(np.atleast_1d(possible))
        if not len(cells[0]):
            raise Impossible
        for variable, states in zip(scope, cells, strict=False):
            mask = np.zeros(sizes[variable], bool)
            mask[states] = True
            before = np.count_nonzero(allowed[variable]) if variable in allowed else sizes[variable]
            if variable not in exempt and np.count_nonzero(mask) < before:
                allowed[variable] = mask
                pending.extend(other for other in rules_of[variable] if other not in waiting)
                waiting.update(rules_of[variable])
        waiting.discard(rule)
    return allowed
