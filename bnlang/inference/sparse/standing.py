"""One compiled plan for the whole network, which serves every later query with no planning at all."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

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
    first_product,
    forward,
    log_of_root,
    span,
    start_backward,
)
from bnlang.inference.sparse.program import LEFT, NONE, RESULT, RIGHT, Program, Records, build_program
from bnlang.model.arrays import Floats, Ints, logs_of
from bnlang.model.factor import Factor

_UNOBSERVED, _WEIGHTED = -1, -2
_SUMS, _SUMS_IN_LOGS, _MAXIMA_IN_LOGS = range(3)
_NO_TARGETS, _NO_VALUES = np.empty(0, np.intp), np.empty(0)
_MARK = np.dtype([("shown", np.int32), ("stale", np.bool_), ("wanted", np.bool_)], align=True)
# A program, a workspace, marks and states, as one flat tuple, which is the quickest argument to pass.
_Arguments = tuple[Records, Records, int, Floats, Floats, Records, bool, Records, Ints]


class _Session(NamedTuple):
    """One thread's memory. It keeps the last query's tensors, so only those above a changed finding are made again."""

    arguments: Any
    states: memoryview
    work: Workspace


class Standing:
    """Leaf v of the plan holds the finding on variable v, and its belief is that variable's posterior.

    It `can_maximise` unless it has helpers, such as a noisy gate's, that would have to be summed first.
    """

    def __init__(self, program: Program, variables: int, constants: Floats, can_maximise: bool) -> None:
        self.can_maximise = can_maximise
        self.program = program
        self.variables = variables
        self._constants = constants
        self._idle: tuple[list[_Session], ...] = ([self._session(_SUMS)], [], [])
        self._run = entry_point(_run, self._idle[0][0].arguments, _NO_TARGETS, _NO_VALUES)
        self.bytes = program.products.nbytes + 24 * program.slots

    @classmethod
    def build(cls, plan: Plan, factors: list[Factor], most_products: float, can_maximise: bool) -> "Standing | None":
        variables = plan.leaves - len(factors)
        cells = [np.flatnonzero(factor.values) for factor in factors]
        program = build_program(plan, [*map(np.arange, plan.entries[:variables]), *cells], most_products)
        constants = [np.ravel(factor.values)[kept] for factor, kept in zip(factors, cells, strict=True)]
        return program and cls(
            program, variables, np.concatenate([np.ones(sum(plan.entries[:variables])), *constants]), can_maximise
        )

    def marginals(self, findings: Findings, targets: Ints, out: Floats, mode: int = _SUMS) -> float:
        """Writes the targets' posteriors one after another, and returns ln P(evidence)."""
        session = self._showing(findings, mode)
        log_evidence = self._run(session.arguments, targets, out)
        self._idle[mode].append(session)
        if log_evidence > -math.inf:
            return log_evidence
        if math.isnan(log_evidence):
            return self.marginals(findings, targets, out, _SUMS_IN_LOGS)
        raise Impossible

    def most_likely(self, findings: Findings) -> tuple[list[int], float, float]:
        """The place of each variable's best state among all states, their log chance, and ln P(evidence)."""
        log_evidence = self.marginals(findings, _NO_TARGETS, _NO_VALUES)
        session, chosen = self._showing(findings, _MAXIMA_IN_LOGS), np.empty(len(self.program.tensors), np.intp)
        log_best = self._maximise(session.arguments, chosen)
        self._idle[_MAXIMA_IN_LOGS].append(session)
        return chosen[: self.variables].tolist(), log_best - log_evidence, log_evidence

    @cached_property
    def _maximise(self) -> Callable[[Any, Ints], float]:
        return entry_point(_maximise, self._session(_MAXIMA_IN_LOGS).arguments, _NO_TARGETS)

    def _showing(self, findings: Findings, mode: int) -> _Session:
        try:
            session = self._idle[mode].pop()
        except IndexError:
            session = self._session(mode)
        states = session.states
        for variable, state in findings.states.items():
            states[variable] = state
        if findings.likelihoods:
            for variable, weights in findings.likelihoods.items():
                start = self.program.tensors[variable]["start"]
                session.work.values[start : start + len(weights)] = weights if mode == _SUMS else logs_of(weights)
                states[variable] = _WEIGHTED
        return session

    def _session(self, mode: int) -> _Session:
        in_logs = mode != _SUMS
        work = Workspace.of(self.program, in_logs)
        work.values[: len(self._constants)] = logs_of(self._constants) if in_logs else self._constants
        states = np.full(self.variables, _UNOBSERVED, np.int32)
        marks = np.zeros(len(self.program.tensors), _MARK)
        marks["shown"], marks["stale"][self.program.leaves :] = _UNOBSERVED, True
        return _Session((*self.program, *work, marks, states), states.data, work)


@lean_kernel
def _run(arguments: _Arguments, targets: Ints, out: Floats) -> float:
    """ln P(evidence), or NaN if it needs logarithms."""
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


@lean_kernel
def _maximise(arguments: _Arguments, chosen: Ints) -> float:
    """The log of the largest term of the whole sum. `chosen` gets each tensor's slot in that term."""
    tensors, products, leaves, values, gradients, scales, in_logs, marks, states = arguments
    program = Program(tensors, products, leaves)
    _show_findings(program, Workspace(values, gradients, scales, in_logs), marks, states)
    for tensor in range(len(tensors)):
        step = tensors[tensor]
        if marks[tensor]["stale"] and step["parent"] != NONE:
            marks[step["parent"]]["stale"] = True
        if marks[tensor]["stale"] and tensor >= leaves:
            fill(values, step["start"], step["stop"], -math.inf)
            for p in span(step["first"], step["last"]):
                term = values[products[p, LEFT]] + values[products[p, RIGHT]]
                values[products[p, RESULT]] = max(values[products[p, RESULT]], term)
        marks[tensor]["stale"] = False
    log_best = 0.0
    for tensor in range(len(tensors) - 1, -1, -1):
        step = tensors[tensor]
        if step["parent"] == NONE:
            chosen[tensor] = step["start"]
            log_best += values[step["start"]]
        if tensor >= leaves:
            p = first_product(program, tensor, chosen[tensor])
            while values[products[p, LEFT]] + values[products[p, RIGHT]] < values[chosen[tensor]]:
                p += 1
            chosen[step["left"]], chosen[step["right"]] = products[p, LEFT], products[p, RIGHT]
    return log_best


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
