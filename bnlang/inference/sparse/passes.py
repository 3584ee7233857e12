"""The forward and backward step of a program, guarded against underflow as in `dense/scaled.py`.

A step that the bounds cannot show to be safe returns False, and the caller runs the program again in logarithms.
"""

import math
from typing import NamedTuple

import numpy as np

from bnlang.base.compiling import lean_kernel
from bnlang.inference.dense.scaled import LN2, SAFE_REACH
from bnlang.inference.sparse.program import LEFT, NONE, RESULT, RIGHT, Program, Records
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
        return cls(np.zeros(program.slots), np.zeros(program.slots), scales, in_logs)


@lean_kernel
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


@lean_kernel
def backward(program: Program, work: Workspace, tensor: int) -> bool:
    """The gradient of a tensor, from that of the step that it feeds."""
    own, products, values, gradients = program.tensors[tensor], program.products, work.values, work.gradients
    if own["parent"] == NONE:
        fill(gradients, own["start"], own["stop"], 0.0 if work.in_logs else 1.0)
        work.scales[tensor]["gradient_reach"] = 0
        return True
    step = program.tensors[own["parent"]]
    side, other_side, other = (LEFT, RIGHT, step["right"]) if step["left"] == tensor else (RIGHT, LEFT, step["left"])
    fill(gradients, own["start"], own["stop"], -math.inf if work.in_logs else 0.0)
    if work.in_logs:
        for p in span(step["first"], step["last"]):
            term = gradients[products[p, RESULT]] + values[products[p, np.uintp(other_side)]]
            gradients[products[p, np.uintp(side)]] = log_sum(gradients[products[p, np.uintp(side)]], term)
        return True
    above = work.scales[own["parent"]]
    if above["gradient_reach"] + work.scales[other]["reach"] + step["growth"] > SAFE_REACH:
        above["gradient_reach"] = _centre(gradients, step["start"], step["stop"])[1]
        centre(program, work, other)
    reach = above["gradient_reach"] + work.scales[other]["reach"] + step["growth"]
    work.scales[tensor]["gradient_reach"] = reach
    for p in span(step["first"], step["last"]):
        term = gradients[products[p, RESULT]] * values[products[p, np.uintp(other_side)]]
        gradients[products[p, np.uintp(side)]] += term
    return bool(reach <= SAFE_REACH)


@lean_kernel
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
            scale["gradient_reach"] = _centre(work.gradients, start, start + count)[1]
            if scale["reach"] + scale["gradient_reach"] > SAFE_REACH:
                return False
        for k in span(0, count):
            out[np.uintp(at) + k] = work.values[np.uintp(start) + k] * work.gradients[np.uintp(start) + k]
            total += out[np.uintp(at) + k]
    for k in span(at, at + count):
        out[k] /= total
    return True


@lean_kernel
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


@lean_kernel
def centre(program: Program, work: Workspace, tensor: int) -> None:
    shift, reach = _centre(work.values, program.tensors[tensor]["start"], program.tensors[tensor]["stop"])
    work.scales[tensor]["shift"] += shift
    work.scales[tensor]["reach"] = reach


@lean_kernel
def _centre(values: Floats, start: int, stop: int) -> tuple[int, int]:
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


@lean_kernel
def log_sum(first: float, second: float) -> float:
    low, high = min(first, second), max(first, second)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@lean_kernel
def fill(values: Floats, start: int, stop: int, value: float) -> None:
    for slot in span(start, stop):
        values[slot] = value


@lean_kernel
def span(start: int, stop: int) -> range:
    """An unsigned range: Numba then leaves out its test for a negative index."""
    return range(np.uintp(start), np.uintp(stop))
