"""Repeat the selection on random splits, and compare universal with single-task selection."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from shapelab.config.models import BoUTSConfig
from shapelab.experiments.jobs import Job, Runner, derived_seed
from shapelab.experiments.selectors.methods import Bouts
from shapelab.selection.boosting import universal_set
from shapelab.selection.stability import Stability, selection_stability
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import overlap_split

# Penalties are matched on this many of the splits, in at most this many bisection steps.
_MATCHING_SPLITS = 8
_MATCHING_STEPS = 10
_SMALLEST_PENALTY = 1e-3


def study_stability(
    model: BoUTSConfig, data: Dataset, shares: list[float], repeats: int, seed: int, runner: Runner
) -> dict[str, pd.DataFrame]:
    """The tables `stability` and `frequencies`."""
    splits = [
        partial(_training_set, data, shares, derived_seed(seed, "stability", repeat))
        for repeat in range(repeats)
    ]
    jobs = [
        Job(f"universal features, repeat {n}", partial(_select, {None: model}, split))
        for n, split in enumerate(splits, start=1)
    ]
    runs = runner.run("Repeating the selection", jobs)
    size = float(np.mean([len(run[None]) for run in runs]))

    # The comparison gets as many rounds as the universal features had.
    single = model.at({"n_specific_rounds": 0})
    tasks = data.task_names if len(data.task_names) > 1 else []
    matching = {
        task: Job(
            f"matching the penalty of {task}",
            partial(_match_penalty, single, task, splits[:_MATCHING_SPLITS], size),
        )
        for task in tasks
    }
    matched: dict[str | None, BoUTSConfig] = {
        task: single.at({"penalty": penalty})
        for task, penalty in runner.run_keyed("Matching penalties", matching).items()
    }
    jobs = [
        Job(f"single-task features, repeat {n}", partial(_select, matched, split))
        for n, split in enumerate(splits if matched else [], start=1)
    ]
    for run, singles in zip(runs, runner.run("Repeating it task by task", jobs), strict=False):
        run |= singles
    return _tables({None: model} | matched, runs, data)


def _training_set(data: Dataset, shares: list[float], seed: int) -> Dataset:
    return overlap_split(data, shares, seed)["train"]


def _select(
    models: dict[str | None, BoUTSConfig], split: Callable[[], Dataset]
) -> dict[str | None, set[int]]:
    """Each model's universal features, on its own task or, under None, on all tasks."""
    train = split()
    return {
        task: universal_set(
            Bouts(model, {}).prepare(train if task is None else train.task(task)), model
        )
        for task, model in models.items()
    }


def _match_penalty(
    model: BoUTSConfig, task: str, splits: Sequence[Callable[[], Dataset]], size: float
) -> float:
    """The penalty whose mean number of features on `task` is nearest to `size`."""
    prepared = [Bouts(model, {}).prepare(split().task(task)) for split in splits]
    low, high = _SMALLEST_PENALTY, float(len(prepared[0].targets))
    if size == 0:
        return 2 * high  # Above any gain, on any split.
    misses = {}
    for _ in range(_MATCHING_STEPS):
        penalty = float(f"{math.sqrt(low * high):.4g}")
        trial = model.at({"penalty": penalty})
        found = float(np.mean([len(universal_set(each, trial)) for each in prepared]))
        misses[penalty] = abs(found - size)
        if misses[penalty] <= 0.5 / len(prepared):
            break
        low, high = (penalty, high) if found > size else (low, penalty)
    return min(misses, key=misses.__getitem__)


def _tables(
    models: dict[str | None, BoUTSConfig], runs: list[dict[str | None, set[int]]], data: Dataset
) -> dict[str, pd.DataFrame]:
    positions = np.arange(data.X.shape[1])
    masks = {
        task: np.array([np.isin(positions, list(run[task])) for run in runs]) for task in models
    }
    universal = selection_stability(masks[None])
    rows, frequencies = [], []
    for task, model in models.items():
        own = selection_stability(masks[task])
        names = {"selection": "universal" if task is None else "single_task", "task": task or ""}
        test = universal.compare(own)._asdict()
        rows.append(
            names
            | {
                "rows": len(data.y) if task is None else int(np.sum(data.tasks == task)),
                "penalty": model.penalty,
                "mean_size": masks[task].sum(axis=1).mean(),
                "stability": own.value,
                "variance": own.variance,
                "low": own.interval[0],
                "high": own.interval[1],
            }
            | (dict.fromkeys(test, math.nan) if task is None else test)
            | {"note": _note(own, masks[task], None if task is None else universal)}
        )
        shares = pd.DataFrame(
            names | {"feature": data.X.columns, "frequency": masks[task].mean(axis=0)}
        )
        frequencies.append(
            shares.query("frequency > 0").sort_values("frequency", ascending=False, kind="stable")
        )
    return {"stability": pd.DataFrame(rows), "frequencies": pd.concat(frequencies)}


def _note(own: Stability, masks: np.ndarray, universal: Stability | None) -> str:
    if math.isnan(own.value):
        return f"undefined: every run selected {'everything' if masks.any() else 'nothing'}"
    if universal is None or not math.isnan(universal.compare(own).statistic):
        return ""
    cause = (
        "the universal stability is undefined" if math.isnan(universal.value) else "neither varies"
    )
    return f"test undefined: {cause}"
