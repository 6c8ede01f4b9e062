"""Every kind of column, shape, interaction and loss at once: the optimum and the guarantee."""

import numpy as np
import pytest
from table_oracle import optimum, random_settings, random_table, worst_violation

from shapelab import LatticeClassifier, LatticeRegressor, load_model

pytestmark = pytest.mark.filterwarnings("ignore:the hinge fit predicts one class")
LOSSES = ["squared", "huber", "quantile", "epsilon_insensitive", "hinge", "ordinal hinge"]


def random_fit(seed, loss, **changes):
    rng = np.random.default_rng(seed)
    X, y = random_table(rng, 150)
    settings = random_settings(rng) | changes
    weights = rng.choice([np.ones(len(y)), rng.exponential(size=len(y))])
    if loss in LOSSES[:4]:
        model, y = LatticeRegressor(loss=loss, quantile=0.8, **settings), 3 * y + 100
    else:
        ordinal, _, loss = loss.rpartition(" ")
        model = LatticeClassifier(loss=loss, multi_class=ordinal or "ovr", **settings)
        y = np.digitize(y, [-1, 0, 1.5] if ordinal else [0])
    model.fit(X, y, sample_weight=weights)
    return model, getattr(model, "decision_function", model.predict), X, y, weights, rng


@pytest.mark.parametrize("seed", range(30))
def test_the_optimum_is_clarabels_and_keeps_the_shapes(seed):
    model, score, X, y, weights, rng = random_fit(seed, LOSSES[seed % len(LOSSES)])
    best, scores = optimum(model, X, y, weights)
    assert model.status_ == "optimal"
    assert model.objective_ == pytest.approx(best, rel=1.2e-5)
    assert model.objective_ * (1 - model.gap_) <= best * (1 + 2e-6)
    assert model.loss != "squared" or score(X) == pytest.approx(scores, abs=0.01 * y.std())
    assert worst_violation(model, score, X, rng) <= 1e-10


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(100, 112))
def test_shapes_hold_when_stopped_early_pruned_or_left_to_auto(seed, tmp_path):
    changes = [{"max_iter": 1}, {"prune": 1e-3}, {"alpha": "auto", "smoothing": "auto", "cv": 2}]
    loss = ["logistic", "ordinal logistic", "quantile", "hinge"][seed % 4]
    model, score, X, _, _, rng = random_fit(seed, loss, **changes[seed % 3])
    assert worst_violation(model, score, X, rng) <= 1e-10
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert (getattr(loaded, score.__name__)(X) == score(X)).all()


def test_the_guarantee_check_sees_a_broken_shape():
    model, score, X, _, _, rng = random_fit(3, "squared", shapes={"age": "increasing"}, slopes=None)
    assert worst_violation(model, lambda rows: -score(rows), X, rng) > 1e-4
