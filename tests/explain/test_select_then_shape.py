"""`SelectThenShape`, against the same two steps taken by hand."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from shapelab import BoUTS, LatticeClassifier, LatticeRegressor, SelectThenShape, load_model

SAMPLE = Path(__file__).parents[1] / "stored" / "select_then_shape_format_1.json"
SELECTOR = BoUTS(penalty=15, n_universal_rounds=8, n_specific_rounds=8, learning_rate=0.4)
QUICK = {"alpha": 1e-4, "n_knots": 5}

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.uniform(-1, 1, (300, 5)), columns=["both", "of_p", "of_q", "noise", "more"])
Y = pd.DataFrame({"p": X["both"] + X["of_p"] ** 2 * 2, "q": X["of_q"] - X["both"]})
Y += rng.normal(size=Y.shape) / 10
Y.loc[200:, "q"] = np.nan


def test_each_task_is_a_lattice_model_of_its_own_selection():
    lattice = LatticeRegressor(
        shapes={"both": "increasing", "of_p": "convex", "noise": "concave"},
        interactions=[("both", "of_p"), ("both", "noise")],
        **QUICK,
    )
    model = SelectThenShape(SELECTOR, lattice, task_shapes={"q": {"both": "decreasing"}}).fit(X, Y)
    by_hand = {
        "p": ({"both": "increasing", "of_p": "convex"}, [("both", "of_p")]),
        "q": ({"both": "decreasing", "of_q": "free"}, 0),
    }
    for at, (task, (shapes, pairs)) in enumerate(by_hand.items()):
        own = LatticeRegressor(shapes=shapes, interactions=pairs, **QUICK)
        own.fit(X.loc[Y[task].notna(), list(shapes)], Y[task].dropna())
        assert model.models_[task].shapes_ == shapes
        np.testing.assert_allclose(model.predict(X)[:, at], own.predict(X))
    assert model.score(X.drop(columns="noise"), Y) > 0.9


def test_stacked_rows_and_arrays_give_the_same_model():
    model = SelectThenShape(SELECTOR, LatticeRegressor(shapes={0: "linear"}, **QUICK))
    stacked = pd.concat({task: X.assign(y=Y[task]).dropna() for task in Y})
    tasks = stacked.index.get_level_values(0)
    long = clone(model).fit(stacked[list(X)].to_numpy(), stacked["y"].to_numpy(), tasks)
    np.testing.assert_allclose(long.predict(X.to_numpy()), model.fit(X, Y).predict(X))


def test_classes_levels_and_infinity_survive_saving(tmp_path):
    table = X.assign(of_q=np.where(X["of_q"] > 0, "high", "low"))
    table.loc[0, "both"] = np.inf
    targets = Y.assign(p=np.where(Y["p"] > 0.6, "yes", "no"))
    model = SelectThenShape(SELECTOR, LatticeRegressor(**QUICK)).fit(table, targets)
    assert isinstance(model.models_["p"], LatticeClassifier)
    assert model.score(table, targets) > 0.8
    model.save(tmp_path / "first.json")
    loaded = load_model(tmp_path / "first.json")
    assert (loaded.predict(table) == model.predict(table)).all()
    assert (loaded.predict_proba(table) == model.predict_proba(table)).all()
    loaded.save(tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


def test_a_task_without_features_predicts_its_mean():
    model = SelectThenShape(BoUTS(penalty=1e6)).fit(X, Y)
    np.testing.assert_allclose(model.predict(X), np.tile(Y.mean(), (len(X), 1)), atol=1e-6)


def test_a_grid_search_reaches_both_steps():
    grid = {"selector__penalty": [1e6, 10], "lattice__alpha": [1e-4]}
    search = GridSearchCV(SelectThenShape(SELECTOR, LatticeRegressor()), grid, cv=2).fit(X, Y["p"])
    assert search.best_params_["selector__penalty"] == 10


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"lattice": LatticeRegressor(shapes={"bth": "convex"})}, "did you mean 'both'"),
        ({"task_shapes": {"r": {"both": "convex"}}}, "task_shapes: there is no task 'r'"),
        ({"lattice": BoUTS()}, "give a LatticeRegressor"),
    ],
)
def test_a_slip_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        SelectThenShape(SELECTOR, **parameters).fit(X, Y)


def test_format_1_opens():
    model = load_model(SAMPLE)
    rows = pd.DataFrame({"mass": [0, 1.5, 3]})
    np.testing.assert_allclose(model.predict(rows), [[0, 9], [3, 7.5], [6, 6]], atol=1e-4)
    assert model.models_["solubility"].shapes_ == {"mass": "decreasing"}
    assert model.selector_.universal_features_ == ["mass"]
