"""From one lattice estimator for all columns to one for a task and its selected columns."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from shapelab.core.columns import Feature
from shapelab.explain.stored import column_name
from shapelab.lattice.classifier import LatticeClassifier
from shapelab.lattice.declared import declare
from shapelab.lattice.regressor import LatticeRegressor
from shapelab.lattice.settings import BY_COLUMN, LatticeSettings

Lattice = LatticeClassifier | LatticeRegressor


def narrowed(
    template: Lattice,
    shapes: Mapping[Feature, str],
    features: Sequence[Feature],
    selected: Sequence[Feature],
    categorical: Sequence[Feature],
    classifies: bool,
) -> Lattice:
    """An unfitted model without what the template says of other `features` than those `selected`.

    `shapes` take the place of the template's. For the other kind of target than the template's, the
    parameters that both estimators share carry over, except the loss.
    """
    given = template.get_params()
    if is_classifier(template) != classifies:
        given = {name: given[name] for name in LatticeSettings.model_fields if name != "loss"}
    settings = template._settings()
    own = declare(type(settings).parse({"shapes": shapes}, "task_shapes"), features).features
    entries = {
        column_name(name): entry._replace(
            shape=own[name].shape or entry.shape,
            order=entry.order or ("unordered" if name in categorical else None),
        )
        for name, entry in declare(settings, features).features.items()
        if name in selected
    }
    for at, parameter in enumerate(BY_COLUMN):
        given[parameter] = {n: e[at] for n, e in entries.items() if e[at] is not None} or None

    def among_selected(groups: Any) -> list[tuple[str, ...]]:
        named = ([features[k] if isinstance(k, int) else k for k in group] for group in groups)
        return [tuple(map(column_name, group)) for group in named if set(group) <= set(selected)]

    for parameter in ("reinforcing", "offsetting"):
        given[parameter] = among_selected(getattr(settings, parameter) or []) or None
    if isinstance(settings.interactions, int):
        given["interactions"] = min(settings.interactions, math.comb(len(selected), 2))
    else:
        given["interactions"] = among_selected(settings.interactions)
    if not selected:
        given["default_shape"] = "free"
    return (LatticeClassifier if classifies else LatticeRegressor)(**given)


def training_columns(X: pd.DataFrame, selected: Sequence[Feature]) -> pd.DataFrame:
    """The selected columns, in their order in X.

    A task without any gets one column, made constant, so that its model is a lattice model like
    the others and predicts a constant.
    """
    if selected:
        return without_infinity(X.loc[:, X.columns.isin(list(map(column_name, selected)))])
    column = without_infinity(X.iloc[:, :1])
    known = column.iloc[:, 0].notna().to_numpy().argmax()
    return column.iloc[np.full(len(X), known)].set_axis(X.index)


def without_infinity(X: pd.DataFrame) -> pd.DataFrame:
    """The selector reads infinity as blank, so the lattice models do too."""
    numbers = [name for name in X if not isinstance(X[name].dtype, pd.CategoricalDtype)]
    return X.assign(**{name: X[name].mask(X[name].isin([np.inf, -np.inf])) for name in numbers})
