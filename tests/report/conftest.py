"""Run folders written straight from the stored format, with names that tempt every renderer."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from shapelab.core.run_folder import DataSummary, RunRecord, write_csv

AWKWARD = ["<b>", "a_b%", "$x$", "a|b", "=1+1", "[/bold]", r"$\nope{ & #", "_λ*--~^`"]


def names(n):
    return [*AWKWARD, *(f"a_descriptor_with_a_long_name_{i}" for i in range(n))][:n]


def store(folder, name, config, rows, positive, tables, command):
    folder.mkdir(parents=True)
    for table, content in tables.items():
        write_csv(pd.DataFrame(content), folder / f"{table}.csv")
    data = DataSummary(
        rows=rows,
        n_features=300,
        n_target_values=4,
        positive=positive,
        classes=["0", "1"] if positive else None,
        sha256={"/private/data.csv": "0"},
        notes=["/private/data.csv has blanks"],
    )
    record = RunRecord(
        name=name,
        command=command,
        config={"seed": 0, "data": {"path": "/private/data.csv"}} | config,
        data=data,
        versions={"shapelab": "0.1"},
        files=[f"{table}.csv" for table in tables],
    )
    (folder / "run.json").write_text(record.model_dump_json(), encoding="utf-8")
    return folder


def frame(rows, columns):
    return pd.DataFrame(rows, columns=columns.split())


def lattice_tables(tasks, features):
    first, second = features[:2]
    cells = [(1, *at, 0) for at in product(range(2), repeat=2)]
    cells += [(2, *at) for at in product(range(2), repeat=3)]
    tables = {
        "terms": frame(
            [(f, "convex", "auto", 3, 1 + i) for i, f in enumerate(features)],
            "feature shape declared n_knots spread",
        ),
        "curves": frame(
            [(f, x, 3 * x * x - 1, -2, 3, True, x * x) for f in features for x in (0, 0.5, 1)],
            "feature x value low high knot truth",
        ),
        "levels": frame(
            [(first, "special", "-999", 4, 1, 0, 2), (first, "blank", "", 2, 0, -1, 1)],
            "feature kind level rows value low high",
        ),
        "histograms": frame(
            [(f, x, x + 1, c, 5 + x) for f in features for x in (0, 1) for c in ("no", "$x$")],
            "feature left right label rows",
        ),
        "interactions": frame(
            [(1, first, second, "", "", "found", 1), (2, first, second, "$x$", "", "listed", 2)],
            "term first second third relation origin spread",
        ),
        "heat_maps": frame(
            [(*at, *(AWKWARD[i + 1] for i in at[1:]), at[1] - at[2], sum(at)) for at in cells],
            "term column row slice first_label second_label third_label value joint",
        ),
        "constraints": frame(
            [(first, "convex", "log_loss", 100, 0.6, 0.4, 0.2, 0.1, 0.3, True)],
            "feature constraint metric rows constrained free cost low high flattened",
        ),
    }
    return {
        name: pd.concat(table.assign(task=task, output="") for task in tasks)
        for name, table in tables.items()
    }


def classifier(folder, name="loans", n_features=2, only=None):
    folds = {"lattice": [0.9, 0.8, 0.85, 0.95], "<b>": [0.85, 0.8, 0.7, 0.9]}
    features = names(n_features)
    tables = {
        "scores": frame(
            [(m, "y", k, "accuracy", v) for m in folds for k, v in enumerate(folds[m], 1)],
            "model task split metric value",
        ),
        "fits": frame([("lattice", 1, "optimal", 2e-6, 9)], "model split status gap n_iter"),
        **lattice_tables(["y"], features),
        "calibration": frame(
            [("y = $x$", 20, p, p + 0.1, p, p + 0.2) for p in (0.1, 0.5)],
            "label rows predicted observed low high",
        ),
        "path": frame(
            [(1, 1.0, 0.8, 0.1, False), (2, 0.001, 0.9, 0.1, True)],
            "point alpha accuracy accuracy_sd chosen",
        ),
        "choices": {"split": [1, 2, 3, 4], "point": [2, 2, 1, 2]},
    }
    config = {
        "model": {"kind": "lattice"},
        "evaluation": {"folds": 4},
        "published": {
            "rows": 101,
            "classes": "Continuous",
            "accuracy": {"lattice": 0.9123, "tree": 0.7},
            "accuracy_sd": {"lattice": 0.021},
        },
    }
    kept = {table: tables[table] for table in only or tables}
    return store(folder, name, config, {"y": 100}, "y = $x$", kept, "sweep")


def selector(folder, name="wine", n_tasks=2, n_features=8, only=None, command="train"):
    rng = np.random.default_rng(0)
    tasks, features = names(n_tasks), names(n_features)
    roles = {f: "universal" if i < 3 else "specific" for i, f in enumerate(features)}
    # The names say nothing, or mislead: only models.csv tells what a model is.
    models = {
        "bouts": ("bouts", "", "selected", 5),
        "m1": ("", "lightgbm", "all", 300),
        "m2_all": ("bouts", "lightgbm", "selected", 5),
        "m3": ("bouts", "lightgbm", "universal", 3),
        "m4": ("", "$x$", "all", 300),
        "m5": ("../a|b", "lightgbm", "selected", 40),
        "m6": ("../a|b", "lightgbm", "universal", 3),
    }
    scores, predictions = [], []
    for task in tasks:
        y = rng.normal(size=30)
        for model in models:
            guess = y + rng.normal(size=30) / 2
            error = np.abs(y - guess)
            r2 = 1 - np.mean(error**2) / y.var()
            scores += [(model, task, "test", "r2", r2), (model, task, "test", "nae", error.mean())]
            predictions += [
                (model, task, i, i // 2, 1, y[i], guess[i], error[i]) for i in range(30)
            ]
    tables = {
        "scores": frame(scores, "model task split metric value"),
        "predictions": frame(predictions, "model task row group weight target prediction error"),
        "models": frame(
            [(m, t, *models[m], 3) for t in tasks for m in models],
            "model task selector refit feature_set n_features n_universal",
        ),
        "features": frame(
            [(t, f, roles[f], i, 0.5**i) for t in tasks for i, f in enumerate(features, 1)],
            "task feature role order gain_share",
        ),
        "unusable_features": frame([(tasks[0], "flat", "constant")], "task feature reason"),
        "path": frame(
            [
                ("bouts", p, 10.0**p, t, 4 - p, 90 // p, 1 / p, p == 2)
                for p in (1, 2)
                for t in tasks
            ],
            "selector point penalty task n_universal n_features explained_variance chosen",
        ),
        "target_correlations": frame(
            [(a, b, rng.uniform(-1, 1), 9) for a, b in combinations(tasks, 2)],
            "first second spearman n_shared",
        ),
        "feature_correlations": frame(
            [(a, b, 1 if a == b else 0.3) for a, b in product(features, repeat=2)],
            "first second correlation",
        ),
        "clusters": frame(
            [(f, roles[f], i % 3 + 1) for i, f in enumerate(features)], "feature role cluster"
        ),
        "tsne": frame([(t, *rng.normal(size=2)) for t in tasks * 20], "task x y"),
        "stability": frame(
            [("universal", "", 200, 10, 0, *[None] * 6, "no repeat selects a feature")]
            + [("single_task", t, 100, 5, 3, 0.5, 0.01, 0.3, 0.7, None, None, "") for t in tasks],
            "selection task rows penalty mean_size stability variance low high p_value cohens_d "
            "note",
        ).assign(cluster_stability=0.6, cluster_low=0.4, cluster_high=0.8),
        "frequencies": frame(
            [("single_task", t, f, rng.random()) for t in tasks for f in features],
            "selection task feature frequency",
        ),
        "recovery": frame(
            [("bouts", f"penalty={p}", p, 40, p / 20, 0.1, 0.7) for p in (5, 10)],
            "selector parameters penalty repeats rate low high",
        ),
        "timings": frame(
            [("a", "bouts", 1.0), ("b", "bouts", 2.0), ("c", "", 9.0)], "job selector seconds"
        ),
    }
    config = {"model": {"kind": "bouts"}, "published": {"recovery": {"bouts": 0.68}}}
    kept = {table: tables[table] for table in only or tables}
    return store(folder, name, config, dict.fromkeys(tasks, 100), None, kept, command)


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def classifier_run():
    return classifier


@pytest.fixture(scope="session")
def selector_run():
    return selector
