"""What each possible observation is worth: in bits about the target, and in expected loss saved."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bnlang.base.errors import fault
from bnlang.inference.findings import Findings
from bnlang.inference.gaussian.measured import Measured
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats
from bnlang.model.network import Network

_MOST_PASSES = 4096
_ROUNDING = 1e-13
# A real variable is cut into bins this fine around each of its normals, which loses under 1e-4 bits.
_SCORES = np.linspace(-6, 6, 601)
_MOST_BINS = 6000

Posteriors = Callable[[Findings, Sequence[Scope]], list[Floats]]


class _Mixture(NamedTuple):
    weights: Floats
    means: Floats
    sds: Floats


class NextTests:
    """It takes a pass for each state of the target, whatever the number of candidates."""

    def __init__(self, network: Network, findings: Findings, posteriors: Posteriors) -> None:
        self._network, self._findings, self._posteriors = network, findings, posteriors
        self._model = model = network.derived(Numbered)
        self._measured = findings.measured or Measured(network, {})
        self._discrete = [variable for variable in range(len(model.names)) if variable not in findings.states]
        self._reals = [name for name in network.derived(Reals).names if name not in self._measured.values]

    def ranked(self, target: int) -> list[dict[str, Any]]:
        """Most telling first."""
        joints = cache(self._joints)
        tests: list[dict[str, Any]] = [
            {"variable": name, "bits": _bits(joint)}
            for name, joint in joints((target,)).items()
            if name != self._model.names[target]
        ]
        for decision in self._network.decisions.values():
            for test in tests:
                joint = joints(tuple(self._model.number[parent] for parent in decision.parents))[test["variable"]]
                risks = joint.T @ decision.losses.reshape(len(joint), -1)
                saved = float(risks.sum(axis=0).min() - risks.min(axis=1).sum())
                is_rounding = saved <= _ROUNDING * np.abs(risks).sum(axis=0).min()
                test["loss_saved"] = test.get("loss_saved", 0.0) + (0.0 if is_rounding else saved)
        return sorted(tests, key=lambda test: -test["bits"])

    def _joints(self, scope: Scope) -> dict[str, Floats]:
        """For each unobserved variable, the posterior of [the scope's combination, its state or bin]."""
        model = self._model
        sizes = [model.sizes[variable] for variable in scope]
        if math.prod(sizes) > _MOST_PASSES:
            names = ", ".join(model.names[variable] for variable in scope)
            raise fault(f"ranking tests needs a pass for each state of {names}, and the limit is {_MOST_PASSES:,}")
        chances = self._posteriors(self._findings, [scope])[0].ravel() if scope else np.ones(1)
        joints = {model.names[v]: np.zeros((len(chances), model.sizes[v])) for v in self._discrete}
        mixtures: dict[str, dict[int, _Mixture]] = {name: {} for name in self._reals}
        for row, states in enumerate(itertools.product(*map(range, sizes))):
            if chances[row] > 0:
                supposed = self._findings.supposing(dict(zip(scope, states, strict=True)))
                tables = self._posteriors(supposed, [(variable,) for variable in self._discrete])
                for joint, table in zip(joints.values(), tables, strict=True):
                    joint[row] = chances[row] * table
                for name, mixture in self._mixtures(supposed):
                    mixtures[name][row] = mixture
        return joints | {name: _binned(own, chances) for name, own in mixtures.items()}

    def _mixtures(self, findings: Findings) -> Iterator[tuple[str, _Mixture]]:
        parts = self._measured.solved(findings.states, self._reals) if self._reals else []
        scopes = list({part.scope for part in parts} - {()})
        weights = dict(zip(scopes, self._posteriors(findings, scopes) if scopes else (), strict=True))
        names = self._network.derived(Reals).names
        for part in parts:
            for variable, means, sds in zip(part.piece.wanted, *part.components(), strict=True):
                yield names[variable], _Mixture(np.ravel(weights.get(part.scope, 1.0)), means, sds)


def _binned(mixtures: dict[int, _Mixture], chances: Floats) -> Floats:
    from scipy.special import ndtr

    cuts = np.unique(np.concatenate([(m.means[:, None] + m.sds[:, None] * _SCORES).ravel() for m in mixtures.values()]))
    edges = np.array([-np.inf, *cuts[:: 1 + len(cuts) // _MOST_BINS], np.inf])
    joint = np.zeros((len(chances), len(edges) - 1))
    for row, mixture in mixtures.items():
        for weight, mean, sd in zip(*mixture, strict=True):
            joint[row] += chances[row] * weight * np.diff(ndtr((edges - mean) / sd))
    return np.maximum(joint, 0)


def _bits(joint: Floats) -> float:
    """Mutual information."""
    rows, columns = np.nonzero(joint)
    cells = joint[rows, columns]
    return max(float(cells @ (np.log2(cells / joint.sum(axis=1)[rows]) - np.log2(joint.sum(axis=0)[columns]))), 0.0)
