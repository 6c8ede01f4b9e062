"""What the experiment runner gains from a second worker, and what it spends on a job."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from joblib.externals.loky import get_reusable_executor

from benchmarks.speed.figures import Figure
from shapelab.config.loading import load_config
from shapelab.experiments.execution.pools import Call, Pool
from shapelab.experiments.jobs import Stage, Watcher
from shapelab.experiments.lattices.folds import score_path
from shapelab.experiments.run import load_data, run_experiment

_STUDIES = {"cut to 1,000 rows a task": ["data.max_rows=1000"], "whole": []}
# Two folds, each with four inner ones, make ten jobs for each point.
_SWEEP = [
    "sweep={prune: {start: 1e-6, stop: 1, points: 1000}}",
    "evaluation={folds: 2, inner_folds: 4, bootstrap: 0, constraint_costs: false}",
    "model={kind: lattice, alpha: 0.01}",
    "baselines=null",
]
_N_JOBS = 10_000


def figures() -> Iterator[Figure]:
    _run("train", "molecules", ["data.max_rows=100"], Pool(1), Watcher())  # Compiles.
    _run("train", "auto_mpg", _SWEEP, Pool(1), Watcher())
    for n_workers in (1, 2):
        memory = _Memory()
        seconds = _run("sweep", "auto_mpg", _SWEEP, _Idle(n_workers), memory)
        case = f"A sweep of {_N_JOBS:,} jobs that fit nothing, with `--jobs {n_workers}`"
        detail = "planning, keys, dispatch, cache and tables"
        yield Figure(f"{case}: time a job", 1000 * seconds / _N_JOBS, detail, " ms", at_most=5)
        first, last = memory.megabytes[_N_JOBS // 10], memory.megabytes[_N_JOBS]
        detail = f"{first:.0f} MB after a tenth of the jobs, {last:.0f} MB after all"
        yield Figure("The same: growth of the main process", last / first, detail, at_most=1.05)

    for size, keys in _STUDIES.items():
        get_reusable_executor().shutdown()  # The time of two workers includes starting them.
        keys = [*keys, "stability.repeats=100"]
        two, one = (_run("train", "molecules", keys, Pool(n), Watcher()) for n in (2, 1))
        case = f"Two workers on a stability study of 100 repeats, `molecules` {size}"
        yield Figure(case, one / two, f"{two:.1f} s against {one:.1f} s", at_least=1.7)


def _run(command: str, name: str, keys: list[str], pool: Pool, watcher: Watcher) -> float:
    """The seconds of a whole run into an empty folder, once its data is loaded."""
    data = load_data(source := load_config(name, keys))
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        assert run_experiment(command, source, data, Path(folder), pool, watcher).whole
        return time.perf_counter() - start


class _Idle(Pool):
    """A path's job is sent with all its arguments, and answered without a fit."""

    def run(self, calls: dict[str, Call]) -> Iterator:
        idle = {key: partial(_skip, own) for key, own in calls.items() if own.func is score_path}
        return super().run(calls | idle)


def _skip(call: Call) -> list[float]:
    return [0.5]


class _Memory(Watcher):
    def __init__(self) -> None:
        self.megabytes: dict[int, float] = {}

    def progressed(self, stage: Stage) -> None:
        if stage.computed % 1000 == 0:
            self.megabytes[stage.computed] = psutil.Process().memory_info().rss / 1e6
