"""BoUTS's options and findings, from a config through to the stored tables and the report."""

import numpy as np
import pandas as pd
import pytest

from shapelab import load_model

CONFIG = """
data:
  tasks:
    large: {path: large.csv, target: y}
    small: {path: small.csv, target: y}
    verdict: {path: verdict.csv, target: y}
  weight: w
model: {kind: bouts, n_universal_rounds: 12, n_specific_rounds: 12, learning_rate: 0.3}
"""


@pytest.fixture
def config(write):
    """`dose` and `site` matter everywhere, and `age` in all tasks but the small one."""
    rng = np.random.default_rng(0)
    for task, size in {"large": 600, "small": 200, "verdict": 600}.items():
        rows = pd.DataFrame(rng.normal(size=(size, 4)), columns=["dose", "age", "noise", "own"])
        rows["site"] = rng.choice(list("pqrs"), size)
        y = rows["dose"] + 2 * rows["site"].isin(["p", "r"]) + (task != "small") * rows["age"]
        y += (task == "large") * rows["own"] + 0.1 * rng.normal(size=size)
        rows["twin"] = rows["dose"] + 0.05 * rng.normal(size=size)
        rows["huge"] = 1e200 * rng.normal(size=size)
        rows.loc[:4, "huge"], rows.loc[5:9, "age"] = np.inf, np.nan
        rows["w"] = rng.integers(1, 3, size)
        rows["y"] = np.where(y > 1, "yes", "no") if task == "verdict" else y
        rows = rows if task == "large" else rows.drop(columns="own")
        write(f"{task}.csv", rows[rng.permutation(rows.columns)].to_csv(index=False))
    return write("tasks.yaml", CONFIG)


def test_the_findings_on_untidy_files_reach_the_tables_and_the_report(shapelab, config, tmp_path):
    printed = shapelab("train", config, "--out", "run", "--set", "stability.repeats=4")
    assert "The task that limits the universal set is small" in printed

    def stored(name):
        return pd.read_csv(tmp_path / "run" / f"{name}.csv")

    features = stored("features").replace({"twin": "dose"})
    roles = features.groupby("role")["feature"].agg(set).to_dict()
    assert roles == {"universal": {"dose", "site"}, "specific": {"age", "own"}}
    assert stored("limits").query("limiting")["task"].tolist() == ["small"]
    substitutes = stored("substitutes")
    assert {*substitutes["feature"], *substitutes["substitute"]} == {"dose", "twin"}
    universal = stored("stability").iloc[0]
    assert universal["cluster_stability"] == 1 > universal["stability"]
    assert load_model("run/model.json").task_classes_["verdict"].tolist() == ["no", "yes"]

    from shapelab.report import feature_tables
    from shapelab.report.run import open_run

    run = open_run(tmp_path / "run")
    assert feature_tables.partly_shared(run).rows == [("age", "large, verdict", "small")]
    assert feature_tables.limits(run).rows[1][::3] == ("small", "yes")
    assert {row[-1] for row in feature_tables.features(run).rows} & {"twin (1.00)", "dose (1.00)"}
    assert "Over clusters" in feature_tables.stability(run).header


def test_every_option_can_be_set_in_a_config(shapelab, config):
    options = (
        "penalty={small: 3, large: auto}",
        "forced_features={small: [noise]}",
        "barred_features=[twin]",
        "feature_costs={own: 1000}",
        "max_universal_features=1",
        "max_specific_features=2",
        "consensus=2",
        "look_ahead=true",
    )
    shapelab("train", config, "--out", "run", *(f"--set=model.{option}" for option in options))
    model = load_model("run/model.json")
    assert len(model.universal_features_) == 1
    assert "noise" in model.specific_features_["small"]
    assert max(map(len, model.specific_features_.values())) == 2
    assert not {"twin", "own"} & set(model.get_feature_names_out())


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("forced_features=[dosee]", "did you mean 'dose'"),
        ("penalty={smal: 3}", "did you mean 'small'"),
        ("feature_costs={dose: -1}", "feature_costs.dose"),
    ],
)
def test_a_bad_option_is_named_before_any_work(shapelab, config, option, message):
    printed = shapelab("train", config, "--set", f"model.{option}", status=2)
    assert message in printed
    assert "Selecting" not in printed


@pytest.mark.parametrize(
    "name",
    [
        "molecules_all",
        "molecules_partition",
        "molecules_phase",
        "wine",
        "sarcos",
        "rentals",
        "seven_tables",
        "conditional_balanced",
        "conditional_unbalanced",
    ],
)
def test_the_reproduction_runs_the_papers_method(name):
    from shapelab.config.loading import load_config

    model = load_config(name).config.model
    assert isinstance(model.penalty, float)
    assert model.model_dump(exclude_defaults=True).keys() <= {"kind", "penalty"}
