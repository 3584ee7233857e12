"""What a query takes as known: observations, likelihoods and interventions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from bnlang.base.errors import Error, Problem, fault
from bnlang.inference.numbered import Numbered
from bnlang.model.arrays import Floats
from bnlang.model.factor import LogFactor
from bnlang.model.network import Network
from bnlang.model.variable import Variable

if TYPE_CHECKING:
    from bnlang.inference.gaussian.measured import Measured

Given = Mapping[str, Any]
"""By variable: a state, a list of possible states, a mapping from states to likelihoods, or a measurement."""

_NOTHING_FORCED: frozenset[int] = frozenset()


class Findings:
    """`states` holds every variable known for certain; those in `forced` were set by an intervention.

    `measured` holds what is known of the real variables. A discrete engine sees that only as `log_factors`.
    """

    __slots__ = ("_density", "forced", "likelihoods", "measured", "states")

    def __init__(
        self,
        states: dict[int, int],
        likelihoods: dict[int, Floats],
        forced: frozenset[int] = _NOTHING_FORCED,
        measured: Measured | None = None,
    ) -> None:
        self.states = states
        self.likelihoods = likelihoods
        self.forced = forced
        self.measured = measured
        self._density: tuple[float, list[LogFactor]] | None = None

    @property
    def log_factors(self) -> list[LogFactor]:
        """The density of the measurements, over discrete variables that are not known, less a constant."""
        return [] if self.measured is None else self._likelihood(self.measured)[1]

    def whole_log_evidence(self, found: float) -> float:
        """An engine's ln P(evidence), plus the constant. That is kept apart, since far out it would swamp the rest."""
        return found if self.measured is None else self.measured.weighable(found) + self._likelihood(self.measured)[0]

    def _likelihood(self, measured: Measured) -> tuple[float, list[LogFactor]]:
        """Found on first use, since a plain diagram reads findings for a network that has no numbers yet."""
        self._density = self._density or measured.likelihood(self.states)
        return self._density

    @property
    def evidence(self) -> list[int]:
        """The variables that were observed, as against forced."""
        return [variable for variable in (*self.states, *self.likelihoods) if variable not in self.forced]

    def relevant(self, model: Numbered, scopes: Iterable[tuple[int, ...]]) -> list[int]:
        """The variables that a question about these scopes depends on."""
        scopes = [*scopes, *(factor.scope for factor in self.log_factors)]
        return model.ancestry([*(variable for scope in scopes for variable in scope), *self.evidence], self.forced)

    def only(self, evidence: Collection[int]) -> Findings:
        """The same interventions and measurements, with just this part of the discrete evidence."""
        kept = self.forced.union(evidence)
        return Findings(
            {variable: state for variable, state in self.states.items() if variable in kept},
            {variable: weights for variable, weights in self.likelihoods.items() if variable in kept},
            self.forced,
            self.measured,
        )

    def supposing(self, states: dict[int, int]) -> Findings:
        """The same findings, with these states observed too."""
        likelihoods = {variable: weights for variable, weights in self.likelihoods.items() if variable not in states}
        return Findings(self.states | states, likelihoods, self.forced, self.measured)

    def value(self, variable: int, model: Numbered) -> str | list[str] | dict[str, float]:
        """One finding, in the form that a user gives it."""
        states = model.variables[variable].states
        if variable in self.states:
            return states[self.states[variable]]
        weights = dict(zip(states, self.likelihoods[variable].tolist(), strict=True))
        return [state for state in states if weights[state]] if set(weights.values()) <= {0, 1} else weights

    def by_name(self, model: Numbered, forced: bool) -> dict[str, Any]:
        """The interventions or else the evidence, as a user gives them."""
        named = {model.names[v]: self.value(v, model) for v in (sorted(self.forced) if forced else self.evidence)}
        if (known := self.measured) is None:
            return named
        return named | {name: value for name, value in known.values.items() if (name in known.forced) == forced}

    def spell(self, variable: int, model: Numbered) -> str:
        name, value = model.names[variable], self.value(variable, model)
        if isinstance(value, str):
            return f"do({name} = {value})" if variable in self.forced else f"{name} = {value}"
        possible = value if isinstance(value, list) else [state for state in value if value[state]]
        return f"{name} = {' or '.join(possible)}"


class FindingsReader:
    """Checks a user's findings against one network. Get one with `network.derived(FindingsReader)`."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._model = model = network.derived(Numbered)
        self._plain = {v.name: (number, v.domain.plain_spellings) for number, v in enumerate(model.variables)}
        self._observed = {
            model.number[name]: network.variables[name].state_index(state)
            for name, state in network.observed.items()
            if name in model.number
        }
        self._measured = {name: float(value) for name, value in network.observed.items() if name not in model.number}
        self._observes = bool(network.observed)

    def read(self, given: Given | None, do: Given | None = None) -> Findings:
        if (do is None or not as_mapping(do, "do")) and not self._observes:
            # Repeated queries take microseconds, so plainly spelt states skip the checks that they would pass.
            states = {}
            plain = self._plain
            try:
                for name, value in given.items() if given is not None else ():
                    number, spellings = plain[name]
                    states[number] = spellings[value]
                return Findings(states, {})
            except (KeyError, TypeError, AttributeError):
                pass
        findings, values, forced = self._checked(as_mapping(given, "given"), as_mapping(do, "do"))
        if not values:
            return findings
        from bnlang.inference.gaussian.measured import Measured

        return Findings(findings.states, findings.likelihoods, findings.forced, Measured(self._network, values, forced))

    def _checked(self, given: Given, do: Given) -> tuple[Findings, dict[str, float], set[str]]:
        """The discrete findings, the values of real variables, and those of them that are forced."""
        findings, measured = Findings(dict(self._observed), {}), dict(self._measured)
        problems: list[Problem] = []
        for intervening, values in ((True, do), (False, given)):
            for name, value in values.items():
                try:
                    variable = self._network.variable(name)
                    if not variable.domain.is_real:
                        self._add(findings, variable, value, intervening)
                    elif (number := variable.measurement(value)) != measured.setdefault(name, number):
                        raise _clash(name, value, measured[name], is_forced=name in do and not intervening)
                except Error as error:
                    problems += error.problems
        if problems:
            raise Error(*problems)
        return findings, measured, measured.keys() & do.keys()

    def _add(self, findings: Findings, variable: Variable, value: Any, intervening: bool) -> None:
        number = self._model.number[variable.name]
        finding = variable.state_index(value) if intervening else _finding(variable, value)
        if number in findings.states:
            known = findings.states[number]
            if not (isinstance(finding, int) and finding == known):
                raise _clash(variable.name, value, variable.states[known], is_forced=number in findings.forced)
        if intervening:
            findings.forced |= {number}
        if isinstance(finding, int):
            findings.states[number] = finding
        else:
            findings.likelihoods[number] = finding


def _clash(name: str, value: object, known: object, is_forced: bool) -> Error:
    how = "the intervention" if is_forced else "the model's own `observe` of"
    return fault(f"{name} = {value} conflicts with {how} {name} = {known}")


def as_mapping(values: Any, option: str) -> Given:
    if values is not None and not hasattr(values, "items"):
        raise fault(f"`{option}` must map variables to states, as in {{'Rain': True}}")
    return {} if values is None else dict(values.items())


def _finding(variable: Variable, value: Any) -> int | Floats:
    weights = np.zeros(len(variable.domain))
    if isinstance(value, Mapping):
        _fill_likelihoods(weights, variable, value)
    elif isinstance(value, list | tuple | set | frozenset | range):
        weights[[variable.state_index(state) for state in value]] = 1
    elif value is None:
        raise fault(f"{variable.name} is given no state", hint="leave out a variable that was not observed")
    else:
        return variable.state_index(value)
    if not weights.any():
        raise fault(f"the finding for {variable.name} rules out all of its states")
    return weights


def _fill_likelihoods(weights: Floats, variable: Variable, likelihoods: Mapping[Any, Any]) -> None:
    """As in a list of probabilities, a state left out gets 0."""
    states = [variable.state_index(state) for state in likelihoods]
    if len(set(states)) < len(states):
        raise fault(f"the likelihoods for {variable.name} name a state twice")
    for state, likelihood in zip(states, likelihoods.values(), strict=True):
        if not isinstance(likelihood, Real) or not 0 <= likelihood < 1e308:  # type: ignore[operator]
            raise fault(f"the likelihood of {variable.name} = {variable.states[state]} must be a number from 0 up")
        weights[state] = float(likelihood)
