"""Run independent jobs, or find their results in the cache."""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from shapelab.core.errors import InputError
from shapelab.experiments.execution.encoding import Finished, decode
from shapelab.experiments.execution.keys import Keys
from shapelab.experiments.execution.pools import Pool
from shapelab.experiments.execution.worker import Failed

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Result]):
    """`run` is a partial of a pure function. `selector` marks the job's time as that selector's."""

    name: str
    run: Callable[[], Result]
    selector: str = ""


def derived_seed(seed: int, *names: object) -> int:
    """A seed that depends on the names of a job alone, and not on which other jobs exist."""
    return int.from_bytes(hashlib.sha256(repr((seed, *names)).encode()).digest()[:4])


class Failure(NamedTuple):
    job: str
    parameters: str
    reason: str


@dataclass
class Stage:
    """The jobs of one title. Those that are `waiting` need results that the run does not have.

    A `blocked` stage has waiting jobs whose number is unknown.
    """

    title: str
    total: int = 0
    cached: int = 0
    computed: int = 0
    failures: list[Failure] = field(default_factory=list)
    waiting: int = 0
    blocked: bool = False

    @property
    def left(self) -> int:
        return self.total - self.cached - self.computed - len(self.failures)

    @property
    def whole(self) -> bool:
        return not (self.left or self.failures or self.waiting or self.blocked)


class Store(Protocol):
    def read(self, key: str) -> bytes | None: ...

    def write(self, key: str, entry: bytes) -> None: ...


class Watcher:
    """Is told how a run is going. This one says nothing."""

    def progressed(self, stage: Stage) -> None:
        pass

    def failed(self, failure: Failure) -> None:
        pass


class Unfinished(Exception):
    """A job whose result is needed has failed, or was not run."""


class Runner:
    """Runs stages of jobs, and keeps each one's time and warnings.

    Once `halted`, as in a dry run or after Ctrl-C, it gives cached results and runs nothing.
    """

    def __init__(self, store: Store, pool: Pool, watcher: Watcher, halted: bool = False) -> None:
        self.store, self.pool, self.watcher, self.halted = store, pool, watcher, halted
        self.stages: dict[str, Stage] = {}
        self.timings: list[tuple[str, str, float]] = []
        self.warnings: list[tuple[str, str]] = []

    def run(self, title: str, jobs: Sequence[Job[Result]]) -> list[Result]:
        """Every job's result, in the order given."""
        return list(self.run_keyed(title, dict(enumerate(jobs))).values())

    def run_keyed(self, title: str, jobs: dict[Key, Job[Result]]) -> dict[Key, Result]:
        if len(results := self.attempt(title, jobs)) < len(jobs):
            raise Unfinished
        return results

    def attempt(self, title: str, jobs: dict[Key, Job[Result]]) -> dict[Key, Result]:
        """The results of the jobs that finish, in the order given."""
        if not jobs:
            return {}
        key_of, stage = Keys(), self._stage(title)
        keys = {label: key_of(job.run) for label, job in jobs.items()}
        distinct = {keys[label]: job for label, job in reversed(jobs.items())}
        finished = {}
        for key in distinct:
            if (entry := self.store.read(key)) and (found := decode(key, entry)):
                finished[key] = found
        stage.total += len(distinct)
        stage.cached += len(finished)
        if not self.halted:
            self.watcher.progressed(stage)
            try:
                new = {key: distinct[key] for key in keys.values() if key not in finished}
                self._compute(stage, new, finished)
            except KeyboardInterrupt:
                self.halted = True
        results = {}
        for label, job in jobs.items():
            if found := finished.get(keys[label]):
                results[label] = found.result
                self.timings.append((job.name, job.selector, found.seconds))
                self.warnings += [(job.name, message) for message in found.warnings]
        return results

    def postpone(self, title: str, n_jobs: int | None = None) -> None:
        """Note jobs that cannot be planned without a missing result. None is an unknown number."""
        if n_jobs is None:
            self._stage(title).blocked = True
        elif n_jobs:
            self._stage(title).waiting += n_jobs

    @contextmanager
    def part(self, title: str) -> Iterator[None]:
        """A part of a protocol that the rest can do without. It ends at a missing result."""
        try:
            yield
        except Unfinished:
            self.postpone(title)

    def _stage(self, title: str) -> Stage:
        return self.stages.setdefault(title, Stage(title))

    def _compute(self, stage: Stage, jobs: dict[str, Job], finished: dict[str, Finished]) -> None:
        if not jobs:
            return
        with closing(self.pool.run({key: job.run for key, job in jobs.items()})) as replies:
            for key, reply in replies:
                # Compiled code can swallow a KeyboardInterrupt, or turn it into another error.
                if self.halted:
                    return
                if isinstance(reply, Failed):
                    self._fail(stage, jobs[key], reply)
                # A new result takes the same way as a cached one, so the two cannot differ.
                elif found := decode(key, reply):
                    self.store.write(key, reply)
                    finished[key] = found
                    stage.computed += 1
                else:
                    self._fail(stage, jobs[key], Failed("its result cannot be read back"))
                self.watcher.progressed(stage)

    def _fail(self, stage: Stage, job: Job, fault: Failed) -> None:
        if fault.bad_input and not any(own.cached or own.computed for own in self.stages.values()):
            raise InputError(f"{job.name}: {fault.reason}")
        parameters = "; ".join(dict.fromkeys(_parameters(job.run)))
        stage.failures.append(Failure(job.name, parameters, fault.reason))
        self.watcher.failed(stage.failures[-1])


def _parameters(value: Any) -> Iterator[str]:
    """The settings among a job's arguments, less defaults. Of a path, its first and last."""
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, dict) and all(isinstance(each, str) for each in value):
        if any(isinstance(each, int | float | str) for each in value.values()):
            yield ", ".join(f"{name}={each}" for name, each in value.items())
    elif hasattr(value, "get_params"):
        yield " ".join(repr(value).split())
    elif isinstance(value, partial):
        for each in (getattr(value.func, "__self__", None), *value.args):
            yield from _parameters(each)
    elif isinstance(value, list | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        for each in items[:1] + items[-1:]:
            yield from _parameters(each)
