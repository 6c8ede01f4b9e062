"""The inner quadratic programs against scipy and Clarabel."""

import clarabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lattice_oracle import SHAPE_NAMES, constraint_rows, solve_conic
from scipy.optimize import isotonic_regression, lsq_linear

from shapelab.lattice.axes import Axis
from shapelab.lattice.design.blocks import Limits
from shapelab.lattice.design.layout import lay_out
from shapelab.lattice.solvers.bounded_qp import bounded_step
from shapelab.lattice.solvers.limited_qp import limited_step
from shapelab.lattice.solvers.pegasos import Cone, project
from shapelab.lattice.solvers.stepwise import project_stepwise, step_rules


def layout(shape, knots):
    knots = np.array(knots, dtype=float)
    weights = np.full(len(knots), 1 / len(knots))
    return lay_out([Axis(0, shape, knots)], [], {0: knots}, weights, 1, 0.0, 1)[0]


def nearest(shape, knots, values):
    cone = Cone.of(layout(shape, knots))
    return project(cone, values, np.zeros(len(knots) - 1)) + values.mean()


def stepwise(shape, knots, values):
    values = np.array(values, dtype=float)
    project_stepwise(step_rules(layout(shape, knots)), values)
    return values


@given(size=st.integers(1, 25), seed=st.integers(0, 999))
def test_bounded_step_from_any_start(size, seed):
    rng = np.random.default_rng(seed)
    A, b = rng.normal(size=(size + 3, size)), rng.normal(size=size + 3)
    lower, upper = rng.choice([0, -np.inf], size, p=[0.8, 0.2]), rng.choice([0.25, np.inf], size)
    start = np.clip(rng.normal(size=size), lower, upper)
    step = bounded_step(A.T @ A, A.T @ (A @ start - b), start, lower, upper)
    expected = lsq_linear(A, b, (lower, upper), "bvls", tol=1e-14).x
    np.testing.assert_allclose(start + step, expected, atol=1e-8)
    assert (start + step >= lower).all()


@given(size=st.integers(1, 12), n_rows=st.integers(1, 40), seed=st.integers(0, 999))
def test_limited_step_with_repeated_and_opposed_rows(size, n_rows, seed):
    rng = np.random.default_rng(seed)
    A, gradient = rng.normal(size=(size + 3, size)), rng.normal(size=size)
    rows = rng.integers(-1, 2, size=(n_rows, size)).astype(float)
    rows[:, 0] += ~rows.any(axis=1)
    hessian, guess = A.T @ A, rng.exponential(size=n_rows) * (rng.random(n_rows) < 0.3)
    step, _ = limited_step(hessian, gradient, np.zeros(size), Limits.of(rows), guess)
    cones = [clarabel.NonnegativeConeT(n_rows)]
    expected = solve_conic(hessian, gradient, -rows, np.zeros(n_rows), cones)
    assert (rows @ step).min() > -1e-12
    ours, theirs = (gradient @ x + x @ hessian @ x / 2 for x in (step, expected))
    assert ours == pytest.approx(theirs, abs=1e-7)


@given(size=st.integers(2, 40), seed=st.integers(0, 999))
def test_monotone_projection_is_isotonic_regression(size, seed):
    values = np.random.default_rng(seed).normal(size=size)
    found = nearest("increasing", np.arange(float(size)), values)
    np.testing.assert_allclose(found, isotonic_regression(values).x, atol=1e-10)


@pytest.mark.parametrize("shape", SHAPE_NAMES[2:])
@pytest.mark.parametrize("seed", range(3))
def test_projection_on_uneven_knots(shape, seed):
    rng = np.random.default_rng(seed)
    knots, values = np.cumsum(rng.lognormal(size=12)), rng.normal(size=12)
    rows = constraint_rows(knots, shape)
    cones = [clarabel.NonnegativeConeT(len(rows))]
    expected = solve_conic(np.eye(12), -values, -rows, np.zeros(len(rows)), cones)
    found = nearest(shape, knots, values)
    assert (rows @ found).min() > -1e-12
    assert np.sum((found - values) ** 2) == pytest.approx(
        np.sum((expected - values) ** 2), abs=1e-7
    )


def test_algorithm_2_clips_steps():
    assert stepwise("increasing", [0, 1, 2, 3], [1, 3, 2, 4]).tolist() == [1, 3, 3, 5]
    assert stepwise("decreasing", [0, 1, 2, 3], [1, 3, 2, 4]).tolist() == [1, 1, 0, 0]


def test_algorithm_3_evens_out_slopes():
    assert stepwise("convex", [0, 1, 4], [0, 3, 4]).tolist() == [0, 1, 4]
    assert stepwise("concave", [0, 1, 4], [0, 3, 4]).tolist() == [0, 3, 4]
    np.testing.assert_allclose(stepwise("convex", range(5), [0, 4, 7, 8, 8]), [0, 2, 4, 6, 8])
