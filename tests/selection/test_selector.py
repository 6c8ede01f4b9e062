import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from shapelab import BoUTS
from shapelab.selection.settings import BoUTSSettings


def planted(seed=0, sizes=(100, 400, 3000), n_features=30):
    """x0 and x1 matter everywhere, with signs and units that differ. x10, x11, x12 in one task."""
    rng = np.random.default_rng(seed)
    task = np.repeat([0, 1, 2], sizes)
    X = rng.normal(size=(len(task), n_features))
    own = X[np.arange(len(task)), 10 + task]
    y = (-1) ** task * X[:, 0] - (-1) ** task * 1.6 * abs(X[:, 1]) + 0.9 * own
    y = (y + 0.1 * rng.normal(size=len(y))) * 100.0**task
    frame = pd.DataFrame(X, columns=[f"x{at}" for at in range(n_features)])
    return frame, y, np.array(["a", "b", "c"])[task]


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([BoUTS()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_config_has_the_estimators_parameters_and_defaults():
    assert dict(BoUTSSettings()) == BoUTS().get_params()


@pytest.mark.parametrize("seed", range(4))
def test_planted_features_are_recovered(seed):
    X, y, tasks = planted(seed)
    model = BoUTS(penalty=5, specific_penalty=2).fit(X, y, tasks=tasks)
    assert sorted(model.universal_features_) == ["x0", "x1"]
    assert model.specific_features_ == {"a": ["x10"], "b": ["x11"], "c": ["x12"]}
    assert model.score(*planted(seed + 100)) > 0.8


def test_a_column_per_task_equals_stacked_rows():
    X, y, _ = planted(sizes=(300, 0, 0))
    Y = pd.DataFrame({"p": y, "q": X["x0"] + X["x5"]})
    Y = Y.mask(np.random.default_rng(0).random(Y.shape) < 0.3)
    long = Y.melt(ignore_index=False).dropna()
    wide = BoUTS().fit(X, Y)
    stacked = BoUTS().fit(X.loc[long.index], long["value"], tasks=long["variable"])
    pd.testing.assert_frame_equal(wide.feature_report_, stacked.feature_report_)
    np.testing.assert_array_equal(wide.predict(X)[:, 1], stacked.predict(X, tasks="q"))
    assert wide.score(X, Y[["q", "p"]]) == wide.score(X, Y.to_numpy())


def test_order_of_rows_and_columns_and_threads_change_nothing():
    X, y, tasks = planted(sizes=(12, 40, 300))
    X["twin"] = X["x0"]
    expected = BoUTS(penalty=0.05).fit(X, y, tasks=tasks)
    rows = np.random.default_rng(0).permutation(len(y))
    model = BoUTS(penalty=0.05, n_jobs=2).fit(X.iloc[rows, ::-1], y[rows], tasks=tasks[rows])
    pd.testing.assert_frame_equal(model.feature_report_, expected.feature_report_, check_exact=True)
    np.testing.assert_array_equal(model.predict(X), expected.predict(X))


@pytest.mark.parametrize(("filler", "reason"), [(3.0, "constant"), (np.nan, "undefined")])
def test_a_feature_that_one_task_cannot_use_stays_open_to_the_others(filler, reason):
    X, y, tasks = planted()
    X.loc[tasks == "a", "x0"] = filler
    model = BoUTS().fit(X, y, tasks=tasks)
    assert model.unusable_features_ == {"a": {"x0": reason}, "b": {}, "c": {}}
    assert "x0" not in model.universal_features_
    assert ["x0" in model.specific_features_[task] for task in "abc"] == [False, True, True]


def test_a_feature_that_every_task_picks_later_is_universal_and_listed_last():
    X, y, tasks = planted()
    model = BoUTS(penalty=5, n_universal_rounds=1, max_depth=1).fit(X, y, tasks=tasks)
    first = model._fit.tasks[0].ensemble.trees[0]["feature"][0]
    assert model.universal_features_ == [f"x{first}", f"x{1 - first}"]


def test_one_task_has_universal_features_alone():
    X, y, _ = planted(sizes=(500, 0, 0))
    model = BoUTS().fit(X.to_numpy(), y)
    assert sorted(model.universal_features_) == [0, 1, 10]
    assert model.specific_features_ == {0: []}


def test_blanks_can_carry_the_signal():
    x = np.where(np.arange(200) % 2, np.nan, np.arange(200))
    model = BoUTS().fit(x[:, None], np.isnan(x))
    np.testing.assert_allclose(model.predict([[np.nan], [np.inf], [1e9]]), [1, 1, 0], atol=1e-3)


def test_a_constant_target_selects_nothing():
    X, y, _ = planted(sizes=(50, 0, 0))
    model = BoUTS(penalty=0).fit(X, np.full_like(y, 0.1))
    assert model.feature_report_.empty
    assert (model.predict(X) == 0.1).all()


def test_transform_by_task_and_by_name():
    X, y, tasks = planted()
    model = BoUTS(penalty=5, specific_penalty=2).fit(X, y, tasks=tasks)
    np.testing.assert_array_equal(
        model.transform(X.iloc[:, ::-1], task="b"), X[["x0", "x1", "x11"]]
    )
    model.set_output(transform="pandas")
    assert list(model.transform(X)) == ["x0", "x1", "x10", "x11", "x12"]
    assert list(model.transform(X, task="c")) == ["x0", "x1", "x12"]
    pipeline = make_pipeline(BoUTS(penalty=5, specific_penalty=2), LinearRegression()).fit(
        X, y, bouts__tasks=tasks
    )
    assert pipeline[-1].n_features_in_ == 5


def test_bad_targets_and_tasks():
    X, y, tasks = planted(sizes=(20, 20, 1))
    with pytest.raises(ValueError, match="task 'c' has 1 sample"):
        BoUTS().fit(X, y, tasks=tasks)
    with pytest.raises(ValueError, match="41 rows but tasks has 40"):
        BoUTS().fit(X, y, tasks=tasks[1:])
    with pytest.raises(ValueError, match="one or the other"):
        BoUTS().fit(X, np.column_stack([y, y]), tasks=tasks)
    with pytest.raises(ValueError, match="no task 'bb'; did you mean 'b'"):
        BoUTS().fit(X[:40], y[:40], tasks=tasks[:40]).predict(X, tasks="bb")
