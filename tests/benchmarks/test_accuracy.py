"""The accuracy benchmark's bookkeeping, without the packages of the `bench` extra."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy.folds import COLUMNS, evaluate, store
from benchmarks.accuracy.models import complete_numbers
from benchmarks.accuracy.summary import scores_and_gaps, summary
from benchmarks.accuracy.tables import DEVELOPMENT, TABLES, Table


def stored_folds(model, scores):
    rows = [[table, 100, 3, "R2", model, 1, score] for table, score in scores.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


def test_the_gap_is_to_each_tables_better_peer_and_averages_wait_for_every_table():
    names = [name for name, table in TABLES.items() if table.part == DEVELOPMENT]
    scores = {"ebm": [0.8, 0.2] * 3, "pygam": [0.3, 0.6] * 3, "lattice": [0.75] * 6}
    folds = pd.concat(stored_folds(m, dict(zip(names, s, strict=True))) for m, s in scores.items())
    gaps = scores_and_gaps(folds)["additive gap"]
    assert gaps[names].tolist() == pytest.approx([-0.05, 0.15] * 3)
    assert gaps["**development**"] == pytest.approx(0.05)
    assert gaps[["**held-out**", "**all**"]].isna().all()
    assert "| 0.8000 | 0.3000 | 0.7500 |  |  | -0.0500 |  |" in summary(folds)


def test_a_rerun_replaces_only_its_own_results(tmp_path):
    path = tmp_path / "new" / "folds.csv"
    store(stored_folds("ebm", {"pima": 0.1, "ames": 0.2}), path)
    store(stored_folds("pygam", {"pima": 0.3}), path)
    store(stored_folds("ebm", {"pima": 0.4}), path)
    scores = pd.read_csv(path).set_index(["model", "table"])["score"].to_dict()
    assert scores == {("ebm", "ames"): 0.2, ("ebm", "pima"): 0.4, ("pygam", "pima"): 0.3}


def test_blanks_and_levels_are_filled_from_the_training_rows_alone():
    training = pd.DataFrame({"x": [1, 2, 9, None], "c": ["a", "b", "b", None]})
    rows = pd.DataFrame({"x": [None, 50, 60], "c": ["unseen", "a", None]})
    expected = {"x": [2, 50, 60], "x is blank": [1, 0, 0], "c": [0, 1, 2]}
    assert complete_numbers(rows, training).to_dict("list") == expected


@pytest.mark.parametrize("metric", ["AUC", "R2"])
def test_a_model_is_held_to_the_tables_directions(monkeypatch, metric):
    x = np.random.default_rng(0).normal(size=200)
    data = pd.DataFrame({"x": x, "c": ["a", "b"] * 100}), pd.Series(x > 0 if metric == "AUC" else x)
    monkeypatch.setitem(TABLES, "right", Table(DEVELOPMENT, lambda: data, ["x"], []))
    monkeypatch.setitem(TABLES, "wrong", Table(DEVELOPMENT, lambda: data, [], ["x"]))
    right, wrong = evaluate("right", "lightgbm"), evaluate("wrong", "lightgbm")
    assert right["metric"].tolist() == [metric] * 5
    assert right["score"].mean() > 0.9 and wrong["score"].mean() < 0.6
