import clarabel
import numpy as np
import pytest
from lattice_oracle import solve_conic
from scipy.linalg import block_diag
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.preprocessing import scale

from shapelab.baselines.dirty_lasso import DirtyFit, fit_dirty_lasso, task_moments
from shapelab.baselines.selectors import DirtyLasso
from shapelab.core.errors import InputError


def unequal_tasks():
    """Correlated columns, with one a copy, one a sum, and one constant in the first task."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 9)) + rng.normal(size=(150, 1))
    X[:, 6], X[:, 7], X[:20, 8] = 3 - 2 * X[:, 0], X[:, 1] + X[:, 2], 4.0
    rows = [np.arange(20), np.arange(10, 70), np.arange(50, 150)]
    targets = [X[own] @ rng.normal(size=9) ** 3 + rng.normal(size=len(own)) for own in rows]
    return X, rows, targets


def objective(tasks, shared, specific, penalty, specific_penalty):
    errors = [y - X @ weights for (X, y), weights in zip(tasks, shared + specific, strict=True)]
    return (
        sum(np.mean(error**2) / 2 for error in errors)
        + penalty * np.linalg.norm(shared, axis=0).sum()
        + specific_penalty * np.abs(specific).sum()
    )


def clarabel_weights(tasks, penalty, specific_penalty):
    n_tasks, n_features = len(tasks), tasks[0][0].shape[1]
    size = n_tasks * n_features
    # The variables are both matrices, bounds on the specific weights, and each feature's norm.
    shared, specific, bound, norm = np.split(np.eye(3 * size + n_features), size * np.arange(1, 4))
    total = shared + specific
    gram = block_diag(*(X.T @ X / len(y) for X, y in tasks))
    linear = -np.concatenate([y @ X / len(y) for X, y in tasks]) @ total
    linear += specific_penalty * bound.sum(axis=0) + penalty * norm.sum(axis=0)
    groups = [np.vstack([norm[at], shared[at::n_features]]) for at in range(n_features)]
    rows = -np.vstack([bound - specific, bound + specific, *groups])
    cones = [clarabel.NonnegativeConeT(2 * size)]
    cones += [clarabel.SecondOrderConeT(n_tasks + 1)] * n_features
    solved = solve_conic(total.T @ gram @ total, linear, rows, np.zeros(len(rows)), cones)
    return solved[: 2 * size].reshape(2, n_tasks, n_features)


@pytest.mark.parametrize(
    "penalties", [(0.003, 0.0025), (0.05, 0.04), (0.2, 0.2), (0.1, 0.5), (0.3, 0.05), (9.0, 9.0)]
)
def test_the_objective_is_clarabels_and_the_gap_bounds_the_excess(penalties):
    X, rows, targets = unequal_tasks()
    tasks = [(scale(X[own]), scale(y)) for own, y in zip(rows, targets, strict=True)]
    optimum = objective(tasks, *clarabel_weights(tasks, *penalties), *penalties)
    moments = task_moments(X, rows, targets)
    fit, early = (fit_dirty_lasso(moments, *penalties, 1e-9, limit) for limit in (100_000, 2))
    assert fit.gap <= 1e-9
    assert objective(tasks, *fit[:2], *penalties) == pytest.approx(optimum, rel=1e-7)
    assert objective(tasks, *early[:2], *penalties) * (1 - early.gap) <= optimum + 1e-9


def test_one_task_is_the_lasso():
    X, rows, targets = unequal_tasks()
    fit = fit_dirty_lasso(task_moments(X[:, :6], rows[2:], targets[2:]), 0.03, 0.02, 1e-12, 10**4)
    expected = Lasso(0.02, tol=1e-12).fit(scale(X[rows[2], :6]), scale(targets[2])).coef_
    assert fit.specific[0] == pytest.approx(expected, abs=1e-8)
    assert not fit.shared.any()


def test_a_copy_is_left_out_only_if_it_is_one_in_every_task():
    X, rows, targets = unequal_tasks()
    assert not task_moments(X, rows, targets).gram[:, 6].any()
    X[-1, 6] += 1
    assert task_moments(X, rows, targets).gram[:, 6, 6] == pytest.approx(1)


def test_a_feature_is_common_if_the_shared_matrix_uses_it():
    shared = np.array([[0.1, 0, 9e-5, -0.5], [0, 0, 0, 0.2]])
    specific = np.array([[0.1, 9e-5, 0.3, 0], [0, -2e-4, 0.3, 0]])
    assert DirtyFit(shared, specific, 0.0, 1).selection() == ([3, 0], [[2], [2, 1]])


@pytest.mark.parametrize(
    ("position", "logs"),
    [(0, [-3.85, -4]), (9.5, [-2.425, -2.5]), (19, [-1, -1]), (-19, [-6.85, -7]), (38, [2, 2])],
)
def test_the_path_is_the_papers_and_keeps_its_ratio_beyond_the_ends(position, logs):
    found = DirtyLasso().parameters(position)
    assert np.log([found["penalty"], found["specific_penalty"]]) == pytest.approx(logs)


def test_stopping_short_warns():
    selector = DirtyLasso(max_iter=1)
    with pytest.warns(ConvergenceWarning, match="duality gap.*raise max_iter"):
        selector.select(selector.prepare(*unequal_tasks()), selector.parameters(0))


def test_bad_input_is_refused():
    selector = DirtyLasso()
    with pytest.raises(InputError, match="use fewer features"):
        selector.prepare(np.zeros((2, 10**6)), [np.arange(2)], [np.zeros(2)])
    with pytest.raises(InputError, match=r"specific_penalty=0\.0"):
        selector.select(selector.prepare(*unequal_tasks()), {"penalty": 1, "specific_penalty": 0})
