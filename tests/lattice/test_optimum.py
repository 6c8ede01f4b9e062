"""The exact solver against Clarabel."""

import numpy as np
import pytest
from lattice_oracle import model_objective, optimal_objective, random_problem
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from shapelab import LatticeClassifier

pytestmark = pytest.mark.filterwarnings("ignore:the hinge fit predicts one class")
ALPHAS = [1e-6, 1e-4, 1e-2, 1, 10]


def assert_optimal(model, X, y):
    assert model.status_ == "optimal"
    assert model.gap_ <= model.tol
    ours, optimum = model_objective(model, X, y), optimal_objective(model, X, y)
    assert ours == pytest.approx(model.objective_, rel=1e-8)
    assert ours == pytest.approx(optimum, rel=1.1e-5)
    assert ours * (1 - model.gap_) <= optimum * (1 + 1e-7)


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("seed", range(4))
def test_random_problems(seed, loss, alpha):
    X, y, shapes = random_problem(seed)
    assert_optimal(LatticeClassifier(loss=loss, shapes=shapes, alpha=alpha).fit(X, y), X, y)


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_separable_data(loss, alpha):
    X = np.random.default_rng(0).normal(size=(200, 3))
    score = X[:, 0] + X[:, 1] ** 2 - 1
    X, y = X[abs(score) > 0.3], score[abs(score) > 0.3] > 0
    model = LatticeClassifier(loss=loss, shapes={0: "increasing", 1: "convex"}, alpha=alpha)
    assert_optimal(model.fit(X, y), X, y)
    assert alpha > 1e-6 or model.score(X, y) == 1


@pytest.mark.parametrize("alpha", [1e-6, 1e-2, 10])
@pytest.mark.parametrize(
    ("name", "loss"),
    [(name, "hinge") for name in ("wbc", "abalone", "auto_mpg", "car")]
    + [("wbc", "logistic"), ("auto_mpg", "logistic")],
)
def test_real_problems(example, name, loss, alpha):
    section, data = example(name)
    model = section.build().set_params(loss=loss, alpha=alpha).fit(data.X, data.y)
    assert_optimal(model, data.X, data.y)


@pytest.mark.parametrize("shape", ["increasing", "convex", "concave increasing"])
def test_rows_beyond_the_users_knots(shape):
    X, y, _ = random_problem(1)
    model = LatticeClassifier(
        loss="hinge", shapes={0: shape}, knots={0: [-0.5, 0, 0.1, 1]}, alpha=0.01
    )
    assert_optimal(model.fit(X, y), X, y)
    assert model.terms_[0].knots.tolist() == [-0.5, 0, 0.1, 1]


def test_linear_terms_are_logistic_regression_on_standardised_columns():
    X, y, _ = random_problem(2)
    model = LatticeClassifier(default_shape="linear", alpha=0.05, tol=1e-13).fit(X, y)
    peer = LogisticRegression(C=1 / (0.05 * len(y)), tol=1e-12, solver="newton-cholesky")
    expected = peer.fit(scale(X), y).predict_proba(scale(X))
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)


@pytest.mark.parametrize("max_iter", [1, 2, 4])
def test_stopping_short_warns_and_the_gap_still_bounds_the_excess(max_iter):
    X, y, shapes = random_problem(3)
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        model = LatticeClassifier(loss="hinge", shapes=shapes, max_iter=max_iter, alpha=0.01).fit(
            X, y
        )
    assert (model.status_, model.n_iter_) == ("max_iter", max_iter)
    assert model.tol < 1 - optimal_objective(model, X, y) / model.objective_ <= model.gap_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_a_tolerance_below_rounding_ends_early_at_full_accuracy(loss):
    for seed in range(12):
        X, y, shapes = random_problem(seed)
        model = LatticeClassifier(loss=loss, shapes=shapes, tol=0, alpha=0.01).fit(X, y)
        assert model.gap_ < 1e-11
        assert model.status_ == ("stalled" if model.gap_ else "optimal")
