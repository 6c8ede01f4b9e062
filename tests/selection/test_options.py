"""What BoUTS adds to the paper: the automatic penalty, limits, consensus and the look-ahead."""

import numpy as np
import pandas as pd
import pytest

from shapelab import BoUTS, selection_stability
from shapelab.tables.simulations import simulate
from shapelab.tables.spec import ConditionalSimulation

QUICK = {"n_universal_rounds": 12, "n_specific_rounds": 12, "learning_rate": 0.3}


def tables(seed=0, noise=0.2):
    """x0 to x2 matter in every task, each less than the last. Task a adds x3 and x4, and b x3."""
    rng = np.random.default_rng(seed)
    tasks = np.repeat(list("abc"), [400, 300, 200])
    X = pd.DataFrame(rng.normal(size=(len(tasks), 12))).add_prefix("x")
    y = 2 * X["x0"] + 1.4 * X["x1"] + X["x2"] + (tasks != "c") * X["x3"]
    y += (tasks == "a") * 0.8 * X["x4"] + noise * rng.normal(size=len(X))
    return X, y.to_numpy(), tasks


def sets(model):
    own = {task: set(features) for task, features in model.specific_features_.items()}
    return set(model.universal_features_), own


def fit(**options):
    return BoUTS(**QUICK | options).fit(*tables())


@pytest.mark.parametrize("degrees", [2, 30], ids=["heavy tails", "light tails"])
def test_auto_selects_nothing_from_noise_where_a_low_penalty_does(degrees):
    X, _, tasks = tables()
    targets = np.random.default_rng(0).standard_t(degrees, (8, len(X)))
    assert sum(BoUTS().fit(X, y, tasks).get_support().any() for y in targets) <= 1
    assert BoUTS(penalty=2, **QUICK).fit(X, targets[0], tasks).get_support().any()


def test_auto_finds_the_sets_and_says_who_shares_and_who_limits():
    model = fit()
    assert sets(model) == ({"x0", "x1", "x2"}, {"a": {"x3", "x4"}, "b": {"x3"}, "c": set()})
    assert model.partly_shared_features_ == {"x3": ["a", "b"]}
    assert model.limiting_task_ == "c"
    assert model.task_report_["blocks"].tolist() == [0, 0, 1]
    assert model.task_report_["weakest_share"].sum() == pytest.approx(1)


def test_auto_drops_a_stand_in_that_entered_before_the_true_feature():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    X = np.column_stack([X, X[:, 0] + 0.2 * rng.normal(size=600)])
    y = X[:, 0] + X[:, 1]
    assert BoUTS(penalty=1, n_specific_rounds=0).fit(X, y).universal_features_[0] == 4
    assert set(BoUTS(n_specific_rounds=0).fit(X, y).universal_features_) == {0, 1}


def test_auto_takes_copies_of_a_row_for_no_further_evidence():
    X, _, tasks = tables()
    y, rows = np.random.default_rng(0).normal(size=len(X)), np.tile(np.arange(len(X)), 3)
    assert not BoUTS().fit(X.iloc[rows], y[rows], tasks[rows]).get_support().any()


@pytest.mark.parametrize("consensus", [0, 2])
def test_budgets_keep_the_strongest(consensus):
    model = fit(max_universal_features=1, max_specific_features=1, consensus=consensus)
    assert sets(model) == ({"x0"}, {task: {"x1"} for task in "abc"})


def test_a_budget_of_none_or_for_a_lone_task():
    assert not fit(max_universal_features=0, max_specific_features=0).get_support().any()
    X, y, _ = tables()
    assert set(BoUTS(max_universal_features=2, **QUICK).fit(X, y).universal_features_) == {
        "x0",
        "x1",
    }


def test_one_tasks_penalty_closes_the_universal_set_and_leaves_the_others_theirs():
    universal, own = sets(fit(penalty={"c": 1000}))
    assert universal == own["c"] == set()
    assert own["b"] == {"x0", "x1", "x2", "x3"}
    assert sets(fit(specific_penalty={"a": 1000}))[1] == {"a": set(), "b": {"x3"}, "c": set()}


@pytest.mark.parametrize("penalty", ["auto", 5])
def test_a_cost_gives_the_place_to_a_cheaper_substitute(penalty):
    X, y, tasks = tables()
    X["cheap"] = X["x0"] + 0.1 * X["x11"]
    model = BoUTS(penalty=penalty, feature_costs={"x0": 100}, **QUICK).fit(X, y, tasks)
    assert "cheap" in model.universal_features_
    assert "x0" not in model.get_feature_names_out()


@pytest.mark.parametrize(("cost", "selected"), [(1.99, [0]), (2.01, [])])
def test_a_cost_multiplies_the_penalty(cost, selected):
    x = np.repeat([0.0, 1.0], 50)
    model = BoUTS(penalty=50, feature_costs={0: cost}).fit(x[:, None], x)
    assert model.universal_features_ == selected


@pytest.mark.parametrize("consensus", [0, 2])
def test_forced_and_barred_features(consensus):
    forced = {"a": ["x9"], "b": ["x9"], "c": ["x9", "x8"]}
    model = fit(forced_features=forced, barred_features={"b": ["x0"]}, consensus=consensus)
    universal, own = sets(model)
    assert "x9" in universal and "x8" in own["c"]
    assert ["x0" in own[task] | universal for task in "abc"] == [True, False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forced_features": ["x1"], "barred_features": {"b": ["x1"]}}, "both name 'x1' for task"),
        ({"forced_features": [1, 2], "max_universal_features": 1}, "forced_features alone need 2"),
        ({"feature_costs": {"y0": 2}}, "feature_costs: there is no feature 'y0'"),
        ({"penalty": {"d": 2}}, "penalty: there is no task 'd'"),
        ({"penalty": "high"}, "penalty"),
        ({"consensus": 1}, "number of resamples"),
    ],
)
def test_options_that_cannot_hold_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


@pytest.mark.parametrize("options", [{}, {"consensus": 2}, {"look_ahead": True}], ids=str)
def test_the_order_of_columns_rows_and_tasks_changes_nothing(options):
    X, y, tasks = tables()
    X["twin"], X["level"] = X["x1"], pd.cut(X["x2"], 4, labels=list("sprq"))
    expected = BoUTS(**QUICK | options).fit(X, y, tasks)
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(len(y)), rng.permutation(X.shape[1])
    model = BoUTS(**QUICK | options).fit(X.iloc[rows, columns], y[rows], tasks[rows])
    pd.testing.assert_frame_equal(model.feature_report_, expected.feature_report_, check_exact=True)
    assert model.near_substitutes_ == expected.near_substitutes_


def test_near_substitutes_have_spearmans_correlation_in_every_task_that_selects_the_feature():
    X, y, tasks = tables()
    X["near"], X["far"] = -np.exp(X["x0"] + 0.3 * X["x10"]), X["x0"] + X["x11"]
    X["partly"] = X["x0"].where(tasks != "c", X["x9"])
    model = BoUTS(barred_features=["near", "partly"], **QUICK).fit(X, y, tasks)
    least = min(abs(own["x0"].corr(own["near"], "spearman")) for _, own in X.groupby(tasks))
    assert model.near_substitutes_["x0"] == {"near": pytest.approx(least, abs=1e-3)}
    assert model.near_substitutes_["x1"] == {}


def test_stability_over_clusters_forgives_a_swap_within_one():
    masks = [[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0]]
    assert selection_stability(masks).value < 0.5
    assert selection_stability(masks, clusters=["p", "p", "q", "r"]).value == 1


def test_consensus_keeps_the_sizes_and_the_true_features():
    plain, agreed = (fit(penalty=0.3, consensus=consensus) for consensus in (0, 4))
    assert len(plain.universal_features_) == len(agreed.universal_features_)
    assert agreed.universal_features_[:3] == ["x0", "x1", "x2"]
    assert sets(fit(consensus=3)) == sets(fit())


def test_the_look_ahead_finds_features_that_matter_only_in_pairs():
    data = simulate(ConditionalSimulation(kind="conditional", balanced=True), 0)
    noise = np.random.default_rng(0).normal(size=(len(data.y), 5))
    X = data.X.join(pd.DataFrame(noise).add_prefix("noise"))
    assert not BoUTS(**QUICK).fit(X, data.y, data.tasks).get_support().any()
    model = BoUTS(look_ahead=True, **QUICK).fit(X, data.y, data.tasks)
    assert sets(model) == ({"x2"}, {"first": {"x1"}, "second": {"x3"}})
    assert model.score(X, data.y, data.tasks) > 0.9
    shuffled = np.random.default_rng(0).permutation(data.y)
    assert not model.fit(X, shuffled, data.tasks).get_support().any()
