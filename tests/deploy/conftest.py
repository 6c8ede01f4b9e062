"""Models of every kind, on one small table with every kind of column."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from shapelab import LatticeClassifier, LatticeRegressor

AGE, GRADE, HOME = 'age "now"', "grade", "owner's home"
LEVELS = ["it's rented", 'a "flat"', "=1+1", "two\nlines; --", "é"]
SHAPED = {
    "shapes": {AGE: "convex decreasing", "debt": "increasing", "dose": "peak", "rate": "linear"},
    "categories": {GRADE: ["1", "2", "3"]},
    "special_values": {"debt": [-999]},
    "interactions": [(AGE, "debt"), (AGE, HOME), (AGE, "rate", GRADE)],
    "reinforcing": [("debt", "rate")],
}
SIZE = {"alpha": 1e-3, "n_knots": 4}


def draw_table(n_rows, seed, spread=1):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            AGE: 40 + spread * generator.uniform(-20, 20, n_rows),
            "debt": 3e4 + spread * generator.normal(0, 1e4, n_rows).round(),
            "dose": spread * generator.normal(size=n_rows),
            "rate": spread * generator.normal(0, 0.01, n_rows),
            GRADE: generator.choice(["1", "2", "3"], n_rows).astype(object),
            HOME: generator.choice(LEVELS, n_rows).astype(object),
        }
    )
    score = (X["debt"] / 3e4 + 40 * X["rate"]) * 60 / X[AGE] - X["dose"] ** 2 / 2
    score += 0.3 * X[GRADE].astype(int) + (X[HOME] == "é") + generator.normal(0, 0.4, n_rows)
    X.loc[generator.random(n_rows) < 0.1, "debt"] = -999
    return X.mask(generator.random(X.shape) < 0.06), score.to_numpy()


@cache
def fit(kind):
    X, score = draw_table(400, 0)
    thirds = np.array(["low", "mid", "high"])[np.digitize(score, np.quantile(score, [0.3, 0.7]))]
    if kind == "regression":
        return LatticeRegressor(**SHAPED, **SIZE).fit(X, 1000 * score)
    if kind == "two classes":
        return LatticeClassifier(**SHAPED, **SIZE).fit(X, np.where(score > 1.5, "yes", "no"))
    if kind == "ordinal":
        order = ["low", "mid", "high"]
        return LatticeClassifier(multi_class=kind, class_order=order, **SHAPED, **SIZE).fit(
            X, thirds
        )
    return LatticeClassifier(multi_class=kind, interactions=[("dose", HOME)], **SIZE).fit(X, thirds)


@pytest.fixture
def saved(tmp_path):
    """Save a model of that kind as m.json, and return it."""

    def save(kind):
        fit(kind).save(tmp_path / "m.json")
        return fit(kind)

    return save


@pytest.fixture(params=["two classes", "regression", "ordinal", "ovr", "ovo"])
def model(request, saved):
    return saved(request.param)


@pytest.fixture(scope="session")
def rows():
    """Blanks, special codes, unseen levels, values far beyond the knots, and the knots."""
    X = pd.concat([draw_table(60, 1)[0], draw_table(60, 2, spread=5)[0]], ignore_index=True)
    X.loc[::7, HOME], X.loc[::11, GRADE] = "a 'boat'", "4"
    for name, term in fit("regression").terms_.items():
        if len(term.knots):
            X.loc[: len(term.knots) - 1, name] = term.knots
    return X


@pytest.fixture
def scores():
    """The estimator's own scores, with a column for each."""

    def of(model, X):
        if isinstance(model, LatticeRegressor):
            return model.predict(X)[:, None]
        return np.column_stack(
            [m.decision_function(X) for m in getattr(model, "estimators_", [model])]
        )

    return of


@pytest.fixture
def run_sql():
    """The results of a query in SQLite and in DuckDB, with `table` as `data`."""
    import sqlite3

    import duckdb

    def run(query, table):
        lite = sqlite3.connect(":memory:")
        table.to_sql("data", lite, index=False)
        in_sqlite = pd.read_sql(query, lite)
        lite.close()
        with duckdb.connect(config={"threads": 1}) as duck:
            duck.register("data", table)
            return [in_sqlite, duck.execute(query).df()]

    return run


@pytest.fixture
def export(shapelab):
    """What `shapelab export` prints, without its notes."""
    return lambda *options, model="m.json": shapelab("export", model, *options, only_results=True)
