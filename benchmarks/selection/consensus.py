"""Consensus against plain BoUTS, over random splits of the molecules cut to small tasks."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from benchmarks.selection.molecules import cut_down
from shapelab import BoUTS, selection_stability
from shapelab.baselines.refit import fit_lightgbm
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import overlap_split

_RESAMPLES = 20
# That of the BoUTS paper's Table 3, whose smallest tasks are as small as these.
_PENALTY = 2.5


def measure(seeds: range) -> pd.DataFrame:
    """Stability depends on which rows the small tasks get, so the data is cut twice."""
    halves = seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]
    tables = {number: _one_cut(own) for number, own in enumerate(halves, start=1)}
    return pd.concat(tables, names=["cut"]).reset_index(0)


def _one_cut(seeds: range) -> pd.DataFrame:
    """The first seed cuts the data, and each seed splits it. Both held-out sides are the test."""
    data = cut_down(seeds[0])
    splits = [overlap_split(data, [0.7, 0.2, 0.1], seed)["train"] for seed in seeds]
    pairs = [(train, data.take(~np.isin(data.groups, train.groups))) for train in splits]
    return pd.DataFrame([_summary(consensus, pairs) for consensus in (0, _RESAMPLES)])


def _summary(consensus: int, pairs: list[tuple[Dataset, Dataset]]) -> dict[str, Any]:
    universal, selected, scores = [], [], []
    for train, test in pairs:
        model = BoUTS(penalty=_PENALTY, consensus=consensus).fit(train.X, train.y, train.tasks)
        shared = train.X.columns.isin(model.universal_features_)
        masks = {
            task: shared | train.X.columns.isin(own)
            for task, own in model.specific_features_.items()
        }
        universal.append(shared)
        selected.append(list(masks.values()))
        scores.append([_r2(train.task(t), test.task(t), mask) for t, mask in masks.items()])
    stability, by_task = selection_stability(universal), np.swapaxes(selected, 0, 1)
    return {
        "consensus": consensus,
        "runs": len(pairs),
        "universal size": np.sum(universal, axis=1).mean(),
        "universal stability": stability.value,
        "95% low": stability.interval[0],
        "95% high": stability.interval[1],
        "task size": by_task.sum(axis=2).mean(),
        "task stability": np.mean([selection_stability(own).value for own in by_task]),
        "test R2": np.mean(scores),
        **{f"R2 {task}": r2 for task, r2 in zip(masks, np.mean(scores, axis=0), strict=True)},
    }


def _r2(train: Dataset, test: Dataset, columns: np.ndarray) -> float:
    predict = fit_lightgbm(train.X.to_numpy()[:, columns], train.y, 0)
    return float(r2_score(test.y, predict(test.X.to_numpy()[:, columns])))
