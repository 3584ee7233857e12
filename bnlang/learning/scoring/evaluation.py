"""How well a model predicts one variable, added up chunk by chunk."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from bnlang.inference.decisions import least
from bnlang.model.arrays import Floats, Ints
from bnlang.model.variable import Variable

_BINS = 10


class Evaluation(NamedTuple):
    """`rows` counts those that were scored, and `unlabelled` those whose target was blank.

    `confusion[true][predicted]` counts rows. `calibration` groups the rows by the probability of their predicted state,
    in tenths: each group has `from`, `to`, `rows`, its mean `confidence` and its `accuracy`. `calibration_error` is the
    mean gap between those two.
    """

    target: str
    rows: int
    unlabelled: int
    folds: int | None
    accuracy: float
    log_loss: float
    confusion: dict[str, dict[str, int]]
    calibration: list[dict[str, float]]
    calibration_error: float

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it. JSON has no infinity, so such a log loss is None."""
        return self._asdict() | {"log_loss": self.log_loss if self.log_loss < math.inf else None}


class Tally:
    def __init__(self, target: Variable) -> None:
        self.rows = self.unlabelled = self.sampled = 0
        self._target = target
        self._log_loss = 0.0
        self._confusion = np.zeros((len(target.domain),) * 2, np.int64)
        self._bins = np.zeros((3, _BINS))

    def add(self, truths: Ints, chances: Floats, log_loss: float) -> None:
        """`chances` is [state, row], and `log_loss` is summed over the rows."""
        guesses, confidence = least(-chances), chances.max(axis=0)
        self.rows += len(truths)
        self._log_loss += log_loss
        np.add.at(self._confusion.reshape(-1), truths * len(chances) + guesses, 1)
        bins = np.minimum((confidence * _BINS + 1e-9).astype(np.intp), _BINS - 1)
        self._bins += [np.bincount(bins, weights, _BINS) for weights in (None, confidence, guesses == truths)]

    def plus(self, other: Tally) -> Tally:
        """Adds in place."""
        self.rows += other.rows
        self.unlabelled += other.unlabelled
        self.sampled += other.sampled
        self._log_loss += other._log_loss
        self._confusion += other._confusion
        self._bins += other._bins
        return self

    def evaluation(self, folds: int | None) -> Evaluation:
        states = self._target.states
        counts = zip(states, self._confusion.tolist(), strict=True)
        calibration = [
            {"from": at / _BINS, "to": (at + 1) / _BINS, "rows": int(n), "confidence": sure / n, "accuracy": right / n}
            for at, (n, sure, right) in enumerate(self._bins.T.tolist())
            if n
        ]
        return Evaluation(
            self._target.name,
            self.rows,
            self.unlabelled,
            folds,
            accuracy=float(self._confusion.trace() / self.rows),
            log_loss=self._log_loss / self.rows,
            confusion={truth: dict(zip(states, row, strict=True)) for truth, row in counts},
            calibration=calibration,
            calibration_error=float(np.abs(self._bins[1] - self._bins[2]).sum() / self.rows),
        )
