"""What each feature's constraints cost on held-out rows, and whether they flatten its term."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.utils.class_weight import compute_sample_weight

from shapelab.core.compiled import Floats
from shapelab.core.errors import listing
from shapelab.experiments.lattices.effects import Effects
from shapelab.experiments.lattices.fitting import refit_lattice
from shapelab.experiments.metrics import by_row, count_classes, predict, sign, variance
from shapelab.lattice.axes import Axis
from shapelab.lattice.shapes import AUTO, parse_shape
from shapelab.lattice.terms import Interaction
from shapelab.tables.dataset import Dataset

# A term counts as flat if it varies less than this share of what it would if it were free.
_FLAT = 0.2
# A free term that varies less than this share of the largest has nothing to say.
_NEGLIGIBLE = 0.1
_LOSSES = {"squared": "mse", "quantile": "pinball_loss", "logistic": "log_loss"}
_COLUMNS = "task feature constraint metric rows constrained free cost low high flattened"


class Trial(NamedTuple):
    """One split's held-out values by metric and row, and the spreads of the terms.

    The key of `rows` is the feature that was set free, or None for the model itself. `spreads` has
    each such feature's spread with its constraints and without, and the model's largest.
    """

    rows: dict[str | None, dict[str, Floats]]
    spreads: dict[str, tuple[float, float, float]]


def describe_axis(axis: Axis) -> str:
    if axis.categorical:
        return f"{axis.shape} levels" if axis.order and axis.shape != "free" else "free levels"
    least, greatest = axis.slopes
    bounds = [f"slope >= {least:g}"] if least is not None else []
    bounds += [f"slope <= {greatest:g}"] if greatest is not None else []
    return ", ".join([_rounded(axis.shape), *bounds] if axis.shape != "free" else bounds) or "free"


def _rounded(shape: str) -> str:
    """A turning point that the fit chose is a knot, with all its digits."""
    return re.sub(r"\d*\.\d{7,}", lambda long: f"{float(long[0]):.5g}", shape)


def declared_shape(model: Any, axis: Axis) -> str | None:
    """What the user wrote, if that left the shape or its turning point to the fit."""
    shape = parse_shape((model.shapes or {}).get(axis.feature, model.default_shape))
    return shape.name if shape.open and (axis.order or not axis.categorical) else None


def constraints_of(model: Any, declared_only: bool = False) -> dict[str, str]:
    """Each constrained feature, with its constraints in words."""
    found: dict[str, dict[str, None]] = {}
    for part in (part for score in model._fitted for part in score.parts):
        if isinstance(part, Interaction):
            for *pair, direction in part.joint:
                verb = "reinforces" if direction > 0 else "offsets"
                for own, other in (pair, pair[::-1]):
                    words = f"{verb} {part.axes[other].feature}"
                    found.setdefault(str(part.axes[own].feature), {})[words] = None
        elif declared_only and declared_shape(model, part.axis) == AUTO:
            continue
        elif (words := describe_axis(part.axis)) not in ("free", "free levels"):
            found.setdefault(str(part.feature), {})[words] = None
    return {feature: "; ".join(words) for feature, words in found.items()}


def try_freeing(model: Any, features: Iterable[str], train: Dataset, test: Dataset) -> Trial:
    """Refit a model of `train` with each feature free in turn, at the same penalties."""
    trial = Trial({None: _row_values(model, test)}, {})
    fitted = [Effects(score, train) for score in model._fitted]
    largest = max(own.spread(feature) for own in fitted for feature in own.terms)
    for feature in features:
        free = refit_lattice(model, train, free=feature)
        trial.rows[feature] = _row_values(free, test)
        freed = [Effects(score, train) for score in free._fitted]
        before, after = (
            max(own.shaped_spread(feature) for own in both) for both in (fitted, freed)
        )
        trial.spreads[feature] = before, after, largest
    return trial


def _row_values(model: Any, test: Dataset) -> dict[str, Floats]:
    """The model's own kind of loss comes first."""
    found = predict(model, test.X, count_classes(test))
    if test.classes is None:
        metrics = [_LOSSES.get(model.loss, "mae"), "mse"]
    elif found.probabilities is not None:
        metrics = ["log_loss", "accuracy"]
    else:
        metrics = ["hinge_loss", "accuracy"] if count_classes(test) == 2 else ["accuracy"]
    return {m: by_row(m, found, test.y, getattr(model, "quantile", 0.5)) for m in metrics}


def cost_table(
    model: Any, constraints: dict[str, str], trials: Sequence[Trial], held: Dataset
) -> pd.DataFrame:
    """`held` has the trials' rows in order, and `model` is one with the trials' parameters."""
    weights = np.ones(len(held.y)) if held.weights is None else held.weights
    # The loss is judged as it was fitted, or class weights would show up as a cost.
    by_class = getattr(model, "class_weight", None)
    if isinstance(by_class, dict):
        by_class = {code: by_class.get(code, 1.0) for code in np.unique(held.y).tolist()}
    loss_weights = weights * compute_sample_weight(by_class, held.y) if by_class else weights
    declared, rows = constraints_of(model, declared_only=True), []
    for feature, words in constraints.items():
        before, after, largest = np.sum([t.spreads.get(feature, (0, 0, 0)) for t in trials], axis=0)
        shrunk = before < _FLAT * after and after > _NEGLIGIBLE * largest
        flat = feature in declared and words != "linear" and shrunk
        for at, metric in enumerate(trials[0].rows[None]):
            own, free = (
                np.concatenate([t.rows.get(key, t.rows[None])[metric] for t in trials])
                for key in (None, feature)
            )
            if metric == "mse":
                total = variance(held.y, weights) or np.nan
                metric, own, free = "r2", 1 - own / total, 1 - free / total
            used = weights if at else loss_weights
            cost, error, half = _paired(sign(metric) * (free - own), used, held.groups)
            # Noise flattens a monotone term too, but then freeing it gains nothing.
            flat = flat and (at > 0 or cost > error)
            means = (np.average(values, weights=used) for values in (own, free))
            names = held.task_names[0], feature, words, metric
            rows.append((*names, len(own), *means, cost, cost - half, cost + half, bool(flat)))
    return pd.DataFrame(rows, columns=_COLUMNS.split())


def _paired(differences: Floats, weights: Floats, groups: np.ndarray) -> tuple[float, float, float]:
    """The mean, its standard error with rows clustered by group, and half its 95% interval."""
    mean = float(np.average(differences, weights=weights))
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], weights * (differences - mean))
    if (size := len(sums)) < 2:
        return mean, np.nan, np.nan
    error = np.sqrt(size / (size - 1) * np.sum(sums**2)) / weights.sum()
    return mean, error, stdtrit(size - 1, 0.975) * error


def flattening_warnings(costs: pd.DataFrame) -> list[tuple[str, str]]:
    """A job's name and a message for each task that has flattened terms."""
    return [
        (
            f"model of {task}",
            f"the declared shape has flattened the term of {listing(rows['feature'].unique())}, "
            "because the data says the opposite; check the shape and the target's direction",
        )
        for task, rows in costs[costs["flattened"].astype(bool)].groupby("task", sort=False)
    ]
