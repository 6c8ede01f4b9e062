"""What a group of cases reports, and how it takes its measurements."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")

# A quick case is repeated for about this long, so that one interruption cannot decide it.
_ENOUGH_SECONDS, _MOST_REPEATS = 3.0, 25


@dataclass(frozen=True)
class Figure:
    """`detail` gives the times behind a ratio, and the accuracy of both sides."""

    case: str
    value: float
    detail: str = ""
    unit: str = "x"
    at_least: float | None = None
    at_most: float | None = None

    def row(self) -> str:
        target, missed = "", False
        if self.at_least is not None:
            target, missed = f"at least {self.at_least:g}{self.unit}", self.value < self.at_least
        if self.at_most is not None:
            target, missed = f"at most {self.at_most:g}{self.unit}", self.value > self.at_most
        measured = f"{rounded(self.value)}{self.unit}" + " **(missed)**" * missed
        return f"| {self.case} | {measured} | {target} | {self.detail} |"


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """The least wall-clock seconds that `work` takes, and its result. Compile its kernels first."""
    times: list[float] = []
    while sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_REPEATS:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that `work` holds at once in Python objects and numpy's or numba's arrays."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
