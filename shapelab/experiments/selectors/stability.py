"""Repeat the selection on random splits, and compare universal with single-task selection."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from shapelab.config.models import BoUTSConfig
from shapelab.core.compiled import Ints
from shapelab.experiments.jobs import Job, Runner, derived_seed
from shapelab.experiments.outcome import point_cells
from shapelab.experiments.selectors.inputs import prepare_selector
from shapelab.selection.boosting import universal_set
from shapelab.selection.fitted import final_rules
from shapelab.selection.preparation import PreparedTasks
from shapelab.selection.settings import BY_TASK
from shapelab.selection.stability import Stability, selection_stability
from shapelab.selection.substitutes import feature_clusters
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import overlap_split

# A penalty is matched roughly on a few splits and then on more, to within a share of the size.
_MATCHING_PHASES = ((2, 0.1), (8, 0.02))
_MATCHING_STEPS = 6
# Penalties are shares of the task's weight, which is the most that it has to gain.
_FIRST_PENALTY, _SMALLEST_PENALTY = 0.005, 1e-7
# Until two penalties enclose the size, it is taken to go with one over the penalty to this power.
_ELASTICITY = 0.6
_LARGEST_FACTOR = 10.0


def study_stability(
    model: BoUTSConfig, data: Dataset, shares: list[float], repeats: int, seed: int, runner: Runner
) -> dict[str, pd.DataFrame]:
    """The tables `stability` and `frequencies`.

    Penalties are matched on a fixed number of splits, so that more repeats change no earlier job.
    """
    n_matched = _MATCHING_PHASES[-1][0]
    splits = [
        partial(_training_set, data, shares, derived_seed(seed, "stability", repeat))
        for repeat in range(max(repeats, n_matched))
    ]
    jobs = [
        Job(f"universal features, repeat {n}", partial(_select, {None: model}, split))
        for n, split in enumerate(splits, start=1)
    ]
    runs = runner.run("Repeating the selection", jobs)
    size = float(np.mean([len(run[None]) for run in runs[:n_matched]]))
    runs = runs[:repeats]

    singles = {task: _alone(model, task) for task in data.task_names if len(data.task_names) > 1}
    matching = {
        task: Job(
            f"matching the penalty of {task}",
            partial(_match_penalty, single, task, splits[:n_matched], size),
        )
        for task, single in singles.items()
    }
    matched: dict[str | None, BoUTSConfig] = {
        task: singles[task].at({"penalty": penalty})
        for task, penalty in runner.run_keyed("Matching penalties", matching).items()
    }
    jobs = [
        Job(f"single-task features, repeat {n}", partial(_select, matched, split))
        for n, split in enumerate(splits[:repeats] if matched else [], start=1)
    ]
    for run, by_task in zip(runs, runner.run("Repeating it task by task", jobs), strict=False):
        run |= by_task
    (clusters,) = runner.run("Clustering", [Job("clusters", partial(_clusters, model, data))])
    return _tables({None: model} | matched, runs, clusters, data)


def _alone(model: BoUTSConfig, task: str) -> BoUTSConfig:
    """Plain selection for one task, with as many rounds as the universal features had."""
    own = {
        key: {str(label): each for label, each in given.items()}.get(task)
        for key in BY_TASK
        if isinstance(given := getattr(model, key), dict)
    }
    plain = {"penalty": "auto", "consensus": 0, "max_universal_features": None}
    return model.at(own | plain | {"n_specific_rounds": 0})


def _clusters(model: BoUTSConfig, data: Dataset) -> Ints:
    return feature_clusters(prepare_selector(model, data))


def _training_set(data: Dataset, shares: list[float], seed: int) -> Dataset:
    return overlap_split(data, shares, seed)["train"]


def _select(
    models: dict[str | None, BoUTSConfig], split: Callable[[], Dataset]
) -> dict[str | None, set[int]]:
    """Each model's universal features, on its own task or, under None, on all tasks."""
    train = split()
    return {
        task: _universal(
            prepare_selector(model, train if task is None else train.task(task)), model
        )
        for task, model in models.items()
    }


def _universal(prepared: PreparedTasks, model: BoUTSConfig) -> set[int]:
    return set(universal_set(prepared, final_rules(prepared, model), model))


def _match_penalty(
    model: BoUTSConfig, task: str, splits: Sequence[Callable[[], Dataset]], size: float
) -> float:
    """The penalty whose mean number of features on `task` is nearest to `size`.

    The search starts high, since a small penalty admits many features and makes a fit slow.
    """
    prepared = [prepare_selector(model, split().task(task)) for split in splits]
    weight = prepared[0].responses[0].total
    if size == 0:
        return 2 * weight  # Above any gain, on any split.

    @cache
    def count(penalty: float, split: int) -> int:
        return len(_universal(prepared[split], model.at({"penalty": penalty})))

    penalty = _FIRST_PENALTY * weight
    for n_splits, tolerance in _MATCHING_PHASES:
        found: dict[float, float] = {}
        some = range(n_splits)
        for _ in range(_MATCHING_STEPS):
            penalty = float(f"{max(penalty, _SMALLEST_PENALTY * weight):.4g}")
            found[penalty] = float(np.mean([count(penalty, split) for split in some]))
            if abs(found[penalty] - size) <= max(tolerance * size, 0.5 / len(some)):
                break
            penalty = _next_penalty(found, size)
        penalty = min(reversed(found), key=lambda tried: abs(found[tried] - size))
    return penalty


def _next_penalty(found: dict[float, float], size: float) -> float:
    """Interpolate between the nearest penalties on both sides of `size`, or step towards it."""
    too_low = max((penalty for penalty, own in found.items() if own > size), default=None)
    too_high = min((penalty for penalty, own in found.items() if own < size), default=None)
    if too_low and too_high:
        along = (found[too_low] - size) / (found[too_low] - found[too_high])
        return too_low * (too_high / too_low) ** min(max(along, 0.2), 0.8)
    penalty, own = next(reversed(found.items()))
    # Each miss lengthens the step, to cross a range of penalties that all give one size.
    factor = (own / size) ** (len(found) / _ELASTICITY)
    return penalty * min(max(factor, 1 / _LARGEST_FACTOR), _LARGEST_FACTOR)


def _tables(
    models: dict[str | None, BoUTSConfig],
    runs: list[dict[str | None, set[int]]],
    clusters: Ints,
    data: Dataset,
) -> dict[str, pd.DataFrame]:
    positions = np.arange(data.X.shape[1])
    masks = {
        task: np.array([np.isin(positions, list(run[task])) for run in runs]) for task in models
    }
    universal = selection_stability(masks[None])
    rows, frequencies = [], []
    for task, model in models.items():
        own = selection_stability(masks[task])
        clustered = selection_stability(masks[task], clusters=clusters)
        names = {"selection": "universal" if task is None else "single_task", "task": task or ""}
        test = universal.compare(own)._asdict()
        rows.append(
            names
            | {
                "rows": len(data.y) if task is None else int(np.sum(data.tasks == task)),
                **point_cells({"penalty": model.penalty}),
                "mean_size": masks[task].sum(axis=1).mean(),
                "stability": own.value,
                "variance": own.variance,
                "low": own.interval[0],
                "high": own.interval[1],
                "cluster_stability": clustered.value,
                "cluster_low": clustered.interval[0],
                "cluster_high": clustered.interval[1],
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
