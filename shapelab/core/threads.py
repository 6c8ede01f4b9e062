"""Threads within a fit. Work is split in the same way for any number of them."""

from collections import deque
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
    """The results in the items' order, or the earliest item's error.

    Only kernels and numpy run side by side.
    """
    if min(n_threads, len(items)) <= 1:
        return list(map(function, items))
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        try:
            while not errors:
                at, item = waiting.popleft()
                try:
                    results[at] = function(item)
                except Exception as error:
                    errors[at] = error
        except IndexError:  # None is waiting.
            return
        finally:
            waiting.clear()  # After Ctrl-C, no thread begins another item.

    # An item can take as little time as a future, so each thread has one future for all of its own.
    with ThreadPoolExecutor(n_helpers := min(n_threads, len(items)) - 1) as pool:
        helpers = [pool.submit(work) for _ in range(n_helpers)]
        work()
    for helper in helpers:
        helper.result()
    if errors:
        raise errors[min(errors)]
    return [results[at] for at in range(len(items))]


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
