"""The pruned histogram search against plain versions of the same method."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor

from shapelab import BoUTS
from shapelab.selection.binning import BLANK, bin_tasks


def squared_error(residuals):
    return np.sum((residuals - residuals.mean()) ** 2)


def best_division(x, residuals, min_leaf):
    """Try every threshold, with blanks on either side."""
    best, blank = (0.0, None), np.isnan(x)
    for value in np.unique(x[~blank]):
        for left in (x <= value, (x <= value) | blank):
            if min(left.sum(), (~left).sum()) >= min_leaf:
                parts = squared_error(residuals[left]) + squared_error(residuals[~left])
                if (gain := squared_error(residuals) - parts) > best[0] + 1e-10:
                    best = gain, left
    return best


def brute_force_round(X, residuals, task_rows, used, ranking, penalty, model):
    """One multitask tree by equation 4. Returns each node's feature and gains, level by level."""
    nodes, waiting = [], [(task_rows, 0)]
    while waiting:
        node, depth = waiting.pop(0)
        best, best_score = None, 0.0
        for feature in used + [f for f in ranking if f not in used]:
            found = [
                best_division(X[r, feature], residuals[r], model.min_samples_leaf) for r in node
            ]
            score = min(gain for gain, _ in found) - penalty * (feature not in used)
            if depth < model.max_depth and score > best_score + 1e-10:
                best, best_score = (feature, found), score
        if best is None:
            nodes.append((-1, [0.0] * len(node)))
            for rows in node:
                residuals[rows] -= model.learning_rate * residuals[rows].mean()
            continue
        feature, found = best
        used += [feature] * (feature not in used)
        nodes.append((feature, [gain for gain, _ in found]))
        for side in (True, False):
            waiting.append(
                ([r[left == side] for r, (_, left) in zip(node, found, strict=True)], depth + 1)
            )
    return nodes


@pytest.mark.parametrize(
    ("seed", "penalty", "min_leaf", "blanks"),
    [(0, 0, 1, 0), (1, 0.5, 1, 0), (0, 2, 3, 0), (1, 0.5, 2, 0.15)],
)
def test_both_stages_split_as_equation_4_does(seed, penalty, min_leaf, blanks):
    rng = np.random.default_rng(seed)
    tasks = np.repeat([0, 1, 2], [70, 25, 40])
    X = rng.normal(size=(len(tasks), 7)).round(1)
    y = (
        (-1) ** tasks * X[:, 0]
        + abs(X[:, 1])
        + X[np.arange(len(X)), 2 + tasks]
        + rng.normal(size=len(X)) / 4
    )
    X[rng.random(X.shape) < blanks] = np.nan
    if seed:  # Sparse columns take another path.
        X[rng.random(len(X)) < 0.88, 1] = np.nan if blanks else 0
    model = BoUTS(
        penalty=penalty,
        specific_penalty=2 * penalty,
        n_universal_rounds=3,
        n_specific_rounds=2,
        learning_rate=0.3,
        min_samples_leaf=min_leaf,
    ).fit(X, y, tasks=tasks)

    task_rows, residuals = [np.flatnonzero(tasks == t) for t in range(3)], y.copy()
    for rows in task_rows:
        residuals[rows] = (y[rows] - y[rows].mean()) / y[rows].std()
    strength = [sum(best_division(x[r], residuals[r], 1)[0] for r in task_rows) for x in X.T]
    ranking, universal = np.argsort(strength)[::-1].tolist(), []
    shared = [
        brute_force_round(X, residuals, task_rows, universal, ranking, penalty, model)
        for _ in range(3)
    ]
    for task, rows in enumerate(task_rows):
        used = list(universal)
        own = [
            brute_force_round(X, residuals, [rows], used, ranking, 2 * penalty, model)
            for _ in range(2)
        ]
        expected = [(f, gains[task]) for tree in shared for f, gains in tree]
        expected += [(f, gains[0]) for tree in own for f, gains in tree]
        nodes = np.concatenate(model._fit.tasks[task].ensemble.trees)
        assert nodes["feature"].tolist() == [feature for feature, _ in expected]
        np.testing.assert_allclose(nodes["gain"], [gain for _, gain in expected], atol=1e-9)
        fitted = y[rows] - residuals[rows] * y[rows].std()
        np.testing.assert_allclose(model.predict(X[rows], tasks=task), fitted, atol=1e-9)

        report = model.feature_report_.query("task == @task")
        totals = np.array([sum(gain for f, gain in expected if f == feature) for feature in used])
        assert report["feature"].tolist() == used
        assert report["order"].tolist() == list(range(1, len(used) + 1))
        np.testing.assert_allclose(report["gain_share"], totals / totals.sum())


def test_one_task_without_a_penalty_is_gradient_boosting():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250, 5)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + rng.normal(size=250) / 5
    ours = BoUTS(penalty=0, n_universal_rounds=10, n_specific_rounds=15).fit(X, y)
    peer = GradientBoostingRegressor(n_estimators=25, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), peer.predict(X), atol=1e-9)


@pytest.mark.parametrize(("penalty", "selected"), [(99.9, [0]), (100.1, [])])
def test_the_penalty_is_on_the_scale_of_the_sum_of_squares(penalty, selected):
    x = np.repeat([0.0, 1.0], 50)
    assert BoUTS(penalty=penalty).fit(x[:, None], 7 * x).universal_features_ == selected


@given(
    values=st.lists(
        st.floats() | st.sampled_from([0.0, 1.0, np.nextafter(1, 2)]), min_size=1, max_size=60
    ),
    max_bins=st.integers(2, 30),
)
def test_codes_agree_with_edges_and_are_exact_when_they_can_be(values, max_bins):
    x = np.array(values)
    binned = bin_tasks(x[:, None], [np.arange(len(x))], max_bins)
    codes, n_bins, finite = binned.codes[0], binned.n_bins[0, 0], np.isfinite(x)
    assert (codes[~finite] == BLANK).all()
    assert codes[finite].tolist() == np.searchsorted(binned.edges[0, 0], x[finite]).tolist()
    assert np.unique(codes[finite]).tolist() == list(range(n_bins))
    assert n_bins == min(len(np.unique(x[finite])), max_bins)


def test_bins_hold_equal_shares_beside_a_very_common_value():
    x = np.concatenate([np.zeros(9000), np.arange(1.0, 1001)])
    counts = np.bincount(bin_tasks(x[:, None], [np.arange(len(x))], 11).codes[0])
    assert counts.tolist() == [9000] + [100] * 10
