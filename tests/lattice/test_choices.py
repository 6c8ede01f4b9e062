"""What is found inside the training data: shapes, turning points, pairs, penalties and knots."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold

from benchmarks.shapes import found_shapes
from shapelab import LatticeClassifier, LatticeRegressor
from shapelab.lattice.refit import refit


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    return rng.uniform(-1, 1, size=(1500, 6)), rng.normal(size=1500)


def test_auto_finds_the_true_shapes():
    tables = [found_shapes(seed, 3000, "noise 1", 0.5) for seed in (0, 1)]
    assert sum((table["true"] == table["found"]).sum() for table in tables) >= 13


@pytest.mark.parametrize(
    ("shape", "curve"),
    [
        ("peak", lambda x: -np.abs(x)),
        ("valley", np.abs),
        ("s-shaped increasing", lambda x: np.tanh(6 * x)),
    ],
)
def test_a_turning_point_is_found(rows, shape, curve):
    X, noise = rows
    model = LatticeRegressor(shapes={0: shape}).fit(X[:, :2], curve(X[:, 0] - 0.3) + noise / 10)
    name, point = model.shapes_[0].split(" at ")
    assert (name, float(point)) == (shape, pytest.approx(0.3, abs=0.08))


def test_planted_pairs_are_found_and_fitted(rows):
    X, noise = rows
    truth = X[:, 0] * X[:, 3] + np.abs(X[:, 1]) * X[:, 4] + 2 * np.sin(3 * X[:, 2])
    model = LatticeRegressor(interactions=2).fit(X, truth + noise / 3)
    assert list(model.interactions_) == [(0, 3), (1, 4)]
    assert np.std(model.predict(X) - truth) < 0.1


def test_auto_shrinks_noise_and_keeps_a_step(rows):
    X, noise = rows
    terms = LatticeRegressor().fit(X, 2 * (X[:, 0] > 0) + noise / 2).terms_
    assert terms[0]([-0.1, 0.1]) == pytest.approx([-1, 1], abs=0.2)
    assert max(np.std(terms[at](X[:, at])) for at in range(1, 6)) < 0.04


@pytest.mark.parametrize("estimator", [LatticeRegressor(), LatticeClassifier(loss="hinge")])
def test_pruning_keeps_only_knots_that_bend(rows, estimator):
    X, noise = rows
    y = 2 * np.abs(X[:, 0]) + X[:, 1] - 1 + noise / 5
    estimator.set_params(alpha=1e-5, n_knots=21, prune=3e-3)
    terms = estimator.fit(X[:, :2], y > 0 if estimator.loss == "hinge" else y).terms_
    assert len(terms[0].knots) + len(terms[1].knots) <= 9
    assert np.abs(terms[0].knots).min() < 0.1


def test_groups_keep_repeated_rows_from_hiding_overfitting(rows):
    X, noise = (np.repeat(each[:60], 10, axis=0) for each in rows)
    groups = np.arange(600) // 10
    spreads = [
        LatticeRegressor(cv=cv).fit(X, noise, groups=own).predict(X).std()
        for cv, own in [(5, None), (5, groups), (GroupKFold(3), groups)]
    ]
    assert max(spreads[1:]) < 0.6 * spreads[0]


def test_a_refit_keeps_the_choices_and_can_free_a_feature(rows):
    X, noise = rows
    y = X[:, 1] * X[:, 2] - X[:, 0] + noise / 5
    model = LatticeRegressor(shapes={0: "increasing"}, interactions=1, alpha=1e-4).fit(X, y)
    assert refit(model, X, y).objective_ == pytest.approx(model.objective_, rel=1e-5)
    assert model.score(X, y) < 0.4 < 0.85 < refit(model, X, y, free=0).score(X, y)
