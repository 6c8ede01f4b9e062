import joblib
import numpy as np
import pytest

from shapelab.baselines.selectors import SELECTORS

POSITIONS = {"dirty_lasso": 13, "multiboost": 2}


def planted():
    """Features 5 and 2 serve every task, in that order, and feature `7 + t` serves task `t`."""
    rng = np.random.default_rng(0)
    X, rows = rng.normal(size=(1500, 15)), np.split(np.arange(1500), [400, 900])
    targets = [
        100**task * (3 * X[own, 5] - 2 * X[own, 2] + 2 * X[own, 7 + task])
        for task, own in enumerate(rows)
    ]
    X[:, 5] *= 1e200
    X[:, 0], X[:, 1], X[:, 14] = 0.1, np.nan, -X[:, 2]
    X[::50, 2] = X[::50, 14] = np.nan
    X[::9, 3], X[7, 4], X[rows[0], 6] = np.inf, 1e50, np.nan
    return X, rows, targets


@pytest.mark.parametrize("kind", SELECTORS)
def test_planted_features_are_found_from_read_only_arrays(kind, tmp_path):
    selector = SELECTORS[kind].parse({"max_depth": "1"} if kind == "multiboost" else {}, "config")
    joblib.dump(selector.prepare(*planted()), tmp_path / "prepared")
    prepared = joblib.load(tmp_path / "prepared", mmap_mode="r")
    found = selector.select(prepared, selector.parameters(POSITIONS[kind]))
    assert found == ([5, 2], [[7], [8], [9]])


@pytest.mark.parametrize("kind", SELECTORS)
def test_the_path_runs_from_many_features_to_few(kind):
    selector = SELECTORS[kind]()
    prepared = selector.prepare(*planted())
    most, fewest = (
        set(found.universal).union(*found.specific)
        for found in (selector.select(prepared, selector.parameters(p)) for p in selector.positions)
    )
    assert fewest <= {2, 5} and most > {2, 5, 7, 8, 9}
    assert not most & {0, 1}


@pytest.mark.parametrize("kind", SELECTORS)
def test_constant_targets_select_nothing(kind):
    X, rows, _ = planted()
    selector = SELECTORS[kind]()
    prepared = selector.prepare(X, rows, [np.full(len(own), 0.1) for own in rows])
    assert selector.select(prepared, selector.parameters(0)) == ([], [[], [], []])
