"""The stored folds as Markdown tables of scores, gaps and times."""

import pandas as pd

from benchmarks.accuracy.models import MODELS
from benchmarks.accuracy.tables import DEVELOPMENT, HELD_OUT, TABLES

_INTRODUCTION = """\
# Accuracy on public tables

`make accuracy` writes this page from `folds.csv`. Every model has its default settings, one thread,
and the same folds and monotone directions. A score is the mean over the folds.

`ebm`, `pygam` and `lattice` are additive, and `lattice_pairs` adds ten pairs that it finds. The
additive gap is `lattice` less the better of `ebm` and `pygam` on that table. The pairs gap is
`lattice_pairs` less `lightgbm`. An average is blank until all of its tables have been run.
"""


def _with_averages(values: pd.DataFrame) -> pd.DataFrame:
    groups = {
        f"**{part}**": [name for name, table in TABLES.items() if table.part == part]
        for part in (DEVELOPMENT, HELD_OUT)
    } | {"**all**": list(TABLES)}
    averages = {label: values.loc[names].mean(skipna=False) for label, names in groups.items()}
    return pd.concat([values, pd.DataFrame(averages).T])


def scores_and_gaps(folds: pd.DataFrame) -> pd.DataFrame:
    """A row per table and then per average, with a column per model and then per gap."""
    scores = folds.pivot_table("score", index="table", columns="model")
    scores = scores.reindex(index=list(TABLES), columns=list(MODELS))
    better_peer = scores[["ebm", "pygam"]].max(axis=1, skipna=False)
    scores["additive gap"] = scores["lattice"] - better_peer
    scores["pairs gap"] = scores["lattice_pairs"] - scores["lightgbm"]
    return _with_averages(scores)


def _as_text(values: pd.DataFrame, pattern: str) -> pd.DataFrame:
    return values.map(lambda value: "" if pd.isna(value) else format(value, pattern))


def _markdown(cells: pd.DataFrame) -> str:
    rows = [["table", *cells], ["---"] * (1 + cells.shape[1]), *cells.fillna("").itertuples()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def summary(folds: pd.DataFrame) -> str:
    facts = folds.groupby("table").agg(
        rows=("rows", "first"),
        features=("features", "first"),
        folds=("fold", "max"),
        metric=("metric", "first"),
    )
    facts.insert(0, "part", [TABLES[name].part for name in facts.index])
    results = scores_and_gaps(folds)
    scores = _as_text(results[list(MODELS)], ".4f")
    gaps = _as_text(results.drop(columns=list(MODELS)), "+.4f")
    cells = facts.astype(str).reindex(results.index).join([scores, gaps])
    return f"{_INTRODUCTION}\n{_markdown(cells)}"
