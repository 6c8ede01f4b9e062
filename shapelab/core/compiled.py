"""The one way in which kernels are compiled, and the array types that they take."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import event
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

# numba compiles a callee once more for each literal that it is passed. `whole(0)` is no literal.
whole = cast(Callable[[int], int], np.int64)

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk for later processes.

    Kernels release the GIL and start no threads. Callers run them on ordinary threads, because
    numba's OpenMP layer is not fork-safe and its workqueue layer is not thread-safe.
    """
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel that may add several rows at once. The compiler fixes the order of each sum."""
    return _compile(function, fastmath={"reassoc"})


def _compile(function: Function, **options: Any) -> Function:
    options = {"nogil": True, "error_model": "numpy", "fastmath": False} | options
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable, so each process compiles for itself.
        return cast(Function, numba.njit(**options)(function))


@cache
def share_compilation() -> None:
    """From now on, take turns at the compiler with the other processes that have called this.

    numba looks into its disk cache while it holds the compiler. So of several workers that need a
    kernel, one compiles it and the others load it.
    """
    stats = getattr(kernel(_locate_cache), "stats", None)  # NUMBA_DISABLE_JIT leaves a function.
    if stats is not None and (folder := stats.cache_path) is not None:
        event.register("numba:compiler_lock", _Turns(Path(folder, "compiling.lock")))


def _locate_cache() -> None:
    pass


class _Turns(event.Listener):
    def __init__(self, path: Path) -> None:
        self.lock = FileLock(path)

    def on_start(self, _: Any) -> None:
        # Without a lock, as on some network drives, each worker compiles for itself.
        with suppress(OSError, NotImplementedError):
            self.lock.acquire()

    def on_end(self, _: Any) -> None:
        self.lock.release()


class _Notice(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("shapelab."):
            logging.getLogger("shapelab").info(
                "compiling for this machine; this is done once, and takes up to half a minute"
            )

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Notice())
