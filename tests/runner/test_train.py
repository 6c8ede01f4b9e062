"""`shapelab train`, as a user runs it."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score

from shapelab import BoUTS, load_model
from shapelab.baselines.refit import fit_lightgbm
from shapelab.core.run_folder import read_csv

TABLE_4 = {"wbc": 0.9723, "abalone": 0.7556, "auto_mpg": 0.9158, "car": 0.8941}
SCORES_ONLY = [
    "--set",
    "baselines=null",
    "--set",
    "evaluation={bootstrap: 0, constraint_costs: no}",
]


@pytest.fixture
def loans(write):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 3)), columns=["income", "[/bold]", "=1+1"])
    risk = table["=1+1"] - table["income"] + rng.normal(size=150) / 3
    write(
        "in/loans.csv",
        table.assign(status=np.where(risk > 0, "default", "paid")).to_csv(index=False),
    )
    return write(
        "in/loans.yaml",
        "data: {path: loans.csv, target: status, positive: default}\n"
        "model: {kind: lattice, alpha: 1e-3, shapes: {income: decreasing}}\n"
        "evaluation: {folds: 3, bootstrap: 2}",
    )


@pytest.mark.parametrize(("name", "published"), TABLE_4.items())
def test_accuracy_reaches_table_4(shapelab, name, published):
    output = shapelab("train", name, *SCORES_ONLY)
    scores = pd.read_csv(f"results/{name}/scores.csv").query("metric == 'accuracy'")
    assert list(scores) == ["model", "task", "split", "metric", "value"]
    assert scores["split"].tolist() == list(range(1, 11))
    assert scores["value"].mean() >= published - 0.01
    assert f"{scores['value'].mean():.4f}" in output
    assert set(pd.read_csv(f"results/{name}/fits.csv")["status"]) == {"optimal"}


def test_fold_scores_are_those_of_scikit_learns_cross_validation(shapelab, example):
    shapelab("train", "auto_mpg", *SCORES_ONLY)
    section, data = example("auto_mpg")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    expected = cross_val_score(section.build(), data.X, data.y, cv=folds)
    scores = read_csv(Path("results/auto_mpg/scores.csv")).query("metric == 'accuracy'")
    assert scores["value"].tolist() == expected.tolist()


def test_wine(shapelab, example):
    assert "alcohol" in shapelab("train", "wine", "--set", "baselines=null")
    test = pd.read_csv("results/wine/scores.csv").query("split == 'test' and metric == 'r2'")
    models = ["bouts", "lightgbm_all", "lightgbm_selected", "lightgbm_universal"]
    r2 = test.pivot(index="model", columns="task", values="value")
    assert (list(r2.index), list(r2)) == (models, ["red", "white"])
    assert ((r2 > 0.2) & (r2 < 0.6)).all(axis=None)

    model, (_, data) = load_model("results/wine/model.json"), example("wine")
    features = pd.read_csv("results/wine/features.csv").query(
        "task == 'red' and role == 'universal'"
    )
    assert sorted(features["feature"]) == sorted(model.universal_features_)
    direct = BoUTS(penalty=10).fit(data.X, data.y, tasks=data.tasks)
    np.testing.assert_array_equal(model.predict(data.X), direct.predict(data.X))


def test_shapes_point_to_the_positive_class_even_if_it_sorts_first(shapelab, loans):
    assert '"increasing", points to status = default' in shapelab("train", loans)
    model, table = load_model("results/loans/model.json"), pd.read_csv("in/loans.csv")
    assert model.positive_class_ == "default"
    assert np.mean(model.predict(table) == table["status"]) > 0.85
    assert model.terms_["income"].values[0] > model.terms_["income"].values[-1]


def test_run_json_records_the_resolved_config_and_the_data(shapelab, loans):
    shapelab("train", loans, "--set", "model.alpha=0.02")
    record = json.loads(Path("results/loans/run.json").read_text())
    assert (record["config"]["model"]["alpha"], record["config"]["model"]["n_knots"]) == (
        0.02,
        "auto",
    )
    digest = hashlib.sha256(Path("in/loans.csv").read_bytes()).hexdigest()
    assert record["data"]["sha256"] == {"loans.csv": digest}
    assert record["versions"]["numpy"] == np.__version__


def test_column_names_stay_text(shapelab, loans):
    output = shapelab("train", loans)
    assert "[/bold]" in output
    assert "=1+1" in output and "'=1+1" not in output
    assert ",'=1+1," in Path("results/loans/terms.csv").read_text()


def test_a_solver_that_stops_short_is_reported_once_and_stored(shapelab, loans):
    output = shapelab("train", loans, "--set", "model.max_iter=1")
    assert output.count("Warning:") == 1
    assert "raise max_iter" in output
    assert set(pd.read_csv("results/loans/fits.csv")["status"]) == {"max_iter"}


def test_a_different_run_moves_the_earlier_one_aside(shapelab, loans):
    shapelab("train", loans, "--out", "out")
    before = Path("out/model.json").read_bytes()
    assert "earlier" not in shapelab("train", loans, "--out", "out")
    Path("out/report.html").touch()
    output = shapelab("train", loans, "--out", "out", "--set", "model.alpha=1")
    assert "earlier" in output and "report.html still shows that run" in output
    assert Path("out/earlier/1/model.json").read_bytes() == before
    assert Path("out/model.json").read_bytes() != before


def test_a_users_own_file_is_never_replaced(shapelab, loans, write):
    mine = write("out/scores.csv", "mine")
    assert "not written by shapelab" in shapelab("train", loans, "--out", "out", status=2)
    assert "cannot write" in shapelab("train", loans, "--out", mine, status=2)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wbx"], "did you mean 'wbc'"),
        (["wbc", "--set", "model.shapes.mitosis=in"], "did you mean 'mitoses'"),
        (["wbc", "--set", "evaluation.folds=500"], "fewer folds"),
        (["wbc", "--jobs", 0], "--jobs 0"),
    ],
)
def test_bad_input_exits_with_2_before_any_work(shapelab, arguments, message):
    assert message in shapelab("train", *arguments, status=2)
    assert not Path("results").exists()


def test_an_empty_selection_is_scored_as_the_mean(shapelab):
    assert "No feature earned" in shapelab("train", "wine", "--set", "model.penalty=1e9")
    scores = pd.read_csv("results/wine/scores.csv").query("split == 'train' and metric == 'r2'")
    assert scores.query("model != 'lightgbm_all'")["value"].abs().max() < 1e-9


def test_a_small_tasks_refit_is_not_constant():
    X = np.arange(20.0)[:, None]
    assert np.corrcoef(fit_lightgbm(X, X[:, 0], 0)(X), X[:, 0])[0, 1] > 0.95


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "shapelab", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "sweep" in result.stdout and "typer" in result.stderr
    assert not re.search("numpy|scipy|pandas|numba|sklearn|pyarrow|matplotlib", result.stderr)
