"""Run independent jobs on workers. A job is a pure function of its arguments."""

import hashlib
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError
from rich.progress import Progress, TaskID
from threadpoolctl import ThreadpoolController

from shapelab.core.errors import InputError, JobError

Key = TypeVar("Key")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Result]):
    """`selector` marks the time of the job as that selector's."""

    name: str
    run: Callable[[], Result]
    selector: str = ""


def derived_seed(seed: int, *names: object) -> int:
    """A seed that depends on the names of a job alone, and not on which other jobs exist."""
    return int.from_bytes(hashlib.sha256(repr((seed, *names)).encode()).digest()[:4])


class Runner:
    """Runs batches of jobs, and keeps each one's time and warnings."""

    def __init__(self, n_workers: int = 1, progress: Progress | None = None) -> None:
        self.n_workers = n_workers
        self.progress = progress or Progress(disable=True)
        self.timings: list[tuple[str, str, float]] = []
        self.warnings: list[tuple[str, str]] = []
        self._bars: dict[str, tuple[TaskID, int]] = {}

    def run_keyed(self, title: str, jobs: dict[Key, Job[Result]]) -> dict[Key, Result]:
        return dict(zip(jobs, self.run(title, list(jobs.values())), strict=True))

    def run(self, title: str, jobs: Sequence[Job[Result]]) -> list[Result]:
        """The jobs' results in the order given, whatever the order in which they finish."""
        if not jobs:
            return []
        if title not in self._bars:
            self._bars[title] = self.progress.add_task(title, total=0), 0
        bar, total = self._bars[title] = self._bars[title][0], self._bars[title][1] + len(jobs)
        self.progress.update(bar, total=total)
        finished = {}
        # Large arrays are shared copy-on-write. Read-only ones would compile each kernel again.
        parallel = Parallel(self.n_workers, return_as="generator_unordered", mmap_mode="c")
        try:
            for at, *outcome in parallel(delayed(_execute)(at, job) for at, job in enumerate(jobs)):
                finished[at] = outcome
                self.progress.advance(bar)
        except TerminatedWorkerError:
            raise JobError("a worker died, perhaps for lack of memory; lower --jobs") from None
        results = []
        for at, job in enumerate(jobs):
            result, seconds, messages = finished[at]
            results.append(result)
            self.timings.append((job.name, job.selector, seconds))
            self.warnings += [(job.name, message) for message in messages]
        return results


@cache
def _thread_pools() -> ThreadpoolController:
    # Finding the pools takes longer than a small job. Unpickling a job has loaded its libraries.
    return ThreadpoolController()


def _execute(at: int, job: Job[Any]) -> tuple[int, Any, float, list[str]]:
    start = time.perf_counter()
    # One BLAS or OpenMP thread a job: workers do not crowd the cores, and their number cannot
    # change any rounding.
    with warnings.catch_warnings(record=True) as caught, _thread_pools().limit(limits=1):
        warnings.simplefilter("always", UserWarning)
        try:
            result = job.run()
        except InputError as error:
            raise InputError(f"{job.name}: {error}") from None
        except Exception as error:
            raise JobError(f"{job.name} failed: {type(error).__name__}: {error}") from error
    messages = list(dict.fromkeys(str(warning.message) for warning in caught))
    return at, result, time.perf_counter() - start, messages
