"""The answer to a query."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bnlang.base.errors import Error, Problem, did_you_mean
from bnlang.inference.findings import Findings
from bnlang.inference.gibbs.averages import error_of_average
from bnlang.inference.gibbs.settings import Diagnostics
from bnlang.inference.methods import Solution
from bnlang.inference.selection import Selection
from bnlang.model.arrays import Floats
from bnlang.model.network import Network


class NotAsked(Error, KeyError):
    """An answer was asked for a variable that it does not hold."""


class Answer(Mapping[str, dict[str, float]]):
    """Maps each variable to `{state: probability}`. `method` names what ran.

    `log_evidence` is ln P(evidence), or None where only chains could take in the evidence.
    """

    __slots__ = ("_findings", "_more", "_places", "_selection", "_values", "log_evidence", "method")

    def __init__(
        self,
        selection: Selection,
        findings: Findings,
        method: str,
        log_evidence: float | None,
        values: list[float],
        more: dict[str, Any] | None = None,
    ) -> None:
        self._selection = selection
        self._places = selection.places
        self._findings = findings
        self._values = values
        self._more = more
        self.method = method
        self.log_evidence = log_evidence

    @classmethod
    def of(cls, selection: Selection, findings: Findings, solution: Solution, more: dict[str, Any]) -> "Answer":
        """The solution's first tables must be the marginals of the selection."""

        def holding(tables: list[Floats], parts: dict[str, Any]) -> Answer:
            values = [number for table in tables[: len(selection.variables)] for number in table.tolist()]
            return cls(selection, findings, solution.method, solution.log_evidence, values, parts)

        if solution.errors is not None:
            more = {"errors": dict(holding(solution.errors, {})), "diagnostics": solution.diagnostics, **more}
        return holding(solution.tables, more)

    def __getitem__(self, name: str) -> dict[str, float]:
        try:
            states, at, size = self._places[name]
        except KeyError:
            hint = "name it among the targets" if name in self.network.variables else did_you_mean(str(name), self)
            if name in self._selection.names:
                hint = f"it has no states: read answer.{'moments' if name in self._selection.reals else 'decisions'}"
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

    def _repr_html_(self) -> str:
        from bnlang.views.notebook import answer_html

        return answer_html(self)

    def to_frame(self) -> Any:
        """A Polars frame of `variable`, `state` and `probability`; and `error`, `mean` and `sd` where they apply."""
        from bnlang.inference.frame import frame_of

        return frame_of(self.to_dict())

    @property
    def network(self) -> Network:
        return self._selection.network

    @property
    def given(self) -> dict[str, Any]:
        """The evidence, the model's own `observe` findings included."""
        return self._findings.by_name(self._selection.model, forced=False)

    @property
    def do(self) -> dict[str, Any]:
        return self._findings.by_name(self._selection.model, forced=True)

    @property
    def errors(self) -> dict[str, dict[str, float]] | None:
        """The standard error of each probability, if it was sampled."""
        return (self._more or {}).get("errors")

    @property
    def diagnostics(self) -> Diagnostics | None:
        return (self._more or {}).get("diagnostics")

    @property
    def joint(self) -> list[dict[str, Any]] | None:
        """If asked for: `{"states", "p"}` for each combination of the targets' states."""
        return (self._more or {}).get("joint")

    @property
    def most_likely(self) -> dict[str, Any] | None:
        """If asked for: `{"states", "p", "log_p"}`."""
        return (self._more or {}).get("most_likely")

    @property
    def decisions(self) -> dict[str, dict[str, Any]]:
        """For each decision: the `best` action, and the `risks`, which are each action's expected loss."""
        return dict((self._more or {}).get("decisions") or {})

    @property
    def moments(self) -> dict[str, dict[str, float]]:
        """The mean and standard deviation of each real variable, and of each whose states are numbers."""
        moments = dict((self._more or {}).get("moments", {}))
        for name, numbers, chances in self._numeric():
            mean = float(chances @ numbers)
            moments[name] = {"mean": mean, "sd": math.hypot(*(np.sqrt(chances) * (numbers - mean)).tolist())}
        return moments

    @property
    def mean_errors(self) -> dict[str, float] | None:
        """A bound on the standard error of each mean in `moments`, if it was sampled."""
        if self.errors is None:
            return None
        found = dict((self._more or {}).get("mean_errors", {}))
        for name, numbers, chances in self._numeric():
            errors = np.array([*self.errors[name].values()])
            found[name] = error_of_average(numbers[None], chances, errors).at_most.item()
        return found

    @property
    def risk_errors(self) -> dict[str, dict[str, float]] | None:
        """A bound on the standard error of each risk in `decisions`, if it was sampled."""
        return None if self.errors is None else dict((self._more or {}).get("risk_errors", {}))

    def _numeric(self) -> Iterator[tuple[str, Floats, Floats]]:
        """The variables whose states are numbers, with those numbers and their chances."""
        for name in self:
            if (numbers := self.network.variables[name].domain.numbers) is not None:
                yield name, numbers, np.array([*self[name].values()])

    def to_dict(self) -> dict[str, Any]:
        """What `bnlang infer --json` prints."""
        parts = {
            "method": self.method,
            "log_evidence": self.log_evidence,
            "posteriors": None if self.most_likely else dict(self),
            **(self._more or {}),
            "diagnostics": self.diagnostics and self.diagnostics._asdict(),
            "moments": self.moments or None,
            "decisions": self.decisions or None,
            "mean_errors": self.mean_errors or None,
            "risk_errors": self.risk_errors or None,
        }
        return {key: part for key, part in parts.items() if part is not None}
