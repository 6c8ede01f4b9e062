"""Run independent jobs on workers. A job is a pure function of its arguments."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError
from rich.progress import Progress
from threadpoolctl import ThreadpoolController

from shapelab.core.errors import InputError, JobError

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Result]):
    name: str
    run: Callable[[], Result]


class Runner:
    """Runs batches of jobs, and keeps each one's time and warnings."""

    def __init__(self, n_workers: int = 1, progress: Progress | None = None) -> None:
        self.n_workers = n_workers
        self.progress = progress or Progress(disable=True)
        self.timings: list[tuple[str, float]] = []
        self.warnings: list[tuple[str, str]] = []

    def run(self, title: str, jobs: Sequence[Job[Result]]) -> list[Result]:
        """The jobs' results in the order given, whatever the order in which they finish."""
        bar = self.progress.add_task(title, total=len(jobs))
        finished = {}
        parallel = Parallel(self.n_workers, return_as="generator_unordered")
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
            self.timings.append((job.name, seconds))
            self.warnings += [(job.name, message) for message in messages]
        return results


def _execute(at: int, job: Job[Any]) -> tuple[int, Any, float, list[str]]:
    start = time.perf_counter()
    # One BLAS or OpenMP thread a job: workers do not crowd the cores, and their number cannot
    # change any rounding.
    with warnings.catch_warnings(record=True) as caught, ThreadpoolController().limit(limits=1):
        warnings.simplefilter("always", UserWarning)
        try:
            result = job.run()
        except InputError as error:
            raise InputError(f"{job.name}: {error}") from None
        except Exception as error:
            raise JobError(f"{job.name} failed: {type(error).__name__}: {error}") from error
    messages = list(dict.fromkeys(str(warning.message) for warning in caught))
    return at, result, time.perf_counter() - start, messages
