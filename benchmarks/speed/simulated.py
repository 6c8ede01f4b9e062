"""The simulated table on which the hinge is timed, and the peers' forms of the same problem."""

from typing import Any

import numpy as np
from scipy import sparse

from shapelab import LatticeClassifier

N_KNOTS, ALPHA = 16, 1e-3

# Each shape, its direction, and a curve that has it. Columns take them in turn.
_TERMS = [
    ("increasing", 1, lambda x: np.tanh(2 * x)),
    ("decreasing", -1, lambda x: -np.sign(x) * np.sqrt(np.abs(x))),
    ("convex", 0, lambda x: np.abs(x) - 0.8),
    ("concave increasing", 1, lambda x: 0.53 - np.logaddexp(0, -2 * x) / 2),
]


def table(n_rows: int, n_features: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Normal features, and labels from an additive score with logistic noise."""
    rng = np.random.default_rng(seed)
    X, score = rng.normal(size=(n_rows, n_features)), rng.logistic(size=n_rows)
    for at in range(n_features):
        score += _TERMS[at % len(_TERMS)][2](X[:, at])
    return X, score > 0


def directions(n_features: int) -> list[int]:
    return [_TERMS[at % len(_TERMS)][1] for at in range(n_features)]


def classifier(n_features: int, **changes: Any) -> LatticeClassifier:
    shapes = {at: _TERMS[at % len(_TERMS)][0] for at in range(n_features)}
    settings = {"loss": "hinge", "shapes": shapes, "n_knots": N_KNOTS, "alpha": ALPHA}
    return LatticeClassifier(**settings | changes)


def basis(model: LatticeClassifier, X: np.ndarray) -> sparse.csr_matrix:
    """The rows' weights on the model's knots."""
    nodes, weights = np.empty((*X.shape, 2), np.int32), np.empty((*X.shape, 2))
    for at, term in model.terms_.items():
        lower, fractions = term.axis.locate(X[:, at])
        nodes[:, at] = at * N_KNOTS + lower[:, None] + [0, 1]
        weights[:, at] = np.column_stack([1 - fractions, fractions])
    starts = np.arange(0, nodes.size + 1, nodes[0].size, dtype=np.int32)
    return sparse.csr_matrix(
        (weights.ravel(), nodes.ravel(), starts), (len(X), X.shape[1] * N_KNOTS)
    )


def conic_problem(model: LatticeClassifier, X: np.ndarray, y: np.ndarray) -> tuple[Any, ...]:
    """Clarabel's arguments, over the knot values, the intercept and the rows' losses."""
    import clarabel

    from shapelab.lattice.design.cones import shape_rows

    n_rows, n_values = len(X), X.shape[1] * N_KNOTS
    shapes = sparse.block_diag([shape_rows(term.axis, N_KNOTS) for term in model.terms_.values()])
    signs, losses = np.where(y, 1.0, -1.0)[:, None], sparse.eye(n_rows)
    margins = basis(model, X).multiply(signs)
    rows = -sparse.bmat(
        [[shapes, None, None], [margins, signs, losses], [None, None, losses]], "csc"
    )
    rows.eliminate_zeros()
    right = np.repeat([0.0, -1.0, 0.0], [shapes.shape[0], n_rows, n_rows])
    quadratic = sparse.diags(np.repeat([ALPHA, 0.0], [n_values, 1 + n_rows]), format="csc")
    linear = np.repeat([0.0, 1 / n_rows], [n_values + 1, n_rows])
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.tol_gap_abs = settings.tol_gap_rel = model.tol
    return quadratic, linear, rows, right, [clarabel.NonnegativeConeT(len(right))], settings
