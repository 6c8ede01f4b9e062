"""Large tables start from a sample, update their sums and share them between threads."""

import numpy as np
import pytest
from lattice_oracle import model_objective, random_problem

from shapelab import LatticeClassifier, LatticeRegressor
from shapelab.lattice.solvers import newton, passes


@pytest.fixture(scope="module")
def table():
    return random_problem(1, n_rows=2 * passes.CHUNK + 17)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_the_shortcuts_do_not_change_the_optimum(table, loss, monkeypatch):
    X, y, shapes = table
    model = LatticeClassifier(loss=loss, shapes=shapes, alpha=1e-3, tol=1e-8)
    quick = model.fit(X, y).objective_
    assert quick == pytest.approx(model_objective(model, X, y), rel=1e-10)
    monkeypatch.setattr(passes, "_MANY_ROWS", np.inf)
    monkeypatch.setattr(newton, "_ROWS_WORTH_SAMPLING", np.inf)
    assert quick == pytest.approx(model.fit(X, y).objective_, rel=1e-8)


@pytest.mark.parametrize(
    ("model", "n_rows"),
    [
        (LatticeClassifier(loss="hinge", alpha=1e-3, interactions=[(0, 2)]), None),
        (LatticeClassifier(multi_class="ordinal", alpha=1e-3), 40_000),
        (LatticeRegressor(loss="huber", cv=3), 500),
    ],
)
def test_threads_do_not_change_the_result(table, model, n_rows):
    X, y = (each[:n_rows] for each in table[:2])
    y = y + (X[:, 4] > 1000.5) * (model.loss != "hinge")
    one, three = (model.set_params(n_jobs=n).fit(X, y).contributions(X) for n in (1, 3))
    assert one.equals(three)


def test_a_class_too_rare_for_the_sample(table):
    X = table[0]
    assert LatticeClassifier(alpha=1e-3).fit(X, np.arange(len(X)) == 3).status_ == "optimal"
