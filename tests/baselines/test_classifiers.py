import pickle

import numpy as np
import pytest

from shapelab.baselines.classifiers import CLASSIFIERS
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
    steps = np.diff(model.probability(np.outer(np.linspace(-3, 3, 100), [1, 0, 0])))
    assert ((steps > 0).any(), (steps < 0).any()) == (direction >= 0, direction <= 0)
