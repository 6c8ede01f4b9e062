import pickle

import numpy as np
import pandas as pd
import pytest

from shapelab.baselines.classifiers import CLASSIFIERS, fit_weighted
from shapelab.baselines.coding import Coding, Column
from shapelab.core.errors import InputError

X = np.random.default_rng(0).normal(size=(400, 3))
Y = (X[:, 0] > X[:, 1]).astype(int)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_each_learns_from_awkward_columns_and_repeats_itself(kind):
    awkward = np.column_stack([X * [1e50, 1e-6, 1], np.ones(400), np.full(400, np.nan)])
    awkward[::7, 2], awkward[::11, 2] = np.nan, np.inf
    first, second = (
        CLASSIFIERS[kind]().build([1, -1, 0, 1, 0], 5).fit(awkward[:200], Y[:200]) for _ in "ab"
    )
    predicted = first.predict(awkward[200:])
    assert np.mean(predicted == Y[200:]) > 0.85
    assert (pickle.loads(pickle.dumps(second)).predict(awkward[200:]) == predicted).all()


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_each_learns_from_twenty_rows(kind):
    model = CLASSIFIERS[kind]().build([1, -1, 0], 0).fit(X[:20], Y[:20])
    assert np.mean(model.predict(X[:20]) == Y[:20]) >= 0.85


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        ("linear_svm", {"C": "1e-4"}),
        ("gaussian_svm", {"gamma": "1e2"}),
        ("tree", {"max_depth": "1"}),
        ("adaboost", {"rounds": "1"}),
        ("pm_svm", {"gamma": "1e2"}),
        ("monotone_lightgbm", {"rounds": "1", "num_leaves": "2"}),
    ],
)
def test_parameters_given_as_text_reach_the_model(kind, given):
    default, changed = (
        CLASSIFIERS[kind].parse(own, "config").build([1, -1, 0], 0).fit(X[:200], Y[:200])
        for own in ({}, given)
    )
    assert (default.predict(X[200:]) != changed.predict(X[200:])).any()


def test_a_bad_parameter_is_named():
    with pytest.raises(InputError, match="config: C: should be greater than 0"):
        CLASSIFIERS["pm_svm"].parse({"C": "0"}, "config")


@pytest.mark.parametrize("direction", [1, -1, 0])
def test_lightgbm_follows_a_direction_that_the_data_breaks(direction):
    model = CLASSIFIERS["monotone_lightgbm"]().build([direction, 0, 0], 0)
    model.fit(X, (np.abs(X[:, 0]) > 0.7).astype(int))
    steps = np.diff(model.predict_proba(np.outer(np.linspace(-3, 3, 100), [1, 0, 0]))[:, 1])
    assert ((steps > 0).any(), (steps < 0).any()) == (direction >= 0, direction <= 0)


GENERAL = [kind for kind in CLASSIFIERS if kind != "pm_svm"]


@pytest.mark.parametrize("kind", GENERAL)
def test_each_fits_numbers_on_any_scale_and_several_classes(kind):
    baseline, y = CLASSIFIERS[kind](), 1e4 + 1e3 * X[:, 0]
    regressor = fit_weighted(baseline.build_regressor([1, 0, 0], 0), X[:300], y[:300], None)
    assert np.mean((regressor.predict(X[300:]) - y[300:]) ** 2) < 0.2 * y.var()
    grades = np.digitize(X[:, 0], [-0.5, 0.5])
    for direction in (0, 1):
        classifier = baseline.build([direction, 0, 0], 0).fit(X[:300], grades[:300])
        assert np.mean(classifier.predict(X[300:]) == grades[300:]) > 0.65


@pytest.mark.parametrize("kind", GENERAL)
def test_weights_settle_a_contradiction(kind):
    baseline, twice, y = CLASSIFIERS[kind](), np.vstack([X, X]), np.concatenate([Y, 1 - Y])
    for build in (baseline.build, baseline.build_regressor):
        model = fit_weighted(build([0, 0, 0], 0), twice, y, np.repeat([1.0, 30.0], 400))
        assert np.mean((model.predict(X) > 0.5) == 1 - Y) > 0.85


def test_levels_blanks_and_codes_become_numbers():
    table = pd.DataFrame(
        {"grade": ["B", "A", None], "zip": ["x", "y", "x"], "income": [5.0, -999, np.nan]}
    )
    columns = {
        "grade": Column(1, order=["C", "B", "A"]),
        "zip": Column(0, unordered=True),
        "income": Column(-1, codes=[-999]),
    }
    coding = Coding(table, columns)
    assert coding.directions == [1, 0, 0, 0, -1, 0, 0]
    expected = [[1, 0, 1, 0, 5, 0, 0], [2, 0, 0, 0, np.nan, 1, 0], [np.nan, 1, 1, 0, np.nan, 0, 1]]
    np.testing.assert_array_equal(coding(table.assign(zip=["x", "new", "x"])), expected)
