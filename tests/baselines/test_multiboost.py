import numpy as np
import pytest
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

from shapelab.baselines.multiboost import POOLED, boost_rounds
from shapelab.baselines.selectors import MultiBoost
from shapelab.baselines.trees import fit_tree
from shapelab.selection.binning import BLANK


def plain_multiboost(X, rows, targets, n_rounds, **limits):
    """Each round's owner, features and drop in error, with every tree grown anew."""
    stacked = np.vstack([scale(X[own]) for own in rows])
    residuals = np.concatenate([scale(y) for y in targets])
    tasks = np.repeat(range(len(rows)), [len(own) for own in rows])
    for _ in range(n_rounds):
        offers = []
        for owner in [POOLED, *range(len(rows))]:
            own = (tasks == owner) | (owner == POOLED)
            tree = DecisionTreeRegressor(random_state=0, **limits).fit(stacked[own], residuals[own])
            after = residuals - 0.1 * own * tree.predict(stacked)
            offers.append((residuals @ residuals - after @ after, owner, tree.tree_.feature, after))
        drop, owner, features, residuals = max(offers, key=lambda offer: offer[0])
        yield owner, sorted(features[features >= 0]), drop


@pytest.mark.parametrize(("seed", "max_depth"), [(0, 1), (1, 2), (2, 3)])
def test_every_round_matches_scikit_learns_trees(seed, max_depth):
    # Under 255 rows, binning loses nothing. Large leaves keep features from tying.
    rng = np.random.default_rng(seed)
    X, rows = rng.normal(size=(250, 6)), np.split(np.arange(250), [70, 150])
    X[rows[1]] = 50 + 10 * X[rows[1]]
    targets = [scale(X[own]) @ (np.eye(6)[0] + np.eye(6)[1 + at]) for at, own in enumerate(rows)]
    limits = {"max_depth": max_depth, "min_samples_leaf": 10}
    data = MultiBoost().prepare(X, rows, targets)
    rounds = boost_rounds(data, 25, max_depth, 0.1, 10)
    owners, features, drops = zip(*plain_multiboost(X, rows, targets, 25, **limits), strict=True)
    assert POOLED in owners and len(set(owners)) > 2
    assert tuple(each.owner for each in rounds) == owners
    assert tuple(sorted(each.features) for each in rounds) == features
    assert [each.drop for each in rounds] == pytest.approx(drops)


@pytest.mark.parametrize(
    ("sign", "n_rounds", "expected"),
    [(1, 1, ([2], [[], []])), (-1, 1, ([], [[], [2]])), (-1, 20, ([2], [[], []]))],
)
def test_a_feature_is_universal_through_a_pooled_tree_or_every_task(sign, n_rounds, expected):
    X = np.random.default_rng(0).normal(size=(300, 4))
    rows, selector = [np.arange(100), np.arange(100, 300)], MultiBoost(max_depth=1)
    data = selector.prepare(X, rows, [X[:100, 2], sign * X[100:, 2]])
    assert selector.select(data, {"n_rounds": n_rounds}) == expected


@pytest.mark.parametrize("targets", [[1, 1, -1, 1], [1, -1, -1, -1], [1, 1, 1, -1]])
def test_blanks_go_to_the_better_side(targets):
    codes = np.array([[0], [1], [2], [BLANK]], dtype=np.uint8)
    assert fit_tree(codes, np.array(targets, dtype=float), 1, 1).fitted.tolist() == targets


def test_the_path_halves_the_rounds():
    rounds = [MultiBoost().parameters(at)["n_rounds"] for at in [*range(MultiBoost.n_points), 0.5]]
    assert rounds == [256, 128, 64, 32, 16, 8, 4, 2, 1, 181]
