"""Levels, blanks, special codes and weights."""

import numpy as np
import pandas as pd
import pytest

from shapelab import LatticeClassifier, LatticeRegressor


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.random(900), "grade": rng.choice(list("abc"), 900)})
    y = X["debt"] + X["grade"].map({"a": 0.0, "b": 2.0, "c": 1.0})
    return X, y


def exact(**settings):
    return LatticeRegressor(alpha=1e-9, tol=1e-9, **settings)


def test_blanks_and_codes_learn_their_own_values_outside_the_shape(loans):
    X, y = loans
    y[:100] += 5 - X["debt"][:100]
    y[100:200] -= 3 + X["debt"][100:200]
    X.loc[:99, "debt"], X.loc[100:199, "debt"] = -999, np.nan
    model = exact(shapes={"debt": "increasing"}, special_values={"debt": [-999]}).fit(X, y)
    asked = pd.DataFrame({"debt": [-999, np.nan, -998, 0.5], "grade": "a"})
    assert model.predict(asked) == pytest.approx([5, -3, 0, 0.5], abs=5e-3)


def test_an_order_pools_the_levels_that_break_it(loans):
    X, y = loans
    free = exact().fit(X, y).terms_["grade"](list("abc"))
    assert free - free[0] == pytest.approx([0, 2, 1], abs=1e-4)
    a, b, c = exact(categories={"grade": list("abc")}).fit(X, y).terms_["grade"](list("abc"))
    assert a < b == c
    partial = exact(categories={"grade": [["a", "b"], ["a", "c"]]}).fit(X, y)
    assert partial.terms_["grade"](list("abc")) == pytest.approx(free, abs=1e-4)


def test_what_training_never_saw_gets_the_mean_score(loans):
    model = exact(special_values={"debt": [-1]}).fit(*loans)
    asked = pd.DataFrame({"debt": [np.nan, -1], "grade": ["z", None]})
    assert model.predict(asked) == pytest.approx(loans[1].mean())


@pytest.mark.parametrize("settings", [{}, {"interactions": 1, "n_knots": 5, "cv": 2}])
def test_weight_zero_is_dropping_the_row(loans, settings):
    X, y = loans
    X.loc[0] = [1e9, "only here"]
    kept = np.arange(len(y)) % 3 > 0
    weighted = LatticeClassifier(**settings).fit(X, y > 1.5, sample_weight=1.0 * kept)
    dropped = LatticeClassifier(**settings).fit(X[kept], y[kept] > 1.5)
    assert (weighted.decision_function(X) == dropped.decision_function(X)).all()


@pytest.mark.parametrize("loss", ["squared", "quantile"])
def test_awkward_columns_fit_in_interactions(loans, loss):
    X, y = loans
    X = X[:200].assign(blank=np.nan, same=7.0, word="w", rare=np.arange(200) == 5)
    groups = [("blank", "debt"), ("same", "word", "grade"), ("rare", "debt"), ("word", "blank")]
    for interactions in (groups, 20):
        model = LatticeRegressor(loss=loss, default_shape="convex", interactions=interactions, cv=2)
        assert model.fit(X, y[:200]).score(X, y[:200]) > 0.99


@pytest.mark.parametrize(
    ("cell", "settings", "message"),
    [
        ("n/a", {}, "'debt' holds 'n/a' at index 3"),
        (np.inf, {}, "'debt' holds infinity in row 3"),
        (0.5, {"shapes": {"grade": "increasing"}}, "levels have no order"),
        (0.5, {"shapes": {"grade": "convex"}}, "holds levels, which cannot be 'convex'"),
        (0.5, {"categories": {"grade": ["a", "b"]}}, "lacks 'c'"),
        (0.5, {"categories": {"grade": [["a", "b"], ["b", "a"]]}}, "runs in a circle"),
        (0.5, {"special_values": {"debt": ["none"]}}, "'none' cannot be a code"),
        (0.5, {"slopes": {"debt": [1, 2]}, "shapes": {"debt": "de"}}, "rule out its shape"),
        (0.5, {"reinforcing": [("debt", "grade")]}, "'grade' cannot reinforce"),
    ],
)
def test_refusals_name_the_cause(loans, cell, settings, message):
    X, y = loans
    X["debt"] = [*X["debt"][:3], cell, *X["debt"][4:]]
    with pytest.raises(ValueError, match=message):
        exact(**settings).fit(X, y)
