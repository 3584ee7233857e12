"""The elements that the name of an array, or a range such as `Cell[2, 1..5]`, stands for."""

import itertools
import math
import re
from collections.abc import Collection

from bnlang.base.errors import fault

_INDICES = r" *\d{1,18} *(?:\.\. *\d{1,18} *)?"
_RANGE = re.compile(rf"(?s)(.+)\[({_INDICES}(?:,{_INDICES})?)\]")


def elements_named(name: str, variables: Collection[str]) -> list[str]:
    """Empty if it names no array. A range must lie within its array."""
    match = _RANGE.fullmatch(str(name))
    array = match[1] if match and ".." in match[2] else str(name)
    if f"{array}[1]" not in variables and f"{array}[1,1]" not in variables:
        return []
    # A quoted name may hold brackets too, as in "Weight[kg]".
    elements = [*filter(re.compile(rf"{re.escape(array)}\[\d+(,\d+)?\]").fullmatch, variables)]
    if not match or array == name:
        return elements
    ends = [indices.split("..") for indices in match[2].split(",")]
    axes = [range(int(each[0]), int(each[-1]) + 1) for each in ends]
    if 0 < math.prod(map(len, axes)) <= len(elements):
        wanted = [f"{array}[{','.join(map(str, indices))}]" for indices in itertools.product(*axes)]
        if all(element in variables for element in wanted):
            return wanted
    raise fault(f"{name} is not a range of {array}", hint=f"its elements run from {elements[0]} to {elements[-1]}")
