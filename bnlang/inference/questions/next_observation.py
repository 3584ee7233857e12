"""What each possible observation is worth: in bits about the target, and in expected loss saved."""

import itertools
import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bnlang.base.errors import fault
from bnlang.inference.decisions import parents_of
from bnlang.inference.findings import Findings
from bnlang.inference.gaussian.measured import Measured
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.inference.questions.posteriors import Posteriors
from bnlang.model.arrays import Floats, Ints
from bnlang.model.network import Network

_MOST_PASSES = 4096
_ROUNDING = 1e-13
# A real variable is cut into bins this fine around each of its normals, which loses under 1e-4 bits.
_SCORES = np.linspace(-6, 6, 601)
_MOST_BINS = 6000


class _Mixture(NamedTuple):
    weights: Floats
    means: Floats
    sds: Floats


class _Joints(NamedTuple):
    """The posterior of [a scope's combination, a candidate's state or bin], with the candidates side by side."""

    chances: Floats
    starts: Ints


class NextTests:
    """It takes a pass for each state of the target, whatever the number of candidates."""

    def __init__(self, network: Network, findings: Findings, posteriors: Posteriors) -> None:
        self._network, self._findings, self._posteriors = network, findings, posteriors
        self._model = model = network.derived(Numbered)
        self._measured = findings.measured or Measured(network, {})
        self._discrete = [variable for variable in range(len(model.names)) if variable not in findings.states]
        self._reals = [name for name in network.derived(Reals).names if name not in self._measured.values]
        self._names = [*(model.names[variable] for variable in self._discrete), *self._reals]

    def ranked(self, target: int) -> list[dict[str, Any]]:
        """Most telling first."""
        joints = cache(self._joints)
        columns: dict[str, list[Any]] = {"variable": self._names, "bits": _bits(joints((target,))).tolist()}
        if decisions := self._network.decisions.values():
            savings = [_loss_saved(joints(parents_of(own, self._model)), own.losses) for own in decisions]
            columns["loss_saved"] = np.sum(savings, axis=0).tolist()
        tests = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return sorted((t for t in tests if t["variable"] != self._model.names[target]), key=lambda test: -test["bits"])

    def _joints(self, scope: Scope) -> _Joints:
        model = self._model
        sizes = [model.sizes[variable] for variable in scope]
        if math.prod(sizes) > _MOST_PASSES:
            names = ", ".join(model.names[variable] for variable in scope)
            raise fault(f"ranking tests needs a pass for each state of {names}, and the limit is {_MOST_PASSES:,}")
        chances = self._posteriors.of(self._findings, [scope]) if scope else np.ones(1)
        widths, marginals = [model.sizes[v] for v in self._discrete], [(v,) for v in self._discrete]
        discrete = np.zeros((len(chances), sum(widths)))
        mixtures: dict[str, dict[int, _Mixture]] = {name: {} for name in self._reals}
        for row, states in enumerate(itertools.product(*map(range, sizes))):
            if chances[row] > 0:
                supposed = self._findings.supposing(dict(zip(scope, states, strict=True)))
                discrete[row] = chances[row] * self._posteriors.of(supposed, marginals)
                for name, mixture in self._mixtures(supposed):
                    mixtures[name][row] = mixture
        binned = [_binned(own, chances) for own in mixtures.values()]
        widths += [bins.shape[1] for bins in binned]
        return _Joints(np.hstack([discrete, *binned]), np.cumsum([0, *widths[:-1]]))

    def _mixtures(self, findings: Findings) -> Iterator[tuple[str, _Mixture]]:
        parts = self._measured.solved(findings.states, self._reals) if self._reals else []
        cells = {part.scope: len(part.logs) for part in parts if part.scope}
        weights: dict[Scope, Floats] = {(): np.ones(1)}
        if cells:
            flat = self._posteriors.of(findings, list(cells))
            weights.update(zip(cells, np.split(flat, np.cumsum([*cells.values()])), strict=False))
        names = self._network.derived(Reals).names
        for part in parts:
            for variable, means, sds in zip(part.piece.wanted, *part.components(), strict=True):
                yield names[variable], _Mixture(weights[part.scope], means, sds)


def _binned(mixtures: dict[int, _Mixture], chances: Floats) -> Floats:
    from scipy.special import ndtr

    cuts = np.unique(np.concatenate([(m.means[:, None] + m.sds[:, None] * _SCORES).ravel() for m in mixtures.values()]))
    edges = np.array([-np.inf, *cuts[:: 1 + len(cuts) // _MOST_BINS], np.inf])
    joint = np.zeros((len(chances), len(edges) - 1))
    for row, mixture in mixtures.items():
        for weight, mean, sd in zip(*mixture, strict=True):
            joint[row] += chances[row] * weight * np.diff(ndtr((edges - mean) / sd))
    return np.maximum(joint, 0)


def _bits(joints: _Joints) -> Floats:
    """Each candidate's mutual information with the scope."""
    chances, starts = joints
    rows, columns = np.nonzero(chances)
    owners = np.searchsorted(starts, columns, side="right") - 1
    cells, row_sums = chances[rows, columns], np.add.reduceat(chances, starts, axis=1)
    terms = cells * (np.log2(cells / row_sums[rows, owners]) - np.log2(chances.sum(axis=0)[columns]))
    return np.maximum(np.bincount(owners, terms, len(starts)), 0.0)


def _loss_saved(joints: _Joints, losses: Floats) -> Floats:
    """For each candidate: the least expected loss if one action serves for all its states, less if each has its own."""
    chances, starts = joints
    risks = chances.T @ losses.reshape(len(chances), -1)
    saved = np.add.reduceat(risks, starts).min(axis=1) - np.add.reduceat(risks.min(axis=1), starts)
    return np.where(saved <= _ROUNDING * np.add.reduceat(np.abs(risks), starts).min(axis=1), 0.0, saved)
