"""Any model as a scikit-learn classifier. It needs the `sklearn` extra."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

import bnlang
from bnlang.base.errors import fault, listing
from bnlang.base.extras import require_extra
from bnlang.base.files import PathLike
from bnlang.data.spellings import state_of, text_of
from bnlang.learning.unknowns import unknowns_of
from bnlang.model.arrays import Floats
from bnlang.model.network import Network

require_extra("sklearn", "sklearn", "the scikit-learn classifier")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d  # noqa: E402

_CELLS_IN_CACHE = 1 << 15


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts `target` by `model`: a network, a file, or the name of a bundled model.

    A frame's columns go by name. An array's are `features`, or else the other variables in declared order. `fit` learns
    as `bnlang.learn` does, into `network_`; a model whose numbers are all fixed is used as it stands.
    """

    def __init__(
        self,
        model: Network | PathLike,
        target: str,
        features: Sequence[str] | None = None,
        estimate: str = "posterior",
        refit: bool = False,
        iterations: int | None = None,
        restarts: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.model = model
        self.target = target
        self.features = features
        self.estimate = estimate
        self.refit = refit
        self.iterations = iterations
        self.restarts = restarts
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Classifier:
        """A label of None or NaN marks a row as unlabelled."""
        network = self.model if isinstance(self.model, Network) else bnlang.load(self.model)
        if network.variable(self.target).domain.is_real:
            raise fault(f"{self.target} is real, and a classifier's target must have states")
        check_consistent_length(X, y)
        frame, labels = self._frame(X, network), column_or_1d(y, warn=True)
        self.n_features_in_ = frame.shape[1]
        column = _series(labels)
        if bnlang.check(network).unlearned or unknowns_of(network, self.estimate, self.refit, {}).parameters:
            options = self.estimate, self.refit, self.iterations, self.restarts, self.random_state
            network = bnlang.learn(network, self._labelled(frame, labels, column), *options)
        self.network_ = network
        firsts = column.arg_unique()
        self.classes_ = np.sort(labels[firsts.filter(column.gather(firsts).is_not_null())])
        self._states = [self._state(label) for label in self.classes_]
        return self

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`. A state that `fit` did not see is ruled out."""
        check_is_fitted(self)
        scored = bnlang.predict(self.network_, self._frame(X, self.network_), [self.target])
        chances = np.array([scored[f"P({self.target}={state})"].to_numpy() for state in self._states]).T
        if len(self._states) == len(self.network_.variables[self.target].domain):
            return chances
        totals = chances.sum(axis=1, keepdims=True)
        if not totals.all():
            raise fault(f"row {totals.argmin() + 1} rules out every state of {self.target} that `fit` saw")
        return np.asarray(chances / totals)

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _labelled(self, frame: Any, labels: Any, column: pl.Series) -> Any:
        if isinstance(frame, pl.DataFrame):
            return frame.with_columns(column.alias(self.target))
        return frame.assign(**{self.target: labels})

    def _state(self, label: object) -> str:
        variable = self.network_.variables[self.target]
        index = state_of(label, variable.domain, expects_decimal_commas=False)
        return variable.states[variable.state_index(label) if index is None or index < 0 else index]

    def _frame(self, X: Any, network: Network) -> Any:
        if self.features is None and hasattr(X, "columns") and any(isinstance(name, str) for name in X.columns):
            return X
        names = [name for name in network.variables if name != self.target] if self.features is None else self.features
        if hasattr(X, "columns") and set(names) <= set(X.columns):
            return X[list(names)]
        array = X.toarray() if hasattr(X, "toarray") else np.asarray(X, None if hasattr(X, "dtype") else object)
        if array.ndim != 2 or array.shape[1] != len(names):
            message = f"X has the shape {array.shape}, and needs a column for each of {listing(list(names))}"
            raise fault(message, hint="pass a frame, or name the array's columns in `features`")
        return pl.DataFrame({name: _series(column) for name, column in zip(names, _columns(array), strict=True)})


def _columns(array: Any) -> Any:
    """Transposed in pieces that stay in the cache, which is three times as quick as a column at a time."""
    columns, stride = np.empty(array.shape[::-1], array.dtype), max(64, _CELLS_IN_CACHE // max(1, array.shape[1]))
    for start in range(0, len(array), stride):
        columns[:, start : start + stride] = array[start : start + stride].T
    return columns


def _series(values: Any) -> pl.Series:
    if values.dtype != object:
        return pl.Series(np.ascontiguousarray(values), nan_to_null=True)
    return pl.Series([value if type(value) is str else _text(value) for value in values.tolist()], dtype=pl.String)


def _text(value: object) -> str | None:
    # NaN and pandas' NA differ from themselves.
    return None if value is None or str(value == value) != "True" else text_of(value)
