from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from shapelab import BoUTS, load_model, selection_stability
from shapelab.config.loading import load_config
from shapelab.experiments.jobs import derived_seed
from shapelab.experiments.run import load_data
from shapelab.experiments.selectors import methods, path, protocol
from shapelab.tables.simulations import simulate
from shapelab.tables.splitting import overlap_split

SHARES = (0.7, 0.2, 0.1)


@pytest.fixture
def config(write):
    """x0 and x1 matter to both targets, x2 and x3 to one each, and x4 nearly repeats x0."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 8))
    X[:, 4] = X[:, 0] + X[:, 4] / 10
    table = pd.DataFrame(X, columns=[f"x{at}" for at in range(8)])
    table["p"] = X[:, 0] + X[:, 1] + X[:, 2] + rng.normal(size=400) / 3
    table["q"] = np.where(np.arange(400) < 250, X[:, 3] - X[:, 0] - X[:, 1], np.nan)
    write("t.csv", table.to_csv(index=False))
    return write(
        "c.yaml",
        "data: {path: t.csv, targets: [p, q]}\n"
        "model: {kind: bouts, penalty: 3, n_universal_rounds: 10, n_specific_rounds: 10,"
        " learning_rate: 0.3}",
    )


@pytest.fixture
def run(shapelab, config):
    def run_with(command, *overrides, out="out"):
        sets = [word for override in overrides for word in ("--set", override)]
        shapelab(command, config, "--out", out, *sets)
        return {file.stem: pd.read_csv(file) for file in Path(out).glob("*.csv")}

    return run_with


def assert_follows_the_rule(rows):
    variance = rows.pivot(index="point", columns="task", values="explained_variance")
    fallen = (variance < 0.9 * variance.iloc[0]).any(axis=1)
    assert fallen.any()
    assert set(rows.loc[rows["chosen"], "point"]) == {fallen.idxmax() - 1}


def test_the_papers_protocol_for_every_selector(run, config):
    tables = run("sweep", "baselines=[dirty_lasso, multiboost, ridge]")
    for _, rows in tables["path"].groupby("selector"):
        assert_follows_the_rule(rows)
    own = tables["path"].query("selector == 'bouts' and task == 'p'")
    np.testing.assert_allclose(np.log(own["penalty"][:20]), np.linspace(-4, 4, 20), atol=1e-9)

    final = load_model("out/model.json")
    assert final.penalty == pytest.approx(own.loc[own["chosen"], "penalty"].item())
    train = overlap_split(load_data(load_config(str(config))), SHARES, 0)["train"]
    direct = BoUTS(**final.get_params()).fit(train.X, train.y, tasks=train.tasks)
    evaluated = tables["evaluated_features"].query("selector == 'bouts'").drop(columns="selector")
    assert evaluated.equals(direct.feature_report_[list(evaluated)])

    test = tables["scores"].query("split == 'test'").set_index(["model", "task", "metric"])["value"]
    assert len(test) == len(tables["models"]) * 2 == (1 + 2 * 7) * 2 * 2
    for (model, task), rows in tables["predictions"].groupby(["model", "task"]):
        errors = rows["prediction"] - rows["target"]
        assert test[model, task, "nae"] == pytest.approx(
            errors.abs().mean() / train.task(task).y.std()
        )
        assert test[model, task, "r2"] == pytest.approx(
            1 - np.mean(errors**2) / np.var(rows["target"])
        )


def test_a_short_path_is_extended_with_one_binning_and_one_refit_a_set(run, monkeypatch):
    binned, refitted = [], []
    prepare, refit = methods.prepare_selector, path.refit_task
    monkeypatch.setattr(path, "_PREPARED", {})
    monkeypatch.setattr(methods, "prepare_selector", lambda *a: binned.append(1) or prepare(*a))
    monkeypatch.setattr(
        path, "refit_task", lambda *a: refitted.append((a[1]["train"].tasks[0], a[2])) or refit(*a)
    )
    rows = run("sweep", "sweep.penalty=[1, 0.5]")["path"]
    assert rows["penalty"].unique()[:4].tolist() == [0.5, 1, 2, 4]
    assert_follows_the_rule(rows)
    assert len(binned) == 1
    assert len(set(refitted)) == len(refitted) < len(rows)


def test_the_test_set_changes_no_choice(run, monkeypatch):
    grid = "sweep={penalty: [2, 20], max_depth: [1, 2]}"
    before = run("sweep", grid, out="before")

    def spoilt(*arguments):
        sides = overlap_split(*arguments)
        return sides | {"test": replace(sides["test"], X=-sides["test"].X, y=sides["test"].y ** 2)}

    monkeypatch.setattr(protocol, "holdout_split", spoilt)
    after = run("sweep", grid, out="after")
    assert before["path"]["chosen"].sum() == 2
    for name in ("path", "models", "evaluated_features"):
        assert before[name].equals(after[name])
    unchanged = before["scores"]["value"] == after["scores"]["value"]
    assert unchanged.equals(before["scores"]["split"] != "test")


def test_a_path_that_selects_nothing_ends_with_a_warning(run):
    tables = run("sweep", "sweep.penalty=[1e4, 1e5]")
    assert tables["path"]["n_features"].tolist() == [0] * 4
    assert "never fell" in tables["warnings"]["message"].item()


def test_train_matches_a_baselines_universal_count(run):
    models = run("train", "baselines=[dirty_lasso]")["models"].query("feature_set == 'universal'")
    assert set(models["selector"]) == {"bouts", "dirty_lasso"}
    assert models["n_features"].nunique() == 1


def test_stability_is_that_of_separate_fits_at_matched_sizes(run, config):
    tables = run("train", "stability.repeats=8", "model.penalty=1")
    source = load_config(str(config), ["model.penalty=1"])
    data, model = load_data(source), source.config.model.build()
    trains = [
        overlap_split(data, SHARES, derived_seed(0, "stability", n))["train"] for n in range(8)
    ]
    masks = [
        data.X.columns.isin(model.fit(t.X, t.y, tasks=t.tasks).universal_features_) for t in trains
    ]
    universal, *singles = tables["stability"].itertuples()
    assert universal.stability == pytest.approx(selection_stability(masks).value)
    frequencies = tables["frequencies"].query("selection == 'universal'").set_index("feature")
    assert (
        frequencies["frequency"].reindex(data.X.columns, fill_value=0).tolist()
        == np.mean(masks, axis=0).tolist()
    )
    for row in singles:
        model.set_params(penalty=row.penalty, n_specific_rounds=0)
        own = [model.fit(t.task(row.task).X, t.task(row.task).y).get_support() for t in trains]
        expected = selection_stability(masks).compare(selection_stability(own))
        assert (row.statistic, row.p_value, row.cohens_d) == pytest.approx(expected)
        assert row.mean_size == pytest.approx(universal.mean_size, abs=0.3)


def test_an_undefined_stability_is_reported_as_undefined(shapelab, config):
    output = shapelab("train", config, "--set", "stability.repeats=2", "--set", "model.penalty=1e6")
    assert "undefined" in output
    table = pd.read_csv("results/c/stability.csv")
    assert table["stability"].isna().all()
    assert set(table["note"]) == {"undefined: every run selected nothing"}


def test_correlations_clusters_and_map(run):
    tables = run("train", "model.penalty=0.01", "tsne.rows=40")
    table = pd.read_csv("t.csv").dropna()
    expected = ["p", "q", pytest.approx(spearmanr(table["p"], table["q"]).statistic), 250]
    assert tables["target_correlations"].to_numpy().tolist() == [expected]
    clusters = tables["clusters"].set_index("feature")["cluster"]
    assert clusters["x0"] == clusters["x4"]
    assert clusters.nunique() == len(clusters) // 2
    pairs = tables["feature_correlations"].set_index(["first", "second"])["correlation"]
    assert pairs["x0", "x4"] > 0.98 > 0.2 > pairs["x0", "x1"]
    assert len(tables["tsne"].drop_duplicates(["x", "y"])) == 40


def test_recovery_counts_exact_universal_sets(shapelab):
    study = "recovery={repeats: 6, penalties: [0, 10, 1e6]}"
    shapelab("train", "conditional_unbalanced", "--set", study, "--out", "out")
    rates = pd.read_csv("out/recovery.csv").query("selector == 'bouts'")["rate"].tolist()
    source = load_config("conditional_unbalanced")
    hits = []
    for repeat in range(6):
        data = simulate(source.config.data.simulation, derived_seed(0, "recovery", repeat))
        found = BoUTS(penalty=10).fit(data.X, data.y, tasks=data.tasks).universal_features_
        hits.append(found == [data.X.columns[1]])
    assert rates == pytest.approx([0, np.mean(hits), 0])
    assert any(hits)
