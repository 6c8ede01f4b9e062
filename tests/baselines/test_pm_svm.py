import clarabel
import numpy as np
import pytest
from lattice_oracle import solve_conic
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from shapelab.baselines.classifiers import PMSVM
from shapelab.baselines.pm_svm import conjunctive_pairs
from shapelab.core.errors import InputError


def wavy(seed, n_rows=60):
    """Labels that are not monotone in the first column, on columns of unlike scales."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    y = np.sin(2.5 * X[:, 0]) - X[:, 1] / 2 + 0.3 * rng.normal(size=n_rows) > 0
    return X * [1, 100, 0.01] + 5, y.astype(int)


def primal_optimum(rows, signs, low, high, C, gamma):
    """Clarabel's scores and objective, with the kernel written out as explicit features."""
    values, vectors = np.linalg.eigh(rbf_kernel(np.vstack([rows, low, high]), gamma=gamma))
    features = (vectors * np.sqrt(values.clip(0)))[:, values > 1e-12]
    n, m, p = len(rows), len(low), features.shape[1]
    design = np.column_stack([features[:n], np.ones(n)])
    # The variables are the weights, the intercept and each row's loss.
    constraints = np.block(
        [
            [-signs[:, None] * design, -np.eye(n)],
            [np.zeros((n, p + 1)), -np.eye(n)],
            [features[n : n + m] - features[n + m :], np.zeros((m, n + 1))],
        ]
    )
    solved = solve_conic(
        np.diag(np.repeat([1.0, 0.0], [p, n + 1])),
        np.repeat([0.0, C], [p + 1, n]),
        constraints,
        np.repeat([-1.0, 0.0], [n, n + m]),
        [clarabel.NonnegativeConeT(2 * n + m)],
    )
    return design @ solved[: p + 1], solved[:p] @ solved[:p] / 2 + C * solved[p + 1 :].sum()


@pytest.mark.parametrize(("seed", "C"), [(0, 1.0), (1, 10.0), (2, 3.0)])
def test_the_dual_solution_is_clarabels_primal_optimum(seed, C):
    X, y = wavy(seed)
    model = PMSVM(C=C, gamma=0.5, n_constraints=25, tol=1e-8).build([1, -1, 0], seed).fit(X, y)
    signs, scores = 2.0 * y - 1, model.decision_function(X)
    expected, optimum = primal_optimum(scale(X), signs, model.low_, model.high_, C, 0.5)
    norm = model.weights_ @ rbf_kernel(model.centres_, gamma=0.5) @ model.weights_
    assert norm / 2 + C * np.maximum(1 - signs * scores, 0).sum() == pytest.approx(optimum)
    assert scores == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("directions", "n_constraints"), [([0, 0, 0], 200), ([1, 1, 1], 0)])
def test_without_constraints_it_is_the_gaussian_svm(directions, n_constraints):
    X, y = wavy(3, 200)
    model = PMSVM(C=2, n_constraints=n_constraints, tol=1e-7).build(directions, 0).fit(X, y)
    expected = SVC(C=2, tol=1e-7).fit(scale(X), y).decision_function(scale(X))
    assert model.decision_function(X) == pytest.approx(expected, abs=1e-4)


def test_the_pairs_are_in_order_where_the_free_fit_reverses_them():
    X, y = wavy(4, 200)
    bound, free = (PMSVM().build(signs, 0).fit(X, y) for signs in ([1, 0, 0], [0, 0, 0]))
    low, high = (points * X.std(axis=0) + X.mean(axis=0) for points in (bound.low_, bound.high_))
    assert min(bound.decision_function(high) - bound.decision_function(low)) >= -bound.tol
    assert min(free.decision_function(high) - free.decision_function(low)) < -0.5


def test_a_pair_spans_its_five_rows_and_copies_one_of_them():
    X = np.array([[1.0, 7, 20], [2, 9, 21], [5, 8, 22], [4, 6, 23], [3, 8, 24]])
    low, high = conjunctive_pairs(X, np.array([1, -1, 0]), 50, np.random.default_rng(0))
    assert (low[:, :2] == [1, 9]).all() and (high[:, :2] == [5, 6]).all()
    assert (low[:, 2] == high[:, 2]).all() and set(low[:, 2]) == set(X[:, 2])


def test_repeated_rows_and_pairs_of_equal_points_do_no_harm():
    X = np.repeat([[0.0], [0.0], [1.0]], [90, 5, 10], axis=0)
    model = PMSVM().build([1], 0).fit(X, np.repeat([0, 1, 1], [90, 5, 10]))
    assert 0 < len(model.low_) < model.n_constraints
    assert model.predict(np.array([[0.0], [1.0]])).tolist() == [0, 1]


def test_stopping_short_warns():
    with pytest.warns(ConvergenceWarning, match="after 3 steps.*raise max_iter"):
        PMSVM(max_iter=3).build([1, 0, 0], 0).fit(*wavy(0))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.zeros((10**6, 1)), np.arange(10**6) % 2, "1,000,200 rows.*use fewer rows"),
        (np.zeros((4, 1)), np.ones(4), "one class only"),
        (np.zeros((4, 2)), np.arange(4) % 2, "a direction per column"),
    ],
)
def test_bad_input_is_refused(X, y, message):
    with pytest.raises(InputError, match=message):
        PMSVM().build([1], 0).fit(X, y)
