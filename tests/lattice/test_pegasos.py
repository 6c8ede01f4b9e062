import numpy as np
import pytest
from lattice_oracle import lattice_weights, model_objective, optimal_objective
from scipy.optimize import isotonic_regression
from sklearn.exceptions import ConvergenceWarning

from shapelab import LatticeClassifier

stops_short = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def fit(example):
    def fit_pegasos(name, **parameters):
        section, data = example(name)
        model = section.build().set_params(solver="pegasos", **parameters).fit(data.X, data.y)
        optimum = optimal_objective(model, data.X, data.y)
        return model, model_objective(model, data.X, data.y) / optimum - 1

    return fit_pegasos


@stops_short
@pytest.mark.parametrize("projection", ["exact", "stepwise"])
def test_iterates_are_those_of_algorithm_1(projection):
    rng = np.random.default_rng(0)
    x, alpha, knots = rng.uniform(size=61), 0.05, np.linspace(0, 1, 6)
    y = np.where(x + np.sin(9 * x) / 3 + rng.normal(size=61) / 5 > 0.6, 1, -1)
    rows, beta = lattice_weights(x, knots, "increasing"), np.zeros(6)
    for t in range(1, 26):
        corners = y - rows @ beta
        losses = np.array([np.maximum(y * (corners - b), 0).sum() for b in corners])
        slack = y * (corners - corners[losses < losses.min() + 1e-9].min())
        duals, tied = 1.0 * (slack > 1e-9), abs(slack) <= 1e-9
        # The rows on the margin balance the classes.
        passed = (y @ duals + (y[tied] > 0).sum()) / tied.sum()
        duals[tied] = np.where(y[tied] > 0, 1 - passed, passed)
        beta = (1 - 1 / t) * beta + (duals * y) @ rows / (alpha * t * len(y))
        if projection == "exact":
            beta = isotonic_regression(beta).x
        else:
            beta = beta[0] + np.cumsum([0, *np.maximum(np.diff(beta), 0)])
    model = LatticeClassifier(
        loss="hinge",
        solver="pegasos",
        projection=projection,
        default_shape="increasing",
        knots={0: knots},
        alpha=alpha,
        max_iter=25,
        tol=0,
    ).fit(x[:, None], y)
    np.testing.assert_allclose(np.diff(model.terms_[0].values), np.diff(beta), atol=1e-9)


@pytest.mark.parametrize("name", ["wbc", "abalone", "auto_mpg"])
def test_full_batch_stops_at_the_optimum(fit, name):
    model, excess = fit(name)
    assert model.status_ == "optimal"
    assert model.n_iter_ < 20_000
    assert -1e-8 < excess <= 1.01e-5


def test_mini_batches_approach_the_optimum_and_follow_the_seed(fit):
    first, excess = fit("auto_mpg", batch_size=32, tol=2e-3)
    assert first.status_ == "optimal"
    assert 0 < excess <= 2.01e-3
    assert fit("auto_mpg", batch_size=32, tol=2e-3)[0].objective_ == first.objective_
    assert (
        fit("auto_mpg", batch_size=32, tol=2e-3, random_state=1)[0].objective_ != first.objective_
    )


def test_the_papers_projections_stop_short_and_say_so(fit):
    with pytest.warns(ConvergenceWarning, match="pegasos"):
        model, excess = fit("auto_mpg", projection="stepwise", max_iter=1000)
    assert model.status_ == "max_iter"
    assert 0.01 < excess / (1 + excess) <= model.gap_
