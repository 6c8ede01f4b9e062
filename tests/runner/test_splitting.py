from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapelab.core.errors import InputError
from shapelab.tables.classes import Classes
from shapelab.tables.dataset import Dataset
from shapelab.tables.splitting import holdout_split, make_folds, overlap_split

SHARES = (0.7, 0.2, 0.1)


def dataset(groups, tasks=None, y=None, **more):
    size = len(groups)
    tasks = np.zeros(size, int) if tasks is None else tasks
    classes = {} if y is None else {"0": Classes(np.array(list("abc"[: max(y) + 1])), None, 2)}
    y = np.zeros(size) if y is None else np.array(y)
    X = pd.DataFrame({"x": range(size)})
    return Dataset(X, y, tasks.astype(str).astype(object), groups, classes, **more)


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
    folds = make_folds(data, 10, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    for train, test in folds:
        assert data.y[test].sum() == 4
        assert not set(groups[train]) & set(groups[test])
    with pytest.raises(InputError, match="fewer folds"):
        make_folds(data, 41, 0)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (dataset(np.arange(9)), "the.key is 5, but the data has only 9 row"),
        (dataset(np.arange(40) // 10), "only 4 id"),
        (dataset(np.arange(21), y=[0, 1] * 10 + [2]), "no row of the class 'c'"),
        (dataset(np.arange(40), times=np.arange(40) // 10), "leaves only 3 period"),
        (dataset(np.arange(40) % 2, times=np.arange(40)), "remove data.id"),
        (dataset(np.arange(40), y=[0] * 30 + [1] * 10, times=np.arange(40)), "add earlier rows"),
    ],
)
def test_folds_that_cannot_be_made_name_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        make_folds(data, 5, 0, "the.key")


def test_one_of_many_classes_may_be_rarer_than_the_folds():
    assert len(make_folds(dataset(np.arange(22), y=[0, 1] * 10 + [2, 2]), 5, 0)) == 5


@given(n_times=st.integers(6, 300), n_ids=st.sampled_from([150, 10**9]), seed=st.integers(0, 99))
def test_time_splits_learn_from_earlier_rows_of_other_ids(n_times, n_ids, seed):
    rng = np.random.default_rng(seed)
    ids = np.unique(rng.integers(n_ids, size=300), return_inverse=True)[1]
    data = dataset(ids, times=rng.integers(n_times, size=300))
    folds = make_folds(data, 5, 0)
    for train, test in folds:
        earlier = data.times < data.times[test].min()
        assert train.tolist() == np.flatnonzero(earlier & ~np.isin(ids, ids[test])).tolist()
    tested = np.concatenate([test for _, test in folds])
    assert sorted(tested) == np.flatnonzero(data.times >= data.times[tested].min()).tolist()
    for first, second in combinations(holdout_split(data, SHARES, 0).values(), 2):
        assert first.times.max() < second.times.min()
        assert not set(first.groups) & set(second.groups)


def test_periods_have_equal_sizes():
    data = dataset(np.arange(100), times=np.arange(100)[::-1])
    sizes = [(len(train), len(test)) for train, test in make_folds(data, 5, 0)]
    assert sizes == [(50, 10), (60, 10), (70, 10), (80, 10), (90, 10)]
    assert [len(side.y) for side in holdout_split(data, SHARES, 0).values()] == [70, 20, 10]


def test_given_sides_are_kept():
    data = dataset(np.arange(120), sides=np.repeat(["test", "validation", "train"], [30, 20, 70]))
    ((train, test),) = make_folds(data, 5, 0)
    ((_, inner),) = make_folds(data.take(train), 5, 0)
    assert (test.tolist(), train[inner].tolist()) == (list(range(30)), list(range(30, 50)))
    assert all(set(own.sides) == {name} for name, own in holdout_split(data, SHARES, 0).items())

    sides = holdout_split(replace(data, sides=np.repeat(["test", "train"], [30, 90])), SHARES, 0)
    assert [len(side.y) for side in sides.values()] == [70, 20, 30]
    assert sides["test"].groups.tolist() == list(range(30))
