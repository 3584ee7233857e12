"""The passes of `sparse/passes.py` over all lanes at once, under the same bounds against underflow.

The lanes share each tensor's reach. Their shifts are not kept, but added to each row's log-evidence as they happen.
"""

import math
from typing import Any, NamedTuple

from bnlang.base.compiling import subroutine
from bnlang.inference.dense.scaled import LN2, SAFE_REACH
from bnlang.inference.rows.columns import LANES
from bnlang.inference.rows.lanes import load, spread, store
from bnlang.inference.sparse import passes as one_row
from bnlang.inference.sparse.passes import centre_slots, span
from bnlang.inference.sparse.program import LEFT, NONE, RESULT, RIGHT, Program, Records
from bnlang.model.arrays import Floats, Mask

Record = Any
"""One element of an array of records."""


class Workspace(NamedTuple):
    """The first three have a line of lanes for each slot. `folded` holds the leaves that are gathered as logs."""

    values: Floats
    gradients: Floats
    folded: Floats
    scales: Records
    log_evidence: Floats


@subroutine
def forward(program: Program, work: Workspace) -> bool:
    """False if the bounds cannot show that it is safe."""
    tensors, products, values = program.tensors, program.products, work.values
    for tensor in range(len(tensors)):
        step = tensors[tensor]
        if tensor >= program.leaves:
            left, right, own = work.scales[step["left"]], work.scales[step["right"]], work.scales[tensor]
            if left["reach"] + right["reach"] + step["growth"] > SAFE_REACH:
                left["reach"] = _centre(values, tensors[step["left"]], work.log_evidence, LN2)
                right["reach"] = _centre(values, tensors[step["right"]], work.log_evidence, LN2)
            own["reach"] = left["reach"] + right["reach"] + step["growth"]
            if own["reach"] > SAFE_REACH:
                return False
            p = step["first"]
            for result in span(step["start"], step["stop"]):
                running = spread(0.0)
                while p < step["last"] and products[p, RESULT] == result:
                    running += load(values, products[p, LEFT]) * load(values, products[p, RIGHT])
                    p += 1
                store(values, result, running)
        if step["parent"] == NONE:
            for lane in range(LANES):
                is_empty = step["start"] == step["stop"]
                work.log_evidence[lane] += -math.inf if is_empty else math.log(values[step["start"], lane])
    return True


@subroutine
def backward(program: Program, work: Workspace, wanted: Mask) -> bool:
    """Leaves each wanted leaf's posterior in the place of its gradients."""
    for tensor in range(len(program.tensors) - 1, -1, -1):
        if wanted[tensor]:
            own = program.tensors[tensor]
            if own["parent"] == NONE:
                _fill(work.gradients, own, 1.0)
                work.scales[tensor]["gradient_reach"] = 0
            if tensor >= program.leaves:
                is_safe = _pass_down(program, work, tensor, wanted[own["left"]], wanted[own["right"]])
            else:
                is_safe = _belief(own, work.scales[tensor], work)
            if not is_safe:
                return False
    return True


@subroutine
def run_in_logs(program: Program, work: Workspace, wanted: Mask, lane: int) -> None:
    """The last resort: both passes for one lane, whose leaves hold logarithms."""
    own = one_row.Workspace(work.values[:, lane], work.gradients[:, lane], work.scales, True)
    tensors = program.tensors
    work.log_evidence[lane] = 0.0
    for tensor in range(len(tensors)):
        if tensor >= program.leaves:
            one_row.forward(program, own, tensor)
        if tensors[tensor]["parent"] == NONE:
            work.log_evidence[lane] += one_row.log_of_root(program, own, tensor)
            one_row.start_backward(program, own, tensor)
    for tensor in range(len(tensors) - 1, -1, -1):
        step = tensors[tensor]
        if wanted[tensor] and tensor >= program.leaves:
            one_row.backward(program, own, tensor, wanted[step["left"]], wanted[step["right"]])
        elif wanted[tensor]:
            one_row.belief(program, own, tensor, own.gradients, step["start"])


@subroutine
def _pass_down(program: Program, work: Workspace, tensor: int, to_left: bool, to_right: bool) -> bool:
    tensors, products, values, gradients = program.tensors, program.products, work.values, work.gradients
    step = tensors[tensor]
    left, right, own = work.scales[step["left"]], work.scales[step["right"]], work.scales[tensor]
    if own["gradient_reach"] + max(left["reach"], right["reach"]) + step["growth"] > SAFE_REACH:
        own["gradient_reach"] = _centre(gradients, step, work.log_evidence, 0.0)
        left["reach"] = _centre(values, tensors[step["left"]], work.log_evidence, 0.0)
        right["reach"] = _centre(values, tensors[step["right"]], work.log_evidence, 0.0)
    left["gradient_reach"] = own["gradient_reach"] + right["reach"] + step["growth"]
    right["gradient_reach"] = own["gradient_reach"] + left["reach"] + step["growth"]
    for role, other in ((LEFT, RIGHT), (RIGHT, LEFT)):
        if to_left if role == LEFT else to_right:
            _fill(gradients, tensors[step["left"] if role == LEFT else step["right"]], 0.0)
            for p in span(step["first"], step["last"]):
                term = load(gradients, products[p, RESULT]) * load(values, products[p, other])
                store(gradients, products[p, role], load(gradients, products[p, role]) + term)
    return bool(max(left["gradient_reach"], right["gradient_reach"]) <= SAFE_REACH)


@subroutine
def _belief(leaf: Record, scale: Record, work: Workspace) -> bool:
    values, gradients = work.values, work.gradients
    if scale["reach"] + scale["gradient_reach"] > SAFE_REACH:
        reach = _centre(values, leaf, work.log_evidence, 0.0) + _centre(gradients, leaf, work.log_evidence, 0.0)
        if reach > SAFE_REACH:
            return False
    mass = spread(0.0)
    for slot in span(leaf["start"], leaf["stop"]):
        mass += load(values, slot) * load(gradients, slot)
    for slot in span(leaf["start"], leaf["stop"]):
        store(gradients, slot, load(values, slot) * load(gradients, slot) / mass)
    return True


@subroutine
def _centre(values: Floats, tensor: Record, log_evidence: Floats, log_per_shift: float) -> int:
    """Centres each lane, and gives the largest reach. Going backward only proportions matter, so shifts count for 0."""
    widest = 0
    for lane in range(LANES):
        shift, reach = centre_slots(values[:, lane], tensor["start"], tensor["stop"])
        log_evidence[lane] += shift * log_per_shift
        widest = max(widest, reach)
    return widest


@subroutine
def _fill(values: Floats, tensor: Record, value: float) -> None:
    for slot in span(tensor["start"], tensor["stop"]):
        store(values, slot, spread(value))
