"""Hand jobs to joblib's workers, and carry on when a worker dies."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

from joblib import Parallel, delayed, parallel_config

from shapelab.core.errors import JobError
from shapelab.experiments.execution.lifeline import tied_workers
from shapelab.experiments.execution.worker import Failed, Reply, execute

Call = Callable[[], Any]


class Pool:
    """This machine's workers or, if there is to be one, this process."""

    def __init__(self, n_workers: int = 1) -> None:
        self.n_workers = n_workers

    def run(self, calls: dict[str, Call]) -> Generator[Reply, None, None]:
        """One reply for each key, as they come.

        When a worker dies, joblib drops every job in flight. These are tried again in ever smaller
        groups, so that a job fails only if it has taken a worker down twice, and once alone.
        """
        groups, retried = [list(calls)], set[str]()
        while groups:
            group, sent, answered = groups.pop(), list[str](), set[str]()
            try:
                with closing(self._replies(_noting(group, calls, sent))) as replies:
                    for key, reply in replies:
                        answered.add(key)
                        yield key, reply
            except JobError:
                raise
            except Exception as error:
                left = [key for key in group if key not in answered]
                if len(group) == 1 and group[0] in retried:
                    yield group[0], Failed(_lost(error))
                    continue
                n_lost = max(len(sent) - len(answered), 1)
                retried.update(left[:n_lost])
                parts = left[n_lost:], left[n_lost // 2 : n_lost], left[: n_lost // 2]
                groups += filter(None, parts)

    def _replies(self, calls: Iterable[tuple[str, Call]]) -> Generator[Reply, None, None]:
        with local_workers(self.n_workers):
            # Large arrays are shared copy-on-write. Read-only ones would compile each kernel again.
            parallel = unordered(self.n_workers, mmap_mode="c")
        return parallel(delayed(execute)(key, call) for key, call in calls)


def local_workers(n_workers: int) -> AbstractContextManager:
    """Any workers that joblib starts within this context end with this process."""
    return nullcontext() if n_workers == 1 else parallel_config(**tied_workers())


def unordered(n_jobs: int, **settings: Any) -> Parallel:
    """Each job's reply comes back by itself, so that it is stored as soon as it exists."""
    warnings.filterwarnings("ignore", r"\d+ tasks .*adjusting the input task iterator")
    return Parallel(n_jobs, return_as="generator_unordered", batch_size=1, **settings)


def _noting(keys: list[str], calls: dict[str, Call], sent: list[str]) -> Iterator[tuple[str, Call]]:
    for key in keys:
        sent.append(key)
        yield key, calls[key]


def _lost(error: Exception) -> str:
    return (
        f"its worker was lost twice ({type(error).__name__}), perhaps for lack of memory; use "
        "fewer workers, or give them more"
    )
