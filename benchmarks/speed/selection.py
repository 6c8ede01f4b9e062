"""BoUTS against its peers, and as its tables and threads grow."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import r2_score

from benchmarks.selection.molecules import cut_down, molecules
from benchmarks.selection.planted import Problem, draw
from benchmarks.speed.figures import Figure, peak_bytes, timed
from benchmarks.speed.machine import bytes_per_second, updates_per_second
from shapelab import BoUTS
from shapelab.config.models import BoUTSConfig
from shapelab.experiments.selectors.methods import Bouts
from shapelab.selection.binning import bin_tasks
from shapelab.selection.histogram import gain_table, on_exact_grid
from shapelab.tables.dataset import Dataset

_SIZES, _N_FEATURES = (103, 144, 544, 830, 1500, 2150, 7755), 1205
_PENALTY, _ROUNDS = 5, 100
_FIRST_FIT = """
import time, numpy as np, shapelab
X, model = np.random.default_rng(0).random((200, 3)), shapelab.BoUTS()
start = time.perf_counter()
model.fit(X, X[:, 0]).predict(X)
print(time.perf_counter() - start)
"""


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    tasks: np.ndarray

    def take(self, kept: np.ndarray) -> "Rows":
        return Rows(*(each[kept] for each in self))

    def by_task(self) -> list["Rows"]:
        return [self.take(self.tasks == task) for task in np.unique(self.tasks)]


def figures() -> Iterator[Figure]:
    warm = Rows(*draw(Problem(), 0, sizes=(200, 200), n_features=20))
    _selector(2).fit(*warm).score(*warm)
    for group in (_paper_shape, _molecules, _paths, _scale, _memory, _kernels, _compilation):
        yield from group()


def _selector(rounds: int, n_jobs: int = 1) -> BoUTS:
    return BoUTS(
        penalty=_PENALTY, n_universal_rounds=rounds, n_specific_rounds=rounds, n_jobs=n_jobs
    )


def _paper_shape() -> Iterator[Figure]:
    sizes = tuple(size + 500 for size in _SIZES)
    rows = Rows(*draw(Problem(), 0, sizes=sizes, n_features=_N_FEATURES))
    held_out = np.concatenate([np.arange(size) < 500 for size in sizes])
    train, test = rows.take(~held_out), rows.take(held_out)
    ours, figure = _against_lightgbm("7 tasks x 1205 features", train, test, at_least=5)
    yield figure
    exact = GradientBoostingRegressor(n_estimators=1, max_depth=3)
    seconds = 2 * _ROUNDS * timed(lambda: [exact.fit(own.X, own.y) for own in train.by_task()])[0]
    detail = f"{ours:.2f} s against {seconds:,.0f} s, extrapolated from one round a task"
    case = "the same against scikit-learn's exact boosting"
    yield Figure(case, seconds / ours, detail, at_least=130)


def _molecules() -> Iterator[Figure]:
    data = molecules()
    rows, held_out = Rows(data.X.to_numpy(), data.y, data.tasks), data.groups % 10 < 3
    name = f"molecules, {np.sum(~held_out):,} rows x {rows.X.shape[1]},"
    yield _against_lightgbm(name, rows.take(~held_out), rows.take(held_out))[1]


def _against_lightgbm(name: str, train: Rows, test: Rows, **target: Any) -> tuple[float, Figure]:
    ours, model = timed(partial(_selector(_ROUNDS).fit, *train))
    tasks = train.by_task()
    theirs, boosters = timed(lambda: [_cegb(own) for own in tasks])
    scores = [
        r2_score(new.y, old.y.mean() + old.y.std() * booster.predict(new.X, num_threads=1))
        for booster, old, new in zip(boosters, tasks, test.by_task(), strict=True)
    ]
    n_used = np.mean([np.count_nonzero(booster.feature_importance()) for booster in boosters])
    detail = (
        f"{ours:.2f} s against {theirs:.1f} s; test R2 {model.score(*test):.3f} and "
        f"{np.mean(scores):.3f}, from {len(model.feature_report_) / len(tasks):.1f} and "
        f"{n_used:.1f} features a task"
    )
    return ours, Figure(f"{name} against LightGBM with CEGB", theirs / ours, detail, **target)


def _cegb(task: Rows) -> lightgbm.Booster:
    parameters = {
        "cegb_penalty_feature_coupled": [_PENALTY] * task.X.shape[1],
        "max_depth": 3,
        "num_leaves": 8,
        "min_data_in_leaf": 1,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(task.X, (task.y - task.y.mean()) / task.y.std())
    return lightgbm.train(parameters, data, 2 * _ROUNDS)


def _paths() -> Iterator[Figure]:
    X, y, tasks = draw(Problem(), 0, sizes=_SIZES, n_features=_N_FEATURES)
    simulated = Dataset(pd.DataFrame(X).add_prefix("x"), y, tasks.astype(str), np.arange(len(y)))
    yield _path("7 tasks x 1205 features", simulated)
    small = cut_down(0)
    yield _path(f"molecules cut to {len(small.y):,} rows", small)


def _path(name: str, data: Dataset) -> Figure:
    model = BoUTSConfig(kind="bouts")
    method = Bouts(model, {}, model.default_sweep["penalty"])
    points, start = method.path(data)[0], time.perf_counter()
    prepared = method.prepare(data)
    selections = [method.select(prepared, point) for point in points]
    path = time.perf_counter() - start
    separate, fits = timed(lambda: [BoUTS(**p).fit(data.X, data.y, data.tasks) for p in points])
    names = [data.X.columns[selection.universal].tolist() for selection in selections]
    if names != [fit.universal_features_ for fit in fits]:
        raise RuntimeError("the path and the separate fits select different features")
    case = f"the 20-penalty path over 20 fits, {name}"
    return Figure(case, path / separate, f"{path:.1f} s against {separate:.1f} s", at_most=0.5)


def _scale() -> Iterator[Figure]:
    def fit(n_rows: int, n_features: int, n_jobs: int = 1) -> tuple[float, BoUTS]:
        sizes = (n_rows // 5, 4 * n_rows // 5)
        rows = draw(Problem(), 0, sizes=sizes, n_features=n_features)
        return timed(partial(_selector(20, n_jobs).fit, *rows))

    small = fit(10_000, 1000)[0]
    (large, one), narrow = fit(100_000, 1000), fit(100_000, 100)[0]
    for case, base in (("10,000 to 100,000 rows", small), ("100 to 1000 features", narrow)):
        detail = f"{base:.2f} s, then {large:.1f} s for 100,000 x 1000; 20 rounds a stage"
        yield Figure(f"time from {case}", large / base, detail, at_most=12)
    shared, two = fit(100_000, 1000, n_jobs=2)
    if not one.feature_report_.equals(two.feature_report_):
        raise RuntimeError("two threads changed the result")
    detail = f"{shared:.1f} s against {large:.1f} s, with identical results"
    yield Figure("two threads on 100,000 x 1000", large / shared, detail, at_least=1.6)


def _memory() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        file, generator = Path(folder) / "X.npy", np.random.default_rng(0)
        X = np.lib.format.open_memmap(file, "w+", np.float32, (500_000, 1000))
        for block in np.array_split(X, 50):
            generator.random(dtype=np.float32, out=block)
        X = np.load(file, mmap_mode="r")
        y = X[:, 0] + np.abs(X[:, 1] - 0.5) + 0.1 * generator.normal(size=len(X))
        extra = peak_bytes(partial(_selector(2, n_jobs=2).fit, X, y))
    detail = f"{extra / 1e9:.2f} GB beside {X.nbytes / 1e9:.0f} GB; two threads, 2 rounds a stage"
    case = "extra memory over the input, 500,000 x 1000 float32, memory-mapped"
    yield Figure(case, extra / X.nbytes, detail, at_most=0.5)


def _kernels() -> Iterator[Figure]:
    """`gain_table` checks every feature in the seven inner nodes of a tree of depth 3."""
    generator, n_features, seconds = np.random.default_rng(0), 500, {}
    for n_rows in (255, _SIZES[-1]):
        X = generator.normal(size=(n_rows, n_features))
        binning, binned = timed(partial(bin_tasks, X, [np.arange(n_rows)], 255))
        pairs = np.column_stack([on_exact_grid(generator.normal(size=n_rows)), np.ones(n_rows)])
        nodes, totals = generator.integers(3, 7, n_rows, dtype=np.uint32), np.zeros((7, 2))
        np.add.at(totals, nodes, pairs)
        for node in (2, 1, 0):
            totals[node] = totals[2 * node + 1] + totals[2 * node + 2]
        tree = nodes, (np.arange(7) - 1) // 2, totals, np.full((n_features, 7), 50.0)
        check = partial(gain_table, binned, 0, np.arange(n_features), pairs, *tree, 1.0)
        seconds[n_rows] = timed(check)[0] / n_features
    per_cell = (seconds[_SIZES[-1]] - seconds[255]) / (_SIZES[-1] - 255)
    per_cut, step = (seconds[255] - 255 * per_cell) / (7 * 255), 1 / updates_per_second()
    detail = f"{per_cell * 1e9:.2f} ns a cell, which adds a residual and a weight"
    yield Figure(
        "filling histograms, over the time of a scattered addition", per_cell / step, detail
    )
    detail = f"{per_cut * 1e9:.2f} ns a cut, which takes about 10 operations"
    yield Figure("scanning them, over the same", per_cut / step, detail)
    detail = f"{binning / X.size * 1e9:.0f} ns a cell, which includes an exact sort"
    reading = X.nbytes / bytes_per_second()
    yield Figure("binning, over the time to read the input", binning / reading, detail)


def _compilation() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        printed = subprocess.check_output([sys.executable, "-c", _FIRST_FIT], env=environment)
    yield Figure("the first fit, with its compilation", float(printed), unit=" s", at_most=30)
