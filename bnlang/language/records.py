"""Plain classes for the nodes of recursive trees."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(eq_default=False)
def record(cls: _Class) -> _Class:
    """A dataclass with only an `__init__`, which is quick to define.

    Named tuples would not do: mypy compares them by structure, and never finishes on a recursive union of them.
    """
    dataclass(eq=False, repr=False)(cls)
    return cls
