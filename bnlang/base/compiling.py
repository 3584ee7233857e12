"""The one way that a function becomes a compiled kernel. Importing this imports Numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from bnlang.base.kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compiled on first use, cached on disk, and run without the GIL."""
    return _compiled(function)


def lean_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing. It skips reference counting, which would outweigh a small step's arithmetic."""
    return _compiled(function, _nrt=False)


def subroutine(function: _Function) -> _Function:
    """A lean kernel that only other kernels call. Building a way in from Python would double its time to compile."""
    return _internal(function)


def inlined(function: _Function) -> _Function:
    """A subroutine compiled into its callers, since passing it a tuple of arrays would cost more than it does."""
    return _internal(function, forceinline=True)


def entry_point(function: _Function, *arguments: object) -> _Function:
    """The kernel for arguments of these types. Calling it skips a type check of about a microsecond."""
    return cast(_Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))


def _internal(function: _Function, **options: bool) -> _Function:
    compiled = numba.njit(**_OPTIONS, **options, _nrt=False, no_cpython_wrapper=True)(function)
    # Left alone, Numba compiles the function again for each constant that a caller passes.
    template = compiled.get_call_template
    compiled.get_call_template = lambda types, named: template(tuple(map(numba.types.unliteral, types)), named)
    return cast(_Function, compiled)


def _compiled(function: _Function, **options: bool) -> _Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # Where no folder is writable, each process compiles for itself.
        compiled._cache = KernelCache(function)
    return cast(_Function, compiled)
