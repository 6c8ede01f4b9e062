import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score
from sklearn.preprocessing import scale

from shapelab.baselines.boosters import Validation, train_regressor
from shapelab.baselines.refit import REFITS, fit_lightgbm, tune_lightgbm
from shapelab.baselines.scaling import Ranker, Standardiser
from shapelab.core.errors import InputError

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(300, 3)), RNG.normal(size=300)
Y = X[:, 0] + X[:, 1] / 2


@pytest.mark.parametrize("kind", REFITS)
def test_each_learns_from_awkward_columns_and_repeats_itself(kind):
    awkward = np.column_stack([X * [1e200, 1e-9, 1], np.ones(300), np.full(300, np.nan)])
    awkward[::7, 2], awkward[::11, 2], awkward[-1, 1:] = np.nan, -np.inf, 1e308
    y = 1e9 + Y
    first, second = (REFITS[kind](awkward[:200], y[:200], 1)(awkward[200:]) for _ in "ab")
    assert r2_score(y[200:], first) > 0.6
    assert (first == second).all()


@pytest.mark.parametrize("kind", REFITS)
def test_a_task_of_five_rows_is_learned(kind):
    rows = np.arange(5.0)[:, None]
    assert r2_score(rows, REFITS[kind](rows, rows[:, 0], 0)(rows)) > 0.7


@pytest.mark.parametrize("kind", REFITS)
@pytest.mark.parametrize("row", [[], [2.0, np.nan, np.inf]])
def test_with_nothing_to_learn_from_the_mean_is_predicted(kind, row):
    predict = REFITS[kind](np.tile(row, (300, 1)), Y, 0)
    assert predict(X[:2, : len(row)]).tolist() == [Y.mean()] * 2


def test_kernel_ridge_is_scikit_learns():
    expected = KernelRidge(kernel="rbf").fit(scale(X), Y - Y.mean()).predict(scale(X)) + Y.mean()
    assert REFITS["kernel_ridge"](X, Y, 0)(X) == pytest.approx(expected)


def test_kernel_ridge_refuses_a_huge_matrix():
    values = np.arange(1e6)
    with pytest.raises(InputError, match=r"kernel_ridge needs .* another refit"):
        REFITS["kernel_ridge"](values[:, None], values, 0)


def test_new_values_stay_within_a_width_of_the_training_range():
    scaler = Standardiser().fit(np.array([[1.0], [3.0]]))
    found = scaler.transform(np.array([[4], [1e50], [-1e50], [np.nan]]))
    assert found[:, 0] == pytest.approx([2, 3, -3, 0])


def test_ranks_keep_small_values_apart_beside_a_huge_one():
    ranker = Ranker().fit(np.array([[1], [1 + 1e-12], [2], [1e50], [np.nan]]))
    found = ranker.transform(np.array([[0], [1 + 1e-12], [1.9], [1e60], [np.inf]]))
    assert found[:, 0].tolist() == [0, 1, 2, 3, 2]


@pytest.mark.parametrize("noise", [0, 2])
def test_tuning_beats_the_default_on_the_validation_rows(noise):
    y = 50 + 10 * (Y + noise * NOISE)
    predict, chosen = tune_lightgbm(X[:200], y[:200], Validation(X[200:], y[200:]), 0)
    default = fit_lightgbm(X[:200], y[:200], 0)
    assert r2_score(y[200:], predict(X[200:])) > r2_score(y[200:], default(X[200:]))
    rounds = chosen.pop("rounds")
    booster, _ = train_regressor(X[:200], scale(y[:200]), 0, rounds, **chosen)
    assert predict(X) == pytest.approx(y[:200].mean() + y[:200].std() * booster.predict(X))


@pytest.mark.parametrize(("n_columns", "n_validation"), [(0, 50), (3, 0)])
def test_with_nothing_to_choose_by_tuning_gives_the_default(n_columns, n_validation):
    rows = X[:, :n_columns]
    predict, chosen = tune_lightgbm(rows, Y, Validation(rows[:n_validation], Y[:n_validation]), 0)
    assert chosen == {"num_leaves": 31, "min_data_in_leaf": 20, "rounds": 100}
    assert (predict(rows) == fit_lightgbm(rows, Y, 0)(rows)).all()


@pytest.mark.parametrize("kind", [kind for kind in REFITS if kind != "nearest_neighbours"])
def test_heavy_rows_decide_a_weighted_refit(kind):
    x, signs = np.tile(np.linspace(-1, 1, 20), 2), np.repeat([1, -1], 20)
    predict = REFITS[kind](x[:, None], signs * x, 0, np.where(signs > 0, 50.0, 1.0))
    assert np.corrcoef(predict(x[:, None]), x)[0, 1] > 0.9
