"""The one way that a function becomes a compiled kernel. Importing this imports Numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compiled on first use, cached on disk, and run without the GIL."""
    return _compiled(function)


def lean_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing. It skips reference counting, which would outweigh a small step's arithmetic."""
    return _compiled(function, _nrt=False)


def entry_point(function: _Function, *arguments: object) -> _Function:
    """The kernel for arguments of these types. Calling it skips a type check of about a microsecond."""
    return cast(_Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))


def _compiled(function: _Function, **options: bool) -> _Function:
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"contract"}, **options)(function)
    with suppress(RuntimeError):  # Where no folder is writable, each process compiles for itself.
        compiled.enable_caching()
    return cast(_Function, compiled)
