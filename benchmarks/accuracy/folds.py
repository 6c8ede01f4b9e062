"""Scores one model on one table's folds, and keeps every fold's result in a CSV file."""

from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.accuracy.models import MODELS
from benchmarks.accuracy.tables import TABLES

COLUMNS = ["table", "rows", "features", "metric", "model", "fold", "score"]


def splits(y: pd.Series) -> list[tuple[np.ndarray, np.ndarray]]:
    """Five folds, or the first few of them where a fold is large enough to be precise."""
    n_folds = 5 if len(y) <= 5000 else 3 if len(y) <= 20_000 else 2
    splitter = (StratifiedKFold if is_bool_dtype(y) else KFold)(5, shuffle=True, random_state=0)
    return list(splitter.split(y, y))[:n_folds]


def evaluate(table: str, model: str) -> pd.DataFrame:
    """A row per fold."""
    X, y = TABLES[table].read()
    metric, measure = ("AUC", roc_auc_score) if is_bool_dtype(y) else ("R2", r2_score)
    rows = []
    for fold, (train, test) in enumerate(splits(y), start=1):
        with threadpool_limits(1):
            score = MODELS[model](X.iloc[train], y.iloc[train], TABLES[table].directions)
            value = measure(y.iloc[test], score(X.iloc[test]))
        rows.append([table, *X.shape, metric, model, fold, round(value, 6)])
    return pd.DataFrame(rows, columns=COLUMNS)


def store(fresh: pd.DataFrame, path: Path) -> None:
    """Replace the stored rows of each table and model in `fresh`, and keep the others."""
    keys = ["table", "model", "fold"]
    known = pd.concat([pd.read_csv(path), fresh]) if path.exists() else fresh
    path.parent.mkdir(parents=True, exist_ok=True)
    known.drop_duplicates(keys, keep="last").sort_values(keys).to_csv(path, index=False)
