"""The one way to compile a function with numba.

A kernel may call only kernels of its own file, because numba's cache misses edits made anywhere
else. For the same reason, delete the `__pycache__` folders after changing a constant that another
file's kernels import.
"""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import event

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_kernels: list[Any] = []


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile `function` on first use: serial, free of the GIL, and cached where possible.

    Division by zero gives infinity or NaN, as in numpy. Arithmetic keeps its written order, so
    a loop gives the same bits however long it is.
    """
    return _compile(function)


def vector_kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A `kernel` for finite values whose sums may be reordered, so that they fill SIMD registers.

    Results repeat to the bit only where the reordered loops have a fixed length.
    """
    return _compile(function, fastmath=True)


def brief_kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A `kernel` that keeps the GIL, because handing it over would cost more than its work."""
    return _compile(function, nogil=False)


def _compile(
    function: Callable[Arguments, Result], *, fastmath: bool = False, nogil: bool = True
) -> Callable[Arguments, Result]:
    # Without inlining, a run that compiles and a run that loads the cache would call copies of a
    # helper that were optimised differently, and so round differently.
    jit = numba.njit(nogil=nogil, error_model="numpy", fastmath=fastmath, forceinline=fastmath)
    compiled = jit(function)
    with contextlib.suppress(RuntimeError):  # No cache folder is writable.
        compiled.enable_caching()
    _kernels.append(compiled)
    return cast(Callable[Arguments, Result], compiled)


@functools.cache
def _announce_once() -> None:
    logging.getLogger("intone").warning(
        "Intone is compiling its kernels. This takes a while, but only on the first run."
    )


class _CompileNotice(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"] in _kernels:
            _announce_once()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
