"""BoUTS on tables as they come: classes, levels, weights, huge numbers and mapped files."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from shapelab import BoUTS, load_model
from shapelab.selection import boosting, grower

QUICK = {"n_universal_rounds": 8, "n_specific_rounds": 8, "learning_rate": 0.4}
STUMP = {"penalty": 0, "n_universal_rounds": 1, "n_specific_rounds": 0, "max_depth": 1}


def mixed():
    """A number, two classes and three classes, from a number with blanks and a category."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 3)), columns=["dose", "noise", "other"])
    X["site"] = rng.choice(list("pqrst"), len(X))
    signal = X["dose"] + 2 * X["site"].isin(["p", "s"])
    X.loc[X["dose"] > 1.5, "dose"] = np.nan
    grade = pd.cut(signal, [-9, 0, 1.5, 9], labels=["low", "middle", "high"])
    return X, pd.DataFrame({"amount": 1e6 * signal, "ill": signal > 1, "grade": grade})


def root_gain(model, task=0):
    return model._fit.tasks[task].ensemble.trees[0]["gain"][0]


def test_classes_beside_numbers_are_selected_predicted_and_saved(tmp_path):
    X, Y = mixed()
    model = BoUTS(**QUICK).fit(X, Y)
    assert set(model.universal_features_) == set(model.get_feature_names_out()) == {"dose", "site"}
    assert (model.predict(X, "grade") == Y["grade"]).mean() > 0.95
    chances = model.predict_proba(X, "ill")
    assert ((chances[:, 1] > 0.5) == Y["ill"]).mean() > 0.95
    np.testing.assert_allclose(model.predict_proba(X, "grade").sum(axis=1), 1)
    model.save(tmp_path / "model.json")
    assert (load_model(tmp_path / "model.json").predict(X) == model.predict(X)).all()


@pytest.mark.parametrize("share", [0.05, 0.5])
def test_a_class_has_the_gain_of_its_indicator_as_a_number(share):
    x = np.linspace(0, 1, 200)[:, None]
    Y = pd.DataFrame({"class": x[:, 0] < share, "number": 7.0 * (x[:, 0] < share)})
    model = BoUTS(**STUMP).fit(x, Y)
    assert [root_gain(model, task) for task in range(2)] == pytest.approx([200, 200])


@pytest.mark.parametrize("usual", [0.2, 0.9], ids=["dense", "sparse"])
def test_a_category_splits_at_the_best_of_all_sets_of_levels(usual):
    rng = np.random.default_rng(1)
    level = rng.choice(6, 400, p=[usual, *[(1 - usual) / 5] * 5])
    y = rng.normal(size=6)[level] + rng.normal(size=400)
    y = (y - y.mean()) / y.std()
    sides = [np.array(side)[level] for side in product([False, True], repeat=6)][1:-1]
    best = max(y[left].sum() ** 2 * 400 / (left.sum() * (~left).sum()) for left in sides)
    X = np.where(level == 5, np.nan, level)[:, None]
    for penalty, n_selected in ((best - 1e-6, 1), (best + 1e-6, 0)):
        model = BoUTS(**STUMP | {"penalty": penalty}, categorical_features=[0]).fit(X, y)
        assert len(model.universal_features_) == n_selected


def test_a_new_level_counts_as_blank_and_many_levels_earn_nothing_by_chance():
    X, Y = mixed()
    X["id"] = np.random.default_rng(1).integers(200, size=len(X)).astype(str).astype(object) + "a"
    model = BoUTS(**QUICK).fit(X, Y["amount"])
    assert set(model.universal_features_) == {"dose", "site"}
    assert (model.predict(X.assign(site="new")) == model.predict(X.assign(site=None))).all()


@pytest.mark.parametrize("penalty", ["auto", 2])
def test_whole_weights_equal_repeated_rows(penalty):
    X, Y = mixed()
    weights = np.random.default_rng(0).integers(4, size=len(X))
    rows = np.repeat(np.arange(len(X)), weights)
    weighted = BoUTS(penalty=penalty, **QUICK).fit(X, Y, sample_weight=weights)
    repeated = BoUTS(penalty=penalty, **QUICK).fit(X.iloc[rows], Y.iloc[rows])
    pd.testing.assert_frame_equal(weighted.feature_report_, repeated.feature_report_)
    np.testing.assert_allclose(weighted.predict(X, "amount"), repeated.predict(X, "amount"))


def test_numbers_too_large_to_square_select_as_their_ranks_do():
    X, Y = mixed()
    huge = X.assign(dose=(X["dose"] * 4e307).fillna(np.inf))
    expected, model = (
        BoUTS(**QUICK).fit(*t) for t in [(X, Y["amount"]), (huge, 1e300 * Y["amount"])]
    )
    pd.testing.assert_frame_equal(model.feature_report_, expected.feature_report_)
    np.testing.assert_allclose(model.predict(huge) / 1e300, expected.predict(X))


def test_a_pipeline_passes_the_names_of_the_selected_features_on():
    X, _Y = mixed()
    X = X.drop(columns="site").fillna(2.0)
    pipeline = make_pipeline(BoUTS(**QUICK), LinearRegression()).set_output(transform="pandas")
    pipeline.fit(X, X["other"] - X["dose"])
    assert pipeline[-1].feature_names_in_.tolist() == ["dose", "other"]
    assert pipeline[:-1].get_feature_names_out().tolist() == ["dose", "other"]
    np.testing.assert_allclose(pipeline.predict(X.iloc[:, ::-1]), X["other"] - X["dose"])


def test_threads_that_share_a_tasks_columns_change_nothing(monkeypatch):
    for module in (boosting, grower):
        monkeypatch.setattr(module, "CELLS_WORTH_THREADS", 0)
    X, Y = mixed()
    one, three = (BoUTS(penalty=0.5, n_jobs=n_jobs, **QUICK).fit(X, Y) for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(one.feature_report_, three.feature_report_, check_exact=True)
    assert (one.predict(X) == three.predict(X)).all()


def test_a_mapped_float32_array_is_not_copied(tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "X.npy", rng.random((30_000, 400), np.float32))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    model = BoUTS(**STUMP).fit(X[:100], X[:100, 7])
    tracemalloc.start()
    model.fit(X, X[:, 7])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.universal_features_ == [7]
    assert peak < X.nbytes
