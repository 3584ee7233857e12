"""What each possible observation is worth: in bits about the target, and in expected loss saved."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bnlang.base.errors import fault
from bnlang.inference.findings import Findings
from bnlang.inference.numbered import Numbered
from bnlang.inference.planning.plan import Scope
from bnlang.model.arrays import Floats
from bnlang.model.decision import Decision

_MOST_PASSES = 4096

Posteriors = Callable[[Findings, Sequence[Scope]], list[Floats]]


def next_tests(
    model: Numbered,
    findings: Findings,
    target: int,
    candidates: Sequence[int],
    decisions: Sequence[Decision],
    posteriors: Posteriors,
) -> list[dict[str, Any]]:
    """Most telling first. It takes a pass for each state of the target, whatever the number of candidates."""
    joints = {(target,): _joints(model, findings, (target,), candidates, posteriors)}
    tests: list[dict[str, Any]] = [
        {"variable": model.names[candidate], "bits": _bits(joint)}
        for candidate, joint in zip(candidates, joints[target,], strict=True)
    ]
    for decision in decisions:
        scope = tuple(model.number[parent] for parent in decision.parents)
        if scope not in joints:
            joints[scope] = _joints(model, findings, scope, candidates, posteriors)
        for test, joint in zip(tests, joints[scope], strict=True):
            risks = joint.T @ decision.losses.reshape(len(joint), -1)
            saved = float(risks.sum(axis=0).min() - risks.min(axis=1).sum())
            test["loss_saved"] = test.get("loss_saved", 0.0) + max(saved, 0.0)
    return sorted(tests, key=lambda test: -test["bits"])


def _joints(
    model: Numbered, findings: Findings, scope: Scope, candidates: Sequence[int], posteriors: Posteriors
) -> list[Floats]:
    """For each candidate, the posterior of [the scope's combination, the candidate's state]."""
    sizes = [model.sizes[variable] for variable in scope]
    if math.prod(sizes) > _MOST_PASSES:
        names = ", ".join(model.names[variable] for variable in scope)
        raise fault(f"ranking observations needs a pass for each state of {names}, and the limit is {_MOST_PASSES:,}")
    chances = posteriors(findings, [scope])[0].ravel() if scope else np.ones(1)
    joints = [np.zeros((len(chances), model.sizes[candidate])) for candidate in candidates]
    for row, states in enumerate(itertools.product(*map(range, sizes))):
        if chances[row] > 0:
            supposed = findings.supposing(dict(zip(scope, states, strict=True)))
            for joint, table in zip(joints, posteriors(supposed, [(c,) for c in candidates]), strict=True):
                joint[row] = chances[row] * table
    return joints


def _bits(joint: Floats) -> float:
    """Mutual information."""
    rows, columns = np.nonzero(joint)
    cells = joint[rows, columns]
    return max(float(cells @ (np.log2(cells / joint.sum(axis=1)[rows]) - np.log2(joint.sum(axis=0)[columns]))), 0.0)
