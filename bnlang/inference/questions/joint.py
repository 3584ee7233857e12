"""The posterior of several variables together."""

import itertools
import math
from typing import Any

import numpy as np

from bnlang.base.errors import fault
from bnlang.base.limits import MOST_JOINT_COMBINATIONS
from bnlang.inference.answer import Answer
from bnlang.inference.findings import Findings
from bnlang.inference.gibbs.settings import Settings
from bnlang.inference.methods import solve
from bnlang.inference.selection import Selection


def joint_answer(selection: Selection, findings: Findings, method: str, memory: int, settings: Settings) -> Answer:
    """The targets' marginals, and `joint`: each combination of their states, the last changing fastest."""
    model, scope = selection.model, selection.asked(findings)
    combinations = math.prod(model.sizes[variable] for variable in scope[:100])
    if combinations > MOST_JOINT_COMBINATIONS or len(scope) > 32:
        message = f"{len(scope):,} variables have more than the limit of {MOST_JOINT_COMBINATIONS:,} combinations"
        raise fault(message, hint="name fewer variables, or ask for --most-likely")
    scopes = [(variable,) for variable in selection.variables]
    solution = solve(model, findings, scopes + [scope] * bool(scope), method, memory, settings)
    names = [model.names[variable] for variable in scope]
    chances = np.ravel(solution.tables[-1] if scope else 1.0).tolist()
    rows: list[dict[str, Any]] = [
        {"states": dict(zip(names, states, strict=True)), "p": chance}
        for states, chance in zip(itertools.product(*(model.variables[v].states for v in scope)), chances, strict=True)
    ]
    if solution.errors and scope:
        for row, error in zip(rows, solution.errors[-1].ravel().tolist(), strict=True):
            row["error"] = error
    return Answer.of(selection, findings, solution, {"joint": rows})
