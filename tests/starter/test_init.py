from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from shapelab.config.loading import load_config
from shapelab.starter.trends import suggest_shapes

ODD = 'no: "odd" #1'


@pytest.fixture
def loans():
    generator, n_rows = np.random.default_rng(0), 400
    table = pd.DataFrame(
        {
            "row": np.arange(n_rows),
            "customer_id": generator.integers(10_000, 10_200, n_rows),
            "name": [f"person {n}" for n in range(n_rows)],
            "opened": pd.date_range("2024-01-01", periods=n_rows).astype(str),
            "country": "NO",
            "zip": generator.choice([1010, 2020, 3030], n_rows),
            "income": generator.uniform(10, 90, n_rows).round(1),
            ODD: generator.choice(["on", "off", "null "], n_rows),
        }
    )
    risk = generator.logistic(size=n_rows) - table["income"] / 12
    table["status"] = np.where(risk > -3, "bad", "good")
    table["loss"] = (risk + 20).round(2)
    table.loc[::20, "income"] = -999
    return table


@pytest.fixture
def init(shapelab, schema):
    """Write c.yaml, and return it as any YAML reader sees it."""

    def run(*arguments):
        run.output = shapelab("init", *arguments, "--out", "c.yaml")
        content = yaml.safe_load(Path("c.yaml").read_text(encoding="utf-8"))
        schema.validate(content)
        load_config("c.yaml")
        return content

    return run


def test_each_column_gets_its_role_and_the_config_runs(init, shapelab, loans):
    totals = pd.DataFrame({"name": ["Total"], "income": [1e6]})
    pd.concat([loans.astype(object), totals]).drop(columns="loss").to_csv("t.csv", index=False)
    config = init("t.csv", "--target", "status")
    assert config["data"] == {
        "path": "t.csv",
        "target": "status",
        "positive": "bad",
        "id": "customer_id",
        "drop": ["row", "name", "opened", "country"],
        "categorical": ["zip"],
    }
    assert config["model"]["shapes"] == {"income": "decreasing"}
    assert config["model"]["special_values"] == {"income": [-999]}
    assert list(config["model"]["categories"]) == ["zip", ODD]
    assert "set 'name' aside" in init.output and "1e+06" not in Path("c.yaml").read_text()
    shapelab(
        "train", "c.yaml", "--set=evaluation={folds: 2, bootstrap: 0}", "--set=model.n_knots=4"
    )
    assert "'income': decreasing" in shapelab("verify", "results/c")


def test_a_feature_that_gives_the_target_away_is_pointed_out(init, loans):
    loans.assign(cost=-loans["loss"]).to_csv("t.csv", index=False)
    assert "positive" not in init("t.csv", "--target", "loss")["data"]
    assert init.output.count("gives the target away") == 1 and "'cost' all but" in init.output


def test_several_classes_get_no_shapes(init, loans):
    loans.assign(band=pd.qcut(loans["loss"], 3, ["a", "b", "c"])).to_parquet("t.parquet")
    assert set(init("t.parquet", "--target", "band")["model"]["shapes"].values()) == {"free"}
    assert "# class_order: [a, b, c]" in Path("c.yaml").read_text()


def test_several_targets_get_a_selector_that_runs(init, shapelab, loans):
    loans.to_excel("t.xlsx", index=False)
    config = init("t.xlsx", "--target", "loss", "--target", "status")
    assert (config["model"]["kind"], config["data"]["targets"]) == ("bouts", ["loss", "status"])
    shapelab("train", "c.yaml")
    selected = pd.read_csv("results/c/features.csv")
    assert "income" in set(selected.query("role == 'universal'")["feature"])


def test_several_files_are_a_task_each_wherever_the_config_is(shapelab, loans):
    loans.drop(columns="status").to_csv("north.csv.gz", index=False)
    loans.drop(columns="loss").to_csv("south.tsv", sep="\t", index=False)
    shapelab("init", "north.csv.gz", "south.tsv", "--target=loss", "--target=status", "--out=a/c.y")
    files = load_config("a/c.y").config.data.files
    assert {name: (task.path, task.target) for name, task in files.items()} == {
        "north": ("../north.csv.gz", "loss"),
        "south": ("../south.tsv", "status"),
    }


def test_keys_that_settle_an_ambiguous_file_are_kept(init, shapelab, loans):
    loans.to_csv("t.csv", sep=";", decimal=",", index=False)
    assert "--set data.KEY=VALUE" in shapelab("init", "t.csv", "--target", "loss", status=2)
    assert init("t.csv", "--target", "loss", "--set", "data.decimal=,")["data"]["decimal"] == ","
    assert "already exists" in shapelab("init", "t.csv", "--target=loss", "--out=c.yaml", status=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,Y\n1,a\n2,b\n", "did you mean 'Y'"),
        ("x,x,y\n1,1,a\n", "repeats 'x'"),
        ("x,y\n1,a\n2,a\n", "one class only"),
        ("x,y\n1,a\n2,a\n3,b\n", "too few to evaluate"),
        ("x,y\n1,\n2,\n", "no usable row"),
        ("x,y\n1,a\n1,b\n", "no column to predict from"),
        ("x,y\n1,a\n2,a\noops,b\n4,b\n", "column 'x', row 4 holds 'oops'"),
    ],
)
def test_a_bad_table_writes_no_config(shapelab, write, text, message):
    write("t.csv", text)
    assert message in shapelab("init", "t.csv", "--target", "y", status=2)
    assert not Path("t.yaml").exists()


def test_shapes_are_suggested_with_the_other_features_held_fixed():
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(3000, 5)), columns=list("abcde"))
    X["b"] += X["a"]  # On its own, the target rises with b.
    y = 3 * X["a"] - X["b"] - X["c"] ** 2 + X["d"].abs() + generator.normal(size=3000)
    expected = ["increasing", "decreasing", "peak", "valley", "free"]
    assert list(suggest_shapes(X, y.to_numpy()).values()) == expected


def test_given_test_rows_have_no_say_in_the_shapes(init):
    x = np.random.default_rng(0).normal(size=1000)
    side = np.where(np.arange(1000) < 100, "train", "test")
    table = pd.DataFrame({"x": x, "side": side, "y": np.where(side == "train", x, -x)})
    table.to_csv("t.csv", index=False)
    config = init("t.csv", "--target", "y", "--set", "data.split_column=side")
    assert config["model"]["shapes"] == {"x": "increasing"}
