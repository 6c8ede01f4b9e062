"""Selector runs on classes, levels, weights and given splits, with and without `explain`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from shapelab import SelectThenShape, load_model
from shapelab.core.run_folder import read_csv

EXPLAIN = "explain: {alpha: 1e-3, n_knots: 4, shapes: {a: increasing}}"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    a, b, noise = rng.uniform(-1, 1, (3, 400))
    grade = rng.choice(["C", "B", "A"], 400)
    amount = 2 * a + (grade == "A") + rng.normal(size=400) / 4
    columns = {"a": a, "b": b, "noise": noise, "grade": grade, "amount": amount}
    return pd.DataFrame(columns).assign(
        status=np.where(a + b + rng.normal(size=400) / 3 > 0, "bad", "good"),
        size=np.array(["small", "medium", "large"])[np.digitize(amount, [0, 1])],
        weight=rng.uniform(0.5, 2, 400),
        day=rng.permutation(400),
        side=np.repeat(["train", "validation", "test"], [240, 60, 100]),
    )


@pytest.fixture
def run(shapelab, write, table):
    def run_config(data, rest="", command="train", status=0):
        write("t.csv", table.to_csv(index=False))
        text = (
            f"data: {{path: t.csv, features: [a, b, noise, grade], {data}}}\n"
            "model: {kind: bouts, penalty: 5, n_universal_rounds: 5, n_specific_rounds: 5, "
            "learning_rate: 0.5}\n"
        )
        return shapelab(command, write("c.yaml", text + rest), "--out", "out", status=status)

    return run_config


def held_out(model):
    rows = read_csv(Path("out/scores.csv")).query(f"split == 'test' and model == '{model}'")
    return rows.set_index(["task", "metric"])["value"]


def test_explain_scores_what_the_estimator_learns_from_the_training_rows(run, table, shapelab):
    targets = ["amount", "status", "size"]
    rest = EXPLAIN.replace("shapes: {a: increasing}", "task_shapes: {amount: {a: increasing}}")
    run(f"targets: {targets}, split_column: side, weight: weight", rest)
    saved, X = load_model("out/model.json"), table[["a", "b", "noise", "grade"]]
    assert isinstance(saved, SelectThenShape)
    assert saved.models_["amount"].shapes_["a"] == "increasing"
    assert saved.score(X, table[targets]) > 0.8

    train, test = table[:240], table[300:]
    saved.fit(X[:240], train[targets], sample_weight=train["weight"])
    weights = {"sample_weight": test["weight"]}
    for name, model in {"lattice": saved, "bouts": saved.selector_}.items():
        good = model.predict_proba(X[300:], "status")[:, 1]
        expected = {
            ("amount", "r2"): metrics.r2_score(
                test["amount"], model.predict(X[300:], "amount"), **weights
            ),
            ("status", "auc"): metrics.roc_auc_score(test["status"], good, **weights),
            ("status", "r2"): metrics.r2_score(test["status"] == "good", good, **weights),
            ("size", "log_loss"): metrics.log_loss(
                test["size"], model.predict_proba(X[300:], "size"), **weights
            ),
        }
        assert held_out(name)[list(expected)].to_dict() == pytest.approx(expected, rel=1e-3)
    assert held_out("lightgbm_selected").xs("auc", level="metric").min() > 0.85
    assert set(read_csv(Path("out/curves.csv")).query("feature == 'a'")["task"]) == set(targets)


def test_a_sweep_takes_classes_and_holds_out_the_latest_rows(run, table):
    rest = "sweep: {penalty: [5, 50]}\ntsne: {rows: 20}\nbaselines: [ridge]"
    run("targets: [amount, status], time: day", rest, "sweep")
    rows = read_csv(Path("out/predictions.csv")).query("model == 'bouts' and task == 'amount'")
    assert sorted(table["day"][rows["row"]]) == list(range(360, 400))
    assert held_out("ridge_all")["status", "accuracy"] > 0.8


def test_a_shape_against_one_tasks_data_is_warned_of(run, table):
    table["debt"] = table["b"] - table["amount"]
    output = run("targets: [amount, debt]", EXPLAIN)
    assert "model of debt: the declared shape has flattened the term of 'a'" in output
    assert "model of amount" not in output


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("baselines: [multiboost]", "task 'size' has 3"),
        ("explain: {shapes: {nose: convex}}", "did you mean 'noise'"),
        ("explain: {task_shapes: {amont: {a: convex}}}", "did you mean 'amount'"),
        ("explain: {shapes: {a: increasing}}", "ordinal"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(run, rest, message):
    assert message in run("targets: [amount, size]", rest, status=2)
    assert not Path("out").exists()
