"""One compiled plan for the whole network, which serves every later query with no planning at all."""

import math
from typing import NamedTuple

import numpy as np

from bnlang.base.compiling import entry_point, lean_kernel, subroutine
from bnlang.inference.findings import Findings
from bnlang.inference.outcome import Impossible
from bnlang.inference.planning.plan import Plan
from bnlang.inference.sparse.passes import (
    UNMEASURED,
    Workspace,
    backward,
    belief,
    fill,
    forward,
    log_of_root,
    start_backward,
)
from bnlang.inference.sparse.program import NONE, Program, Records, build_program
from bnlang.model.arrays import Floats, Ints, logs_of
from bnlang.model.factor import Factor

_UNOBSERVED, _WEIGHTED = -1, -2
_MARK = np.dtype([("shown", np.int32), ("stale", np.bool_), ("wanted", np.bool_)], align=True)


class _Session(NamedTuple):
    """One thread's memory. It keeps the last query's tensors, so only those above a changed finding are made again."""

    arguments: tuple[object, ...]
    states: memoryview
    work: Workspace


class Standing:
    """Leaf v of the plan holds the finding on variable v, and its belief is that variable's posterior."""

    def __init__(self, program: Program, variables: int, constants: Floats) -> None:
        self.program = program
        self.variables = variables
        self._constants = constants
        self._idle: tuple[list[_Session], list[_Session]] = ([self._session(False)], [])
        self._run = entry_point(_run, self._idle[0][0].arguments, np.empty(0, np.intp), np.empty(0))
        self.bytes = program.products.nbytes + 24 * program.slots

    @classmethod
    def build(cls, plan: Plan, factors: list[Factor], most_products: float) -> "Standing | None":
        variables = plan.leaves - len(factors)
        cells = [np.flatnonzero(factor.values) for factor in factors]
        program = build_program(plan, [*map(np.arange, plan.entries[:variables]), *cells], most_products)
        constants = [np.ravel(factor.values)[kept] for factor, kept in zip(factors, cells, strict=True)]
        return program and cls(program, variables, np.concatenate([np.ones(sum(plan.entries[:variables])), *constants]))

    def marginals(self, findings: Findings, targets: Ints, out: Floats, in_logs: bool = False) -> float:
        """Writes the targets' posteriors one after another, and returns ln P(evidence)."""
        idle = self._idle[in_logs]
        try:
            session = idle.pop()
        except IndexError:
            session = self._session(in_logs)
        arguments, states, work = session
        for variable, state in findings.states.items():
            states[variable] = state
        if findings.likelihoods:
            for variable, weights in findings.likelihoods.items():
                start = self.program.tensors[variable]["start"]
                work.values[start : start + len(weights)] = logs_of(weights) if in_logs else weights
                states[variable] = _WEIGHTED
        log_evidence = self._run(arguments, targets, out)  # type: ignore[arg-type]
        idle.append(session)
        if log_evidence > -math.inf:
            return log_evidence
        if math.isnan(log_evidence):
            return self.marginals(findings, targets, out, in_logs=True)
        raise Impossible

    def _session(self, in_logs: bool) -> _Session:
        work = Workspace.of(self.program, in_logs)
        work.values[: len(self._constants)] = logs_of(self._constants) if in_logs else self._constants
        states = np.full(self.variables, _UNOBSERVED, np.int32)
        marks = np.zeros(len(self.program.tensors), _MARK)
        marks["shown"], marks["stale"][self.program.leaves :] = _UNOBSERVED, True
        return _Session((*self.program, *work, marks, states), states.data, work)


@lean_kernel
def _run(
    arguments: tuple[Records, Records, int, Floats, Floats, Records, bool, Records, Ints], targets: Ints, out: Floats
) -> float:
    """ln P(evidence), or NaN if it needs logarithms. One flat tuple is the quickest argument to pass."""
    tensors, products, leaves, values, gradients, scales, in_logs, marks, states = arguments
    program, work = Program(tensors, products, leaves), Workspace(values, gradients, scales, in_logs)
    _show_findings(program, work, marks, states)
    log_evidence = 0.0
    for tensor in range(len(tensors)):
        marks[tensor]["wanted"] = False
        if marks[tensor]["stale"]:
            if tensor >= leaves and not forward(program, work, tensor):
                return math.nan
            marks[tensor]["stale"] = False
            if tensors[tensor]["parent"] != NONE:
                marks[tensors[tensor]["parent"]]["stale"] = True
        if tensors[tensor]["parent"] == NONE:
            log_evidence += log_of_root(program, work, tensor)
    if log_evidence == -math.inf:
        return log_evidence

    for tensor in targets:
        while tensor != NONE and not marks[tensor]["wanted"]:
            marks[tensor]["wanted"] = True
            tensor = tensors[tensor]["parent"]
    for tensor in range(len(tensors) - 1, -1, -1):
        if marks[tensor]["wanted"]:
            step = tensors[tensor]
            if step["parent"] == NONE:
                start_backward(program, work, tensor)
            if tensor >= leaves:
                to_left, to_right = marks[step["left"]]["wanted"], marks[step["right"]]["wanted"]
                if not backward(program, work, tensor, to_left, to_right):
                    return math.nan
    at = 0
    for tensor in targets:
        if not belief(program, work, tensor, out, at):
            return math.nan
        at += tensors[tensor]["stop"] - tensors[tensor]["start"]
    return log_evidence


@subroutine
def _show_findings(program: Program, work: Workspace, marks: Records, states: Ints) -> None:
    """Puts each changed finding in its leaf, and clears `states` for the next query."""
    zero, one = (-math.inf, 0.0) if work.in_logs else (0.0, 1.0)
    for variable in range(len(states)):
        state, leaf = states[variable], program.tensors[variable]
        if state != marks[variable]["shown"] or state == _WEIGHTED:
            if state != _WEIGHTED:
                fill(work.values, leaf["start"], leaf["stop"], one if state == _UNOBSERVED else zero)
            if state >= 0:
                work.values[leaf["start"] + state] = one
            work.scales[variable]["shift"] = 0
            work.scales[variable]["reach"] = UNMEASURED if state == _WEIGHTED else 0
            marks[variable]["shown"], marks[variable]["stale"] = state, True
        states[variable] = _UNOBSERVED
