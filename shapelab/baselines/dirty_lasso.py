"""Dirty LASSO: linear models whose weights are a row-sparse matrix plus a sparse one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapelab.baselines.ranking import ranked_selection
from shapelab.baselines.scaling import standardised
from shapelab.core.compiled import Floats, Ints, kernel
from shapelab.core.errors import InputError
from shapelab.core.selection import Selection
from shapelab.core.threads import one_thread

_LEAST_WEIGHT = 1e-4  # The BoUTS paper's threshold for a selected feature
_MAX_GRAM_BYTES = 2e9
_COPY_TOLERANCE = 1e-12
_PASSES_PER_CHECK = 10


@dataclass(frozen=True)
class Moments:
    """All that the loss needs of the standardised tasks, as means over each task's own rows.

    Attributes
    ----------
    gram : array of shape (n_tasks, n_features, n_features)
        The diagonal is 1, or 0 for a feature that the task cannot use.
    cross : array of shape (n_tasks, n_features)
        Each feature times the target.
    variance : float
        The squared targets, summed over the tasks.
    """

    gram: Floats
    cross: Floats
    variance: float


class DirtyFit(NamedTuple):
    """The two matrices, each of shape (n_tasks, n_features), and the relative duality gap."""

    shared: Floats
    specific: Floats
    gap: float
    n_iter: int

    def selection(self) -> Selection:
        """Common features are those of the shared matrix, with the largest total weight first."""
        common = np.abs(self.shared).max(axis=0) > _LEAST_WEIGHT
        strength = np.linalg.norm(self.shared + self.specific, axis=0)
        return ranked_selection(common, np.abs(self.specific) > _LEAST_WEIGHT, strength)


def task_moments(X: Floats, task_rows: list[Ints], targets: list[Floats]) -> Moments:
    """Standardise each task and take its moments."""
    n_tasks, n_features = len(task_rows), X.shape[1]
    if (size := 8 * n_tasks * n_features**2) > _MAX_GRAM_BYTES:
        raise InputError(
            f"dirty_lasso needs {size / 1e9:.1f} GB for {n_tasks} tasks of {n_features:,} "
            f"features, and its limit is {_MAX_GRAM_BYTES / 1e9:.0f} GB; use fewer features or "
            "take it out of the baselines"
        )
    gram, cross = np.empty((n_tasks, n_features, n_features)), np.empty((n_tasks, n_features))
    variance = 0.0
    with one_thread():
        for task, (rows, target) in enumerate(zip(task_rows, targets, strict=True)):
            columns, y = standardised(X[rows]), standardised(target)
            gram[task], cross[task] = columns.T @ columns / len(y), y @ columns / len(y)
            variance += float(np.mean(y**2))
    # Copies could share one weight in any proportion. Keeping only the first leaves the optimal
    # objective as it is, and does not charge the method for features that it has no need of.
    copies = _later_copies(gram)
    gram[:, copies], gram[:, :, copies], cross[:, copies] = 0.0, 0.0, 0.0
    return Moments(gram, cross, variance)


def _later_copies(gram: Floats) -> Ints:
    """The features that, once standardised, equal an earlier one up to sign in every task."""
    alike = np.ones(gram.shape[1:], dtype=bool)
    for own in gram:
        alike &= own.diagonal() + own.diagonal()[:, None] - 2 * np.abs(own) < _COPY_TOLERANCE
    return np.flatnonzero(np.tril(alike, -1).any(axis=1))


def fit_dirty_lasso(
    moments: Moments, penalty: float, specific_penalty: float, tol: float, max_iter: int
) -> DirtyFit:
    """Minimise by block coordinate descent, until the relative duality gap is within `tol`:

        sum over tasks of mean((y - X @ (shared + specific))^2) / 2
        + penalty * sum over features of |shared|_2 + specific_penalty * |specific|_1

    Both penalties must be positive. An iteration is one pass over the features.
    """
    shared, specific = np.zeros((2, *moments.cross.shape))
    n_iter = 0
    while True:
        # Renewed from the weights, so that the gap does not rest on accumulated updates.
        slack = moments.cross - np.einsum("tij,tj->ti", moments.gram, shared + specific)
        gap = _relative_gap(moments, shared, specific, slack, penalty, specific_penalty)
        if gap <= tol or n_iter >= max_iter:
            return DirtyFit(shared, specific, gap, n_iter)
        n_passes = min(_PASSES_PER_CHECK + n_iter // 10, max_iter - n_iter)
        _sweep(moments.gram, shared, specific, slack, penalty, specific_penalty, n_passes)
        n_iter += n_passes


def _relative_gap(
    moments: Moments,
    shared: Floats,
    specific: Floats,
    slack: Floats,
    penalty: float,
    specific_penalty: float,
) -> float:
    """The residuals, shrunk until no feature's `slack` beats either penalty, are a dual point."""
    weights = shared + specific
    target_by_residual = moments.variance - np.sum(moments.cross * weights)
    loss = (target_by_residual - np.sum(slack * weights)) / 2
    primal = loss + penalty * np.linalg.norm(shared, axis=0).sum()
    primal += specific_penalty * np.abs(specific).sum()
    excess = max(
        np.linalg.norm(slack, axis=0).max(initial=0.0) / penalty,
        np.abs(slack).max(initial=0.0) / specific_penalty,
        1.0,
    )
    dual = target_by_residual / excess - loss / excess**2
    return float((primal - dual) / primal) if primal > 0 else 0.0


@kernel
def _sweep(
    gram: Floats,
    shared: Floats,
    specific: Floats,
    slack: Floats,
    penalty: float,
    specific_penalty: float,
    n_passes: int,
) -> None:
    """Overwrite both matrices, and `slack`, which is each feature times the residuals.

    A step finds one feature's best weights in both matrices at once. Taking the matrices in turn
    would crawl, since the loss cannot tell them apart. The slack that remains is the projection
    of the unpenalised weights on the set where neither penalty is exceeded.
    """
    n_tasks, n_features = slack.shape
    wanted = np.empty(n_tasks)
    for _ in range(n_passes):
        for feature in range(n_features):
            for task in range(n_tasks):
                wanted[task] = shared[task, feature] + specific[task, feature]
                wanted[task] += slack[task, feature]
            factor = _shrinkage(wanted, penalty, specific_penalty)
            for task in range(n_tasks):
                left = min(max(factor * wanted[task], -specific_penalty), specific_penalty)
                before = shared[task, feature] + specific[task, feature]
                shared[task, feature] = left * (1 / factor - 1)
                specific[task, feature] = (factor * wanted[task] - left) / factor
                change = shared[task, feature] + specific[task, feature] - before
                if change != 0:
                    own, column = slack[task], gram[task, feature]
                    for other in range(n_features):
                        own[other] -= change * column[other]


@kernel
def _shrinkage(values: Floats, radius: float, cap: float) -> float:
    """The largest factor up to 1 for which `clip(factor * values, -cap, cap)` is within `radius`.

    The squared length is concave and piecewise linear in the squared factor, so Newton's method
    from 0 rises to the answer, capping at least one more value at each step.
    """
    factor = 0.0
    for _ in range(len(values) + 1):
        room, uncapped = radius * radius, 0.0
        for value in values:
            if factor * abs(value) >= cap:
                room -= cap * cap
            else:
                uncapped += value * value
        if room >= uncapped:
            return 1.0
        if room <= factor * factor * uncapped:
            break
        factor = np.sqrt(room / uncapped)
    return factor
