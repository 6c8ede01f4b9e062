from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapelab.core.errors import InputError
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import overlap_split, stratified_folds

SHARES = (0.7, 0.2, 0.1)


def dataset(groups, tasks=None, y=None):
    size = len(groups)
    tasks = np.zeros(size) if tasks is None else tasks
    y = np.zeros(size) if y is None else y
    return Dataset(pd.DataFrame({"x": range(size)}), y, tasks.astype(str).astype(object), groups)


@given(n_tasks=st.integers(1, 8), seed=st.integers(0, 999))
def test_no_id_crosses_sides_and_every_task_keeps_the_shares(n_tasks, seed):
    rng = np.random.default_rng(seed)
    data = dataset(*np.nonzero(rng.random((600, n_tasks)) < rng.uniform(0.15, 0.9, n_tasks)))
    sides = overlap_split(data, SHARES, seed)
    assert sorted(row for side in sides.values() for row in side.X["x"]) == list(data.X["x"])
    for first, second in combinations(sides.values(), 2):
        assert not set(first.groups) & set(second.groups)
    for task in data.task_names:
        sizes = np.array([len(side.task(task).y) for side in sides.values()])
        np.testing.assert_allclose(sizes / sizes.sum(), SHARES, atol=0.02)


def test_the_split_follows_the_seed_and_keeps_repeated_ids_together():
    data = dataset(np.arange(300) // 3)
    first, again, other = (overlap_split(data, SHARES, seed)["test"].groups for seed in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()
    assert np.unique(first, return_counts=True)[1].tolist() == [3] * 10


def test_a_task_too_small_to_split():
    with pytest.raises(InputError, match="task '1' has 5 rows"):
        overlap_split(dataset(np.arange(105), tasks=np.repeat([0, 1], [100, 5])), SHARES, 0)


@pytest.mark.parametrize("rows_per_id", [1, 2])
def test_folds_are_stratified_and_keep_ids_together(rows_per_id):
    groups = np.arange(200) // rows_per_id
    data = dataset(groups, y=(np.arange(200) < 40).astype(int))
    folds = stratified_folds(data, 10, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    for train, test in folds:
        assert data.y[test].sum() == 4
        assert not set(groups[train]) & set(groups[test])
    with pytest.raises(InputError, match="fewer folds"):
        stratified_folds(data, 41, 0)
