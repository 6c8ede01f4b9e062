"""The one way in which kernels are compiled, and the array types that they take."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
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
    compiled = numba.njit(nogil=True, error_model="numpy")
    cached = numba.njit(nogil=True, error_model="numpy", cache=True)
    try:
        return cast(Function, cached(function))
    except RuntimeError:  # No cache folder is writable, so each process compiles for itself.
        return cast(Function, compiled(function))
