"""Threads within a fit. Work is split in the same way for any number of them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], n_threads: int
) -> list[Result]:
    """The results, in the items' order. Only kernels and numpy run side by side."""
    if min(n_threads, len(items)) <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(min(n_threads, len(items))) as pool:
        return list(pool.map(function, items))


def one_blas_thread() -> AbstractContextManager[object]:
    """A fit's matrices gain little from BLAS threads, whose number changes the rounding."""
    return _loaded_pools().limit(limits=1, user_api="blas")


def one_thread() -> AbstractContextManager[object]:
    """The same for OpenMP too, for code that calls other libraries' models."""
    return _loaded_pools().limit(limits=1)


@cache
def _loaded_pools() -> ThreadpoolController:
    # Finding the pools takes longer than a small fit.
    return ThreadpoolController()
