"""Probabilities, several classes and the regressor's losses."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

from shapelab import LatticeClassifier, LatticeRegressor

GRID = np.column_stack([np.linspace(-4, 4, 41), np.zeros(41)])


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    return rng.normal(size=(3000, 2)), rng.logistic(size=3000)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_calibrated_hinge_gives_the_true_probabilities(rows, class_weight):
    X, noise = rows
    model = LatticeClassifier(
        loss="hinge", calibrate=True, alpha=1e-3, default_shape="linear", class_weight=class_weight
    ).fit(X, 2 * X[:, 0] - 1 + noise > 0)
    probabilities = model.predict_proba(GRID)[:, 1]
    assert probabilities == pytest.approx(expit(2 * GRID[:, 0] - 1), abs=0.04)
    assert (np.diff(probabilities) > 0).all()
    assert (model.predict(X) == (model.predict_proba(X)[:, 1] > 0.5)).all()


@pytest.mark.parametrize(
    ("name", "wrapper"), [("ovr", OneVsRestClassifier), ("ovo", OneVsOneClassifier)]
)
def test_unordered_classes_match_scikit_learns_wrappers(rows, name, wrapper):
    X, noise = (each[:400] for each in rows)
    y = np.array(["a", "b", "c"])[np.digitize(X[:, 0] * X[:, 0] + noise / 2, [0.5, 1.5])]
    ours = LatticeClassifier(alpha=0.01, multi_class=name).fit(X, y)
    theirs = wrapper(LatticeClassifier(alpha=0.01)).fit(X, y)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X))
    assert (ours.predict(X) == theirs.predict(X)).all()
    assert len(ours.estimators_) == 3


def test_ordered_classes_share_a_score_whose_directions_hold_for_each_threshold(rows):
    X, noise = rows
    order = ["low", "middle", "high"]
    y = np.array(order)[np.digitize(2 * X[:, 0] + noise, [-1, 2])]
    model = LatticeClassifier(multi_class="ordinal", class_order=order, shapes={0: "increasing"})
    at_least = model.fit(X, y).predict_proba(GRID)[:, ::-1].cumsum(axis=1)[:, :2]
    assert model.classes_.tolist() == order
    assert (np.diff(at_least, axis=0) >= -1e-15).all()
    assert at_least[13:28] == pytest.approx(expit(2 * GRID[13:28, :1] - [2, -1]), abs=0.07)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shapes": {0: "increasing"}}, "means nothing for unordered classes.*'ordinal'"),
        ({"multi_class": "ordinal"}, "cannot tell the order of text labels"),
        ({"multi_class": "ordinal", "class_order": ["a", "b"]}, "class_order lacks 'c'"),
    ],
)
def test_classes_that_need_an_order(rows, settings, message):
    with pytest.raises(ValueError, match=message):
        LatticeClassifier(**settings).fit(rows[0], list("abc") * 1000)


def test_the_quantile_loss_covers_its_share(rows):
    X, noise = rows
    y = X[:, 0] + np.abs(X[:, 1]) * noise
    model = LatticeRegressor(loss="quantile", quantile=0.9, cv=2).fit(X[:1500], y[:1500])
    assert np.mean(y[1500:] <= model.predict(X[1500:])) == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize("loss", ["huber", "epsilon_insensitive"])
def test_robust_losses_ignore_outliers(rows, loss):
    X, noise = (each[:600] for each in rows)
    y = X[:, 0] + noise / 10 + 100 * (np.arange(600) % 30 == 0)
    model = LatticeRegressor(loss=loss, cv=2).fit(X, y)
    assert np.abs(model.predict(X) - X[:, 0]).mean() < 0.1
    assert 0.05 < model.width_ < 1


@pytest.mark.filterwarnings("ignore:the hinge fit predicts one class")
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_a_class_with_almost_no_weight_still_converges(rows, loss):
    X, noise = (each[:100] for each in rows)
    model = LatticeClassifier(loss=loss, alpha=0.01, class_weight={False: 1e3, True: 1e-4})
    assert model.fit(X, noise > 0).status_ == "optimal"
