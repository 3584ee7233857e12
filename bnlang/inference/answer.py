"""The answer to a query."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bnlang.base.errors import Error, Problem, did_you_mean
from bnlang.inference.findings import Findings
from bnlang.inference.gibbs.settings import Diagnostics
from bnlang.inference.selection import Selection
from bnlang.model.network import Network


class NotAsked(Error, KeyError):
    """An answer was asked for a variable that it does not hold."""


class Answer(Mapping[str, dict[str, float]]):
    """Maps each variable to `{state: probability}`. `method` names what ran.

    `log_evidence` is ln P(evidence), or None where only chains could take in the evidence.
    """

    __slots__ = ("_findings", "_places", "_sampled", "_selection", "_values", "log_evidence", "method")

    def __init__(
        self,
        selection: Selection,
        findings: Findings,
        method: str,
        log_evidence: float | None,
        values: list[float],
        sampled: tuple[list[float], Diagnostics] | None = None,
    ) -> None:
        self._selection = selection
        self._places = selection.places
        self._findings = findings
        self._values = values
        self._sampled = sampled
        self.method = method
        self.log_evidence = log_evidence

    def __getitem__(self, name: str) -> dict[str, float]:
        try:
            states, at, size = self._places[name]
        except KeyError:
            hint = "name it among the targets" if name in self.network.variables else did_you_mean(str(name), self)
            raise NotAsked(Problem(f"the answer does not hold '{name}'", hint=hint)) from None
        values = self._values
        # Reading an answer can outlast computing it, and a literal is four times as quick as a zip.
        if size == 2:
            return {states[0]: values[at], states[1]: values[at + 1]}
        if size == 3:
            return {states[0]: values[at], states[1]: values[at + 1], states[2]: values[at + 2]}
        return dict(zip(states, values[at : at + size]))  # noqa: B905

    def __iter__(self) -> Iterator[str]:
        names, known = self._selection.model.names, self._findings.states
        if not self._selection.is_everything:
            return iter(self._places)
        return iter([name for number, name in enumerate(names) if number not in known])

    def __len__(self) -> int:
        return len(self._places) - (len(self._findings.states) if self._selection.is_everything else 0)

    def __contains__(self, name: object) -> bool:
        selection = self._selection
        return name in self._places and not (
            selection.is_everything and selection.model.number[str(name)] in self._findings.states
        )

    def __repr__(self) -> str:
        shown = f"{dict(self)}" if len(self) <= 12 else f"{len(self)} variables"
        return f"<Answer by {self.method}: {shown}>"

    @property
    def network(self) -> Network:
        return self._selection.network

    @property
    def given(self) -> dict[str, Any]:
        """The evidence, the model's own `observe` findings included."""
        model, findings = self._selection.model, self._findings
        return {model.names[variable]: findings.value(variable, model) for variable in findings.evidence}

    @property
    def do(self) -> dict[str, Any]:
        model, findings = self._selection.model, self._findings
        return {model.names[variable]: findings.value(variable, model) for variable in sorted(findings.forced)}

    @property
    def errors(self) -> dict[str, dict[str, float]] | None:
        """The standard error of each probability, if it was sampled."""
        if self._sampled is None:
            return None
        return dict(Answer(self._selection, self._findings, self.method, None, self._sampled[0]))

    @property
    def diagnostics(self) -> Diagnostics | None:
        return self._sampled[1] if self._sampled else None

    @property
    def moments(self) -> dict[str, dict[str, float]]:
        """The mean and standard deviation of each variable whose states are numbers."""
        moments = {}
        for name in self:
            numbers = self.network.variables[name].domain.numbers
            if numbers is not None:
                chances = np.array(list(self[name].values()))
                mean = float(chances @ numbers)
                moments[name] = {"mean": mean, "sd": math.hypot(*(np.sqrt(chances) * (numbers - mean)).tolist())}
        return moments

    def to_dict(self) -> dict[str, Any]:
        """What `bnlang infer --json` prints."""
        parts = {
            "method": self.method,
            "log_evidence": self.log_evidence,
            "posteriors": dict(self),
            "errors": self.errors,
            "diagnostics": self.diagnostics and self.diagnostics._asdict(),
            "moments": self.moments or None,
        }
        return {key: part for key, part in parts.items() if part is not None}
