"""Lattice runs on each kind of target, column and split, against scikit-learn's metrics."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn import metrics
from sklearn.model_selection import KFold, cross_validate

from shapelab import LatticeRegressor, load_model
from shapelab.config.models import LatticeConfig
from shapelab.core.run_folder import read_csv
from shapelab.experiments.lattices import fitting
from shapelab.tables.classes import Classes

QUICK = "folds: 2, inner_folds: 2, bootstrap: 0, constraint_costs: false"
SIZE = 400


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    a, b, noise = rng.uniform(-1, 1, (3, SIZE))
    grade = rng.choice(["C", "B", "A"], SIZE)
    amount = 2 * a + b * b + a * b + (grade == "A") + rng.normal(size=SIZE) / 2
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "noise": noise,
            "grade": grade,
            "debt": rng.choice([-999, np.nan, 1, 2, 3, 4], SIZE),
            "amount": amount,
            "status": np.where(amount > 1, "bad", "good"),
            "size": np.array(["small", "medium", "large"])[np.digitize(amount, [0, 1.3])],
            "weight": rng.uniform(0.5, 2, SIZE),
            "day": rng.permutation(SIZE),
            "customer": np.arange(SIZE) // 4,
            "side": np.repeat(["train", "test"], [300, 100]),
        }
    )


@pytest.fixture
def run(shapelab, write, table):
    """Run a config, and return what was printed."""

    def run_config(data, model="", rest=f"evaluation: {{{QUICK}}}", command="train", status=0):
        write("t.csv", table.to_csv(index=False))
        text = (
            f"data: {{path: t.csv, features: [a, b, noise, grade, debt], {data}}}\n"
            f"model: {{kind: lattice, {model if 'alpha' in model else 'alpha: 1e-3, ' + model}}}\n"
        )
        return shapelab(command, write("c.yaml", text + rest), "--out", "out", status=status)

    return run_config


def stored(name):
    return read_csv(Path("out", f"{name}.csv"))


def scores(model="lattice"):
    rows = stored("scores")
    return rows[rows["model"] == model].pivot(index="split", columns="metric", values="value")


def test_a_numeric_target_is_scored_as_scikit_learn_scores_the_regressor(run, table):
    run("target: amount")
    names = {"r2": "r2", "rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error"}
    X, folds = table.iloc[:, :5], KFold(2, shuffle=True, random_state=0)
    found = cross_validate(
        LatticeRegressor(alpha=1e-3), X, table["amount"], cv=folds, scoring=names
    )
    for metric in names:
        np.testing.assert_allclose(scores()[metric], np.abs(found[f"test_{metric}"]), rtol=1e-4)
    assert json.loads(Path("out/run.json").read_text())["config"]["model"]["loss"] == "squared"


@pytest.mark.parametrize(
    ("data", "model"),
    [
        ("target: status, positive: bad", "class_weight: {bad: 2}"),
        ("target: size", "multi_class: ovr"),
        ("target: size", "multi_class: ordinal, class_order: [small, medium, large]"),
    ],
)
def test_the_saved_model_gives_the_scores_of_the_given_test_rows(run, table, data, model):
    run(f"{data}, split_column: side, weight: weight", model, "evaluation: {bootstrap: 2}")
    saved, test = load_model("out/model.json"), table.query("side == 'test'")
    y, weights = test["status" if "status" in data else "size"], {"sample_weight": test["weight"]}
    predicted = saved.predict(test)
    chances = pd.DataFrame(saved.predict_proba(test), columns=saved.classes_).sort_index(axis=1)
    ranked = chances if chances.shape[1] > 2 else chances.iloc[:, 1]
    assert scores().loc["test"].to_dict() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted, **weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, **weights),
            "auc": metrics.roc_auc_score(y, ranked, multi_class="ovr", **weights),
            "log_loss": metrics.log_loss(y, chances, **weights),
        }
    )
    assert scores().loc["test", "auc"] > 0.85
    assert set(stored("calibration").groupby("label")["rows"].sum()) == {100}


def test_votes_between_pairs_of_classes_have_no_log_loss(run, table):
    run("target: size, split_column: side", "multi_class: ovo")
    test = table.query("side == 'test'")
    assert scores()["accuracy"].item() == load_model("out/model.json").score(test, test["size"])
    assert "log_loss" not in scores()


def test_a_sweep_never_chooses_on_the_given_test_rows(run, table):
    rest = f"evaluation: {{{QUICK}, metric: mae}}\nsweep: {{alpha: [100, 1e-3]}}"
    table.loc[table["side"] == "test", "amount"] *= -1
    run("target: amount, split_column: side", "", rest, "sweep")
    assert stored("path").sort_values("mae")["chosen"].tolist() == [True, False]
    assert load_model("out/model.json").alpha == 1e-3


@pytest.mark.parametrize("key", ["time: day", "id: customer"])
def test_inner_splits_follow_times_and_ids(run, table, monkeypatch, key):
    seen = []

    def spy(models, X, y, weights, groups, fit_path=fitting.fit_path):
        seen.append((table.loc[X.index], models[0].cv, groups))
        return fit_path(models, X, y, weights, groups)

    monkeypatch.setattr(fitting, "fit_path", spy)
    run(f"target: amount, {key}", "alpha: auto, cv: 2, n_knots: 3, smoothing: 0")
    assert len(seen) == 3
    for rows, splits, groups in seen:
        if "time" in key:
            days = rows["day"].to_numpy()
            assert [days[train].max() < days[test].min() for train, test in splits] == [True] * 2
        else:
            assert set(rows["customer"].value_counts()) == {4}
            assert pd.factorize(groups)[0].tolist() == pd.factorize(rows["customer"])[0].tolist()
    assert load_model("out/model.json").cv == 2


def test_a_given_alpha_needs_no_periods_for_inner_splits(run, table):
    table["day"] %= 4
    run("target: amount, time: day", rest="evaluation: {folds: 2, bootstrap: 2}")
    assert (len(scores()), load_model("out/model.json").cv) == (2, 5)


def test_class_weights_tell_labels_apart_that_differ_in_case():
    classes = Classes(np.array(["A", "a", "b"]), None, 3)
    assert fitting.by_code({"A": 2, "a": 3, "B": 4}, classes) == {0: 2, 1: 3, 2: 4}


EVERYTHING = (
    "shapes: {a: increasing, b: valley, noise: auto}, slopes: {debt: [null, 0.5]}, cv: 2, "
    "categories: {grade: [C, B, A]}, special_values: {debt: [-999]}, n_knots: 5, "
    "interactions: [[a, grade, noise]], reinforcing: [[a, b]]"
)


def test_the_stored_curves_and_heat_maps_add_up_to_the_model(run, table, shapelab):
    output = run("target: amount", EVERYTHING, "evaluation: {folds: 2, bootstrap: 10}")
    assert "valley at" in output and "reinforcing" in output
    model, X = load_model("out/model.json"), table.iloc[:, :5]

    # A curve is the partial dependence, less the mean prediction.
    curve = stored("curves").query("feature == 'a'")
    for x, value in curve[["x", "value"]][::25].to_numpy():
        assert value == pytest.approx(np.mean(model.predict(X.assign(a=x)) - model.predict(X)))
    levels = stored("levels").fillna({"level": ""}).set_index(["feature", "level"])
    cells = {("grade", "A"): "A", ("debt", "-999"): -999, ("debt", ""): np.nan}
    for (feature, level), cell in cells.items():
        shift = np.mean(model.predict(X.assign(**{feature: cell})) - model.predict(X))
        assert levels.loc[(feature, level), "value"] == pytest.approx(shift)
        assert levels.loc[(feature, level), "rows"] == X[feature].isin([cell]).sum()

    assert ((curve["low"] <= curve["value"]) & (curve["value"] <= curve["high"])).mean() > 0.8
    assert (np.diff(curve[["low", "high"]], axis=0) > -1e-9).all()
    assert 0.05 < (curve["high"] - curve["low"]).mean() < 0.6
    (pair,) = stored("interactions").query("relation == 'reinforcing'")["term"]
    cells = stored("heat_maps").query(f"term == {pair}")
    product = cells["first_label"].astype(float) * cells["second_label"].astype(float)
    assert cells["value"].corr(product) > 0.9


def test_a_shape_against_the_data_costs_and_is_warned_of(run, table):
    shapes = "shapes: {a: decreasing, noise: increasing}"
    output = run("target: amount, split_column: side", shapes, "evaluation: {bootstrap: 0}")
    assert "flattened the term of 'a', because" in output
    costs = stored("constraints").set_index("feature")
    assert costs["flattened"].to_dict() == {"a": True, "noise": False}
    assert costs.loc["noise", "low"] < 0 < costs.loc["noise", "high"]

    train, test = table[:300], table[300:]
    errors = []
    for shape in ("decreasing", "free"):
        model = LatticeRegressor(alpha=1e-3, shapes={"a": shape, "noise": "increasing"})
        predicted = model.fit(train.iloc[:, :5], train["amount"]).predict(test)
        errors.append((predicted - test["amount"]) ** 2 / test["amount"].var(ddof=0))
    expected = ttest_rel(*errors).confidence_interval()
    assert costs.loc["a", ["low", "high"]].tolist() == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("target", "metric"), [("amount", "r2"), ("size", "accuracy")])
def test_baselines_take_levels_blanks_codes_and_weights(run, target, metric):
    kinds = ["linear_svm", "gaussian_svm", "tree", "monotone_lightgbm"]
    rest = f"evaluation: {{{QUICK}}}\nbaselines: {kinds}"
    run(f"target: {target}, weight: weight", "special_values: {debt: [-999]}", rest)
    assert all(scores(kind)[metric].mean() > 0.55 for kind in kinds)


def test_a_quantile_is_scored_and_calibrated_as_one(run):
    run("target: amount", "loss: quantile, quantile: 0.8, n_knots: 3")
    assert stored("scores")["metric"][0] == "pinball_loss"
    assert stored("calibration")["observed"].mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    ("data", "model", "rest", "message"),
    [
        ("target: amount", "", "baselines: [pm_svm]", "pm_svm does not take a numeric target"),
        ("target: size", "", "baselines: [pm_svm]", "more than two classes"),
        ("target: status, weight: weight", "", "baselines: [pm_svm]", "not take data.weight"),
        ("target: status", "interactions: 1", "baselines: [pegasos_stepwise]", "interactions"),
        ("target: amount", "", "evaluation: {metric: auc}", "choose from 'r2'"),
        ("target: status", "loss: hinge", "evaluation: {metric: log_loss}", "model.calibrate"),
        ("target: amount", "", "sweep: {loss: [huber, hinge]}", "does not suit"),
        ("target: status", "class_weight: {bda: 2}", "", "did you mean 'bad'"),
        ("target: status", "calibrate: true, quantile: 0.1", "", "'calibrate' is for classes"),
        ("target: status", "shapes: {grade: convex}", "", "holds levels"),
        ("target: size", "shapes: {a: increasing}", "", "ordinal"),
        ("target: status", "", "evaluation: {inner_folds: 300}", "evaluation.inner_folds is 300"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(run, monkeypatch, data, model, rest, message):
    monkeypatch.setattr(fitting, "fit_path", None)
    assert message in run(data, model, rest, "sweep", status=2)


@pytest.mark.parametrize("classifies", [True, False])
def test_the_config_has_every_parameter_with_the_estimators_default(classifies):
    built = LatticeConfig(kind="lattice").for_target(classifies).build()
    assert built.get_params() == type(built)().get_params()
    assert set(built.get_params()) <= set(LatticeConfig.model_fields)
