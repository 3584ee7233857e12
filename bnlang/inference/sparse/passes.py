"""The forward and backward step of a program, guarded against underflow as in `dense/scaled.py`.

A step that the bounds cannot show to be safe returns False, and the caller runs the program again in logarithms.
"""

import math
from typing import NamedTuple

import numpy as np

from bnlang.base.compiling import subroutine
from bnlang.inference.dense.scaled import LN2, SAFE_REACH
from bnlang.inference.sparse.program import LEFT, RESULT, RIGHT, Program, Records
from bnlang.model.arrays import Floats

# A tensor stands for its values times 2**shift. Gradients are needed only in proportion, so they keep no shift.
SCALE = np.dtype([("shift", np.int64), ("reach", np.int32), ("gradient_reach", np.int32)])
UNMEASURED = SAFE_REACH + 1


class Workspace(NamedTuple):
    values: Floats
    gradients: Floats
    scales: Records
    in_logs: bool

    @classmethod
    def of(cls, program: Program, in_logs: bool) -> "Workspace":
        scales = np.zeros(len(program.tensors), SCALE)
        scales["reach"] = UNMEASURED
        # Arrays that start at the same place in a page stall each other's loads and stores.
        memory, apart = np.zeros(2 * program.slots + 1024), program.slots + -program.slots % 512 + 263
        return cls(memory[: program.slots], memory[apart : apart + program.slots], scales, in_logs)


@subroutine
def forward(program: Program, work: Workspace, tensor: int) -> bool:
    step, products, values = program.tensors[tensor], program.products, work.values
    fill(values, step["start"], step["stop"], -math.inf if work.in_logs else 0.0)
    if work.in_logs:
        for p in span(step["first"], step["last"]):
            term = values[products[p, LEFT]] + values[products[p, RIGHT]]
            values[products[p, RESULT]] = log_sum(values[products[p, RESULT]], term)
        return True
    left, right, own = work.scales[step["left"]], work.scales[step["right"]], work.scales[tensor]
    if left["reach"] + right["reach"] + step["growth"] > SAFE_REACH:
        centre(program, work, step["left"])
        centre(program, work, step["right"])
    own["shift"] = left["shift"] + right["shift"]
    own["reach"] = left["reach"] + right["reach"] + step["growth"]
    for p in span(step["first"], step["last"]):
        values[products[p, RESULT]] += values[products[p, LEFT]] * values[products[p, RIGHT]]
    return bool(own["reach"] <= SAFE_REACH)


@subroutine
def start_backward(program: Program, work: Workspace, root: int) -> None:
    fill(work.gradients, program.tensors[root]["start"], program.tensors[root]["stop"], 0.0 if work.in_logs else 1.0)
    work.scales[root]["gradient_reach"] = 0


@subroutine
def backward(program: Program, work: Workspace, tensor: int, to_left: bool, to_right: bool) -> bool:
    """Passes a step's gradient down to one or both of its operands."""
    step, products, values, gradients = program.tensors[tensor], program.products, work.values, work.gradients
    left, right, own = work.scales[step["left"]], work.scales[step["right"]], work.scales[tensor]
    for operand in (step["left"], step["right"]):
        if to_left if operand == step["left"] else to_right:
            cells = program.tensors[operand]
            fill(gradients, cells["start"], cells["stop"], -math.inf if work.in_logs else 0.0)
    if work.in_logs:
        for p in span(step["first"], step["last"]):
            above, i, j = gradients[products[p, RESULT]], products[p, LEFT], products[p, RIGHT]
            if to_left:
                gradients[i] = log_sum(gradients[i], above + values[j])
            if to_right:
                gradients[j] = log_sum(gradients[j], above + values[i])
        return True
    if own["gradient_reach"] + max(left["reach"], right["reach"]) + step["growth"] > SAFE_REACH:
        own["gradient_reach"] = centre_slots(gradients, step["start"], step["stop"])[1]
        centre(program, work, step["left"])
        centre(program, work, step["right"])
    left["gradient_reach"] = own["gradient_reach"] + right["reach"] + step["growth"]
    right["gradient_reach"] = own["gradient_reach"] + left["reach"] + step["growth"]
    for p in span(step["first"], step["last"]):
        above, i, j = gradients[products[p, RESULT]], products[p, LEFT], products[p, RIGHT]
        if to_left:
            gradients[i] += above * values[j]
        if to_right:
            gradients[j] += above * values[i]
    return bool(max(left["gradient_reach"], right["gradient_reach"]) <= SAFE_REACH)


@subroutine
def belief(program: Program, work: Workspace, tensor: int, out: Floats, at: int) -> bool:
    """Writes the tensor's posterior, which is its values times its gradients in proportion, from `out[at]` on."""
    own, scale = program.tensors[tensor], work.scales[tensor]
    start, count = own["start"], own["stop"] - own["start"]
    total = 0.0
    if work.in_logs:
        peak = -math.inf
        for slot in span(start, start + count):
            peak = max(peak, work.values[slot] + work.gradients[slot])
        for k in range(count):
            out[at + k] = math.exp(work.values[start + k] + work.gradients[start + k] - peak)
            total += out[at + k]
    else:
        if scale["reach"] + scale["gradient_reach"] > SAFE_REACH:
            centre(program, work, tensor)
            scale["gradient_reach"] = centre_slots(work.gradients, start, start + count)[1]
            if scale["reach"] + scale["gradient_reach"] > SAFE_REACH:
                return False
        for k in span(0, count):
            out[np.uintp(at) + k] = work.values[np.uintp(start) + k] * work.gradients[np.uintp(start) + k]
            total += out[np.uintp(at) + k]
    for k in span(at, at + count):
        out[k] /= total
    return True


@subroutine
def first_product(program: Program, tensor: int, result: int) -> int:
    """The first of the step's products that add up to this slot."""
    low, high = np.intp(program.tensors[tensor]["first"]), np.intp(program.tensors[tensor]["last"])
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if program.products[np.uintp(middle), RESULT] < result else (low, middle)
    return int(low)


@subroutine
def log_of_root(program: Program, work: Workspace, root: int) -> float:
    own = program.tensors[root]
    if own["start"] == own["stop"]:
        return -math.inf
    value = work.values[own["start"]]
    if work.in_logs or value == 0:
        return float(value if work.in_logs else -math.inf)
    # Splitting off the exponent gives the same digits wherever the shift happens to stand.
    mantissa, exponent = math.frexp(value)
    return float(math.log(mantissa) + (exponent + work.scales[root]["shift"]) * LN2)


@subroutine
def centre(program: Program, work: Workspace, tensor: int) -> None:
    shift, reach = centre_slots(work.values, program.tensors[tensor]["start"], program.tensors[tensor]["stop"])
    work.scales[tensor]["shift"] += shift
    work.scales[tensor]["reach"] = reach


@subroutine
def centre_slots(values: Floats, start: int, stop: int) -> tuple[int, int]:
    """Divides by a power of two, so that the nonzero values lie evenly about 1. Gives that power and their reach."""
    smallest, largest = math.inf, 0.0
    for slot in span(start, stop):
        largest = max(largest, values[slot])
        smallest = min(smallest, values[slot] if values[slot] > 0 else math.inf)
    if largest == 0:
        return 0, 0
    low, high = math.frexp(smallest)[1] - 1, math.frexp(largest)[1]
    shift = max((low + high) // 2, -SAFE_REACH)
    factor = math.ldexp(1.0, -shift)
    for slot in span(start, stop):
        values[slot] *= factor
    return shift, max(high - shift, shift - low)


@subroutine
def log_sum(first: float, second: float) -> float:
    low, high = min(first, second), max(first, second)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@subroutine
def fill(values: Floats, start: int, stop: int, value: float) -> None:
    for slot in span(start, stop):
        values[slot] = value


@subroutine
def span(start: int, stop: int) -> range:
    """An unsigned range: Numba then leaves out its test for a negative index."""
    return range(np.uintp(start), np.uintp(stop))
