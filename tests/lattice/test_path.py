import numpy as np
import pytest
from lattice_oracle import random_problem, shape_violation
from sklearn.base import clone

from shapelab import LatticeClassifier
from shapelab.lattice.path import fit_path


@pytest.mark.filterwarnings("ignore:the hinge fit predicts one class")
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("seed", range(3))
def test_a_warm_path_reaches_the_cold_optima_in_fewer_steps(loss, seed):
    X, y, shapes = random_problem(seed, n_rows=400)
    alphas = np.geomspace(1, 1e-4, 13)
    points = [(5, alpha) for alpha in alphas] + [(12, alpha) for alpha in alphas[::-1]]
    models = [LatticeClassifier(loss=loss, shapes=shapes, n_knots=k, alpha=a) for k, a in points]
    warm, cold = list(fit_path(models, X, y)), [clone(model).fit(X, y) for model in models]
    for ours, reference in zip(warm, cold, strict=True):
        assert ours.objective_ == pytest.approx(reference.objective_, rel=1e-5)
    assert max(shape_violation(warm[-1], X, at, shape) for at, shape in shapes.items()) <= 1e-10
    assert sum(model.n_iter_ for model in warm) < sum(model.n_iter_ for model in cold)
