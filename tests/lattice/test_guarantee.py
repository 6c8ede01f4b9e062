"""Declared shapes hold on the whole real line, whatever the data and the solver do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lattice_oracle import SHAPE_NAMES, shape_violation

from shapelab import LatticeClassifier

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore:the hinge fit predicts one class"),
]
PEGASOS = {"loss": "hinge", "solver": "pegasos", "max_iter": 200}
SOLVERS = [
    {},
    {"loss": "hinge"},
    {"loss": "hinge", "max_iter": 1},
    PEGASOS,
    PEGASOS | {"max_iter": 1},
    PEGASOS | {"batch_size": 4},
    PEGASOS | {"projection": "stepwise"},
    PEGASOS | {"projection": "stepwise", "max_iter": 2},
]
COLUMNS = {
    "normal": lambda z: z,
    "spanning twenty decades": lambda z: np.exp(8 * z),
    "with a long left tail": lambda z: -np.exp(6 * z),
    "nearly constant": lambda z: 1 + 1e-12 * z,
    "in tight clusters": lambda z: np.round(z) + 1e-11 * np.sin(1e3 * z),
    "huge": lambda z: 1e200 * z,
    "tiny": lambda z: 1e-200 * z,
    "rarely 1": lambda z: 1.0 * (z > 2),
    "tied": lambda z: np.maximum(np.round(z), 0),
    "constant": np.ones_like,
}


@pytest.mark.parametrize("solver", SOLVERS, ids=str)
@pytest.mark.parametrize("shape", SHAPE_NAMES[1:])
def test_data_that_breaks_the_shape(shape, solver):
    X = np.random.default_rng(0).uniform(-3, 3, size=(300, 2))
    y = np.sin(2 * X[:, 0]) + 0.3 * X[:, 1] > 0
    assert shape_violation(LatticeClassifier(alpha=0.01, **solver).fit(X, y), X, 0, shape) > 1e-3
    model = LatticeClassifier(shapes={0: shape}, alpha=0.01, **solver).fit(X, y)
    assert shape_violation(model, X, 0, shape) <= 1e-10


@given(
    columns=st.lists(
        st.tuples(st.sampled_from(list(COLUMNS)), st.sampled_from(SHAPE_NAMES)),
        min_size=1,
        max_size=4,
    ),
    solver=st.sampled_from(SOLVERS),
    n_rows=st.sampled_from([4, 30, 400]),
    n_knots=st.sampled_from([2, 3, 11, 30]),
    log_alpha=st.floats(-6, 1),
    seed=st.integers(0, 999),
)
def test_awkward_columns(columns, solver, n_rows, n_knots, log_alpha, seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n_rows, len(columns)))
    X = np.column_stack([COLUMNS[kind](z[:, at]) for at, (kind, _) in enumerate(columns)])
    score = (z + rng.normal() * z**2).sum(axis=1)
    shapes = {at: shape for at, (_, shape) in enumerate(columns)}
    model = LatticeClassifier(shapes=shapes, n_knots=n_knots, alpha=10**log_alpha, **solver)
    model.fit(X, score > np.median(score))
    assert "max_iter" in solver or model.status_ == "optimal"
    for at, shape in shapes.items():
        assert shape_violation(model, X, at, shape) <= 1e-10


@pytest.mark.parametrize("shape", ["convex", "concave", "convex decreasing"])
def test_a_very_short_end_segment_does_not_bend_the_tail(shape):
    X = np.random.default_rng(0).uniform(size=(200, 1))
    knots = {0: [0, 1e-15, 0.3, 0.6, 1 - 1e-15, 1]}
    model = LatticeClassifier(shapes={0: shape}, knots=knots).fit(X, X[:, 0] < 0.5)
    assert shape_violation(model, X, 0, shape) <= 1e-10


def test_curved_terms_continue_past_the_knots_and_others_stay_flat():
    X = np.random.default_rng(0).uniform(size=(300, 4))
    shapes = dict(enumerate(["increasing", "free", "convex increasing", "linear"]))
    terms = LatticeClassifier(shapes=shapes, n_knots=4).fit(X, X.sum(axis=1) > 2).terms_
    for at, term in terms.items():
        end_slope = np.diff(term.values)[-1] / np.diff(term.knots)[-1]
        assert end_slope != 0
        assert np.diff(term([5.0, 6.0]))[0] == pytest.approx(end_slope if at >= 2 else 0)
