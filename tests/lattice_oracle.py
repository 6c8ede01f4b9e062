"""The lattice problem written out from the paper's equations, and solved by Clarabel.

Nothing here uses shapelab's encoding, cone or solvers.
"""

import clarabel
import numpy as np
from scipy import sparse

SHAPE_NAMES = [
    "free",
    "linear",
    "increasing",
    "decreasing",
    "convex",
    "concave",
    "convex increasing",
    "convex decreasing",
    "concave increasing",
    "concave decreasing",
]


def signs(shape):
    """The direction and the curvature."""
    return (
        ("increasing" in shape) - ("decreasing" in shape),
        ("convex" in shape) - ("concave" in shape),
    )


def lattice_weights(x, knots, shape):
    """Equation 10, with the end segments continued for curved shapes."""
    bucket = np.clip(np.searchsorted(knots, x, side="right") - 1, 0, len(knots) - 2)
    upper = (x - knots[bucket]) / np.diff(knots)[bucket]
    if not signs(shape)[1]:
        upper = np.clip(upper, 0, 1)
    weights = np.zeros((len(x), len(knots)))
    weights[np.arange(len(x)), bucket] = 1 - upper
    weights[np.arange(len(x)), bucket + 1] = upper
    return weights


def constraint_rows(knots, shape):
    """A matrix whose product with the knot values must not be negative."""
    direction, curvature = signs(shape)
    steps = np.diff(np.eye(len(knots)), axis=0)
    bends = np.diff(steps / np.diff(knots)[:, None], axis=0)
    rows = np.vstack([direction * steps, curvature * bends])
    rows = rows[rows.any(axis=1)]
    return rows / np.abs(rows).max(axis=1, keepdims=True)


def matrices(model, X):
    """The design, the constraints, and the least-norm coefficients that give the model's terms."""
    designs, constraints, coefficients = [], [], []
    for x, term in zip(np.asarray(X, dtype=float).T, model.terms_.values(), strict=True):
        if len(term.knots) == 1:
            continue
        if term.shape == "linear":
            designs.append(((x - x.mean()) / x.std())[:, None])
            constraints.append(np.zeros((0, 1)))
            coefficients.append([term.right_slope * x.std()])
        else:
            designs.append(lattice_weights(x, term.knots, term.shape))
            constraints.append(constraint_rows(term.knots, term.shape))
            coefficients.append(term.values - term.values.mean())
    return np.hstack(designs), sparse.block_diag(constraints), np.concatenate(coefficients)


def mean_loss(loss, margins):
    return np.mean(np.maximum(1 - margins, 0) if loss == "hinge" else np.logaddexp(0, -margins))


def model_objective(model, X, y):
    """The objective, from the model's public terms and predictions alone."""
    beta = matrices(model, X)[2]
    margins = np.where(y == model.classes_[1], 1, -1) * model.decision_function(X)
    return model.alpha / 2 * beta @ beta + mean_loss(model.loss, margins)


def solve_conic(quadratic, linear, rows, right, cones):
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.tol_gap_abs, settings.tol_gap_rel, settings.tol_feas = 1e-12, 1e-9, 1e-10
    quadratic, rows = sparse.csc_matrix(sparse.triu(quadratic)), sparse.csc_matrix(rows)
    result = clarabel.DefaultSolver(quadratic, linear, rows, right, cones, settings).solve()
    assert str(result.status) in ("Solved", "AlmostSolved")
    return np.array(result.x)


def optimal_objective(model, X, y):
    """Clarabel's optimum for the model's knots, shapes, loss and alpha."""
    design, constraints, _ = matrices(model, X)
    n, p = design.shape
    signed = np.where(y == model.classes_[1], 1, -1)[:, None] * np.column_stack(
        [design, np.ones(n)]
    )
    margin, eye = sparse.csr_matrix(signed), sparse.eye(n)
    shape_rows = sparse.hstack([constraints, sparse.csr_matrix((constraints.shape[0], 1))])
    m = shape_rows.shape[0]
    if model.loss == "hinge":
        # The variables are beta, the intercept and each row's loss.
        rows = sparse.bmat([[-shape_rows, None], [-margin, -eye], [None, -eye]])
        right = np.concatenate([np.zeros(m), -np.ones(n), np.zeros(n)])
        cones = [clarabel.NonnegativeConeT(m + 2 * n)]
    else:
        # Two more per row: a >= exp(-loss) and b >= exp(-margin - loss), with a + b <= 1.
        zero = sparse.csr_matrix((n, n))
        rows = sparse.bmat(
            [
                [-shape_rows, None, None, None],
                [None, None, eye, eye],
                [None, eye, None, None],
                [margin, eye, None, None],
                [None, zero, None, None],
                [None, zero, None, None],
                [None, None, -eye, None],
                [None, None, None, -eye],
            ],
            format="csr",
        )
        right = np.concatenate([np.zeros(m), np.repeat([1, 0, 0, 1, 1, 0, 0], n)])
        triples = m + n + np.arange(6 * n).reshape(3, 2 * n).T.ravel()
        order = np.concatenate([np.arange(m + n), triples])
        rows, right = rows[order], right[order]
        cones = [clarabel.NonnegativeConeT(m + n)] + [clarabel.ExponentialConeT()] * (2 * n)
    quadratic, linear = np.zeros((2, rows.shape[1]))
    quadratic[:p], linear[p + 1 : p + 1 + n] = model.alpha * n, 1
    solved = solve_conic(sparse.diags(quadratic), linear, rows, right, cones)[: p + 1]
    return model.alpha / 2 * solved[:p] @ solved[:p] + mean_loss(model.loss, signed @ solved)


def shape_violation(model, X, column, shape):
    """How far a sweep of one column breaks a shape, relative to the size of the scores there."""
    X = np.asarray(X, dtype=float)
    knots = list(model.terms_.values())[column].knots
    reach = max(np.ptp(knots), 1e-3) * np.array([1e-3, 1, 1e3, 1e6])
    grid = np.unique([*knots, *(knots[1:] + knots[:-1]) / 2, *knots[0] - reach, *knots[-1] + reach])
    swept = np.repeat(X[:1], len(grid), axis=0)
    swept[:, column] = grid
    scores = model.decision_function(swept)
    coefficients = max(np.abs(term.values).max() for term in model.terms_.values())
    size = np.maximum(np.abs(scores), max(coefficients, abs(model.intercept_), 1e-300))
    direction, curvature = signs(shape)
    against = -direction * np.diff(scores) / np.maximum(size[1:], size[:-1])
    # Every triple, since a run of close points can hide a bend from neighbouring triples.
    index = np.arange(len(grid))
    a, b, c = np.nonzero((index[:, None, None] < index[:, None]) & (index[:, None] < index))
    left, right = (
        (grid[c] - grid[b]) / (grid[c] - grid[a]),
        (grid[b] - grid[a]) / (grid[c] - grid[a]),
    )
    above_chord = (scores[b] - left * scores[a] - right * scores[c]) / (
        size[b] + left * size[a] + right * size[c]
    )
    bent = np.abs(above_chord) if shape == "linear" else curvature * above_chord
    return max(against.max(), bent.max())


def random_problem(seed, n_rows=120, noise=1.0):
    """Smooth, skewed, discrete and mostly-zero columns, with shapes unrelated to the labels."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [
            rng.normal(size=n_rows),
            rng.lognormal(sigma=2, size=n_rows),
            rng.integers(4, size=n_rows),
            rng.exponential(size=n_rows) * (rng.random(n_rows) < 0.4),
            rng.uniform(1000, 1001, size=n_rows),
        ]
    )
    score = (
        np.sin(2 * X[:, 0]) + np.log(X[:, 1]) / 2 - X[:, 2] / 2 + noise * rng.normal(size=n_rows)
    )
    y = (score > np.quantile(score, rng.uniform(0.25, 0.75))).astype(int)
    return X, y, dict(enumerate(rng.choice(SHAPE_NAMES, size=X.shape[1]).tolist()))
