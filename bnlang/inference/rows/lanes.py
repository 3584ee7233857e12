"""A number for each of `LANES` rows, as one value inside a kernel.

LLVM cannot tell that two slots of one array are apart, so it leaves loops over them scalar. These operations give it
vectors outright, and it splits them to suit the processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from bnlang.inference.rows.columns import LANES

Lanes = Any

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a kernel's operation from a function that emits its code. Arrays come as their first element's address."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = []
            for position, kind in enumerate(signature.args[0]):
                value = builder.extract_value(packed[0], position)
                if isinstance(kind, types.Array):
                    value = context.make_array(kind)(context, builder, value).data
                elif isinstance(kind, types.Integer):
                    value = context.cast(builder, value, kind, types.intp)
                arguments.append(value)
            return emit(builder, *arguments) or context.get_dummy_value()

        def typed(_: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(typed)  # type: ignore[no-any-return]

    return define


def _address(builder: Any, data: Any, at: Any) -> Any:
    element = data.type.pointee
    return builder.bitcast(builder.gep(data, [at]), ir.VectorType(element, LANES).as_pointer())


def _slot(builder: Any, data: Any, slot: Any) -> Any:
    return _address(builder, data, builder.mul(slot, slot.type(LANES)))


def _cells(builder: Any, data: Any, at: Any, index: Any) -> list[Any]:
    whole = builder.fptosi(index, ir.VectorType(_INDEX, LANES))
    start = builder.gep(data, [at])
    return [builder.gep(start, [builder.extract_element(whole, _INDEX(lane))]) for lane in range(LANES)]


@_operation(_LANES)
def load(builder: Any, values: Any, slot: Any) -> Any:
    """`values[slot]`, of a contiguous array with a last axis of lanes."""
    return builder.load(_slot(builder, values, slot), align=8)


@_operation(types.none)
def store(builder: Any, values: Any, slot: Any, lanes: Any) -> None:
    builder.store(lanes, _slot(builder, values, slot), align=8)


@_operation(_LANES)
def read(builder: Any, array: Any, at: Any) -> Any:
    """`array.flat[at : at + LANES]`, of floats or integers."""
    lanes = builder.load(_address(builder, array, at), align=1)
    return lanes if lanes.type == _VECTOR else builder.sitofp(lanes, _VECTOR)


@_operation(types.none)
def write(builder: Any, array: Any, at: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, array, at), align=8)


@_operation(_LANES)
def spread(builder: Any, number: Any) -> Any:
    """One float in every lane."""
    first = builder.insert_element(_VECTOR(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


@_operation(_LANES)
def gather(builder: Any, table: Any, at: Any, index: Any) -> Any:
    """`table[at + index]`"""
    lanes = _VECTOR(None)
    for lane, cell in enumerate(_cells(builder, table, at, index)):
        lanes = builder.insert_element(lanes, builder.load(cell), _INDEX(lane))
    return lanes


@_operation(types.none)
def add_at(builder: Any, table: Any, at: Any, index: Any, lanes: Any) -> None:
    """`np.add.at(table, at + index, lanes)`"""
    for lane, cell in enumerate(_cells(builder, table, at, index)):
        builder.store(builder.fadd(builder.load(cell), builder.extract_element(lanes, _INDEX(lane))), cell)


@_operation(types.float64)
def total(builder: Any, lanes: Any) -> Any:
    width = LANES
    while width > 1:
        width //= 2
        halves = [ir.VectorType(_INDEX, width)(list(range(start, start + width))) for start in (0, width)]
        lanes = builder.fadd(*(builder.shuffle_vector(lanes, lanes, half) for half in halves))
    return builder.extract_element(lanes, _INDEX(0))


@_operation(_LANES)
def larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _define_arithmetic(instruction: str, *operators: Any) -> None:
    apply = _operation(_LANES)(lambda builder, *pair: getattr(builder, instruction)(*pair, flags=("contract",)))
    for each in operators:
        overload(each)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv)
