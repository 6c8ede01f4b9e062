"""From a target column to two classes, one of which is the positive one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shapelab.core.compiled import Mask
from shapelab.core.errors import InputError, listing, suggestion
from shapelab.tables.spec import DataSpec
from shapelab.tables.table import Table

_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Classes:
    """`labels` is what a model predicts, the negative class first. `positive` is in words.

    `n_values` counts the target's distinct values before they were grouped.
    """

    labels: np.ndarray
    positive: str
    n_values: int


def read_classes(table: Table, target: str, spec: DataSpec) -> tuple[Mask, Classes]:
    """Which rows are positive. Two labels stay as they are, and grouped ones become 0 and 1."""
    if spec.threshold is not None:
        values = table.numbers(target, "correct it, or use data.positive in place of threshold")
        table.refuse(target, ~np.isfinite(values), "correct or delete the row")
        positive = values >= spec.threshold
        classes = Classes(np.array([0, 1]), f"{target} >= {spec.threshold:.15g}", len(set(values)))
    else:
        values = _labels(table, target)
        found = np.unique(values).tolist()
        _refuse_near_twins(table, target, values, found)
        if spec.positive is None and len(found) > 2:
            raise InputError(
                f"{table.path}: column {target!r} has {len(found)} values ({listing(found)}), and "
                "this model needs two classes; set data.positive to the positive labels, or "
                "data.threshold for a number"
            )
        chosen = [_find_label(text, found, target) for text in spec.positive or []] or found[-1:]
        positive = np.isin(values, chosen)
        others = [label for label in found if label not in chosen]
        labels = np.array(others + chosen[:1]) if len(found) == 2 else np.array([0, 1])
        classes = Classes(labels, f"{target} = {' or '.join(map(str, chosen))}", len(found))
    if positive.all() or not positive.any():
        raise InputError(
            f"{table.path}: {'every' if positive.all() else 'no'} row has {classes.positive}, "
            "which leaves one class only; check data.target, data.positive and data.threshold"
        )
    return positive, classes


def _labels(table: Table, target: str) -> np.ndarray:
    text = table.cells[target]
    if text.str.lower().isin(list(_TRUTH)).all():
        return (text.str.lower() == "true").to_numpy(bool)
    if not table.is_numeric(target):
        return text.to_numpy(object).astype(str)
    values = table.numbers(target, "correct it")
    table.refuse(target, np.isinf(values), "correct or delete the row")
    whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _refuse_near_twins(table: Table, target: str, values: np.ndarray, found: list[Any]) -> None:
    spellings: dict[str, Any] = {}
    for label in found:
        twin = spellings.setdefault(str(label).casefold(), label)
        if twin != label:
            rarer, usual = sorted([twin, label], key=lambda each: np.sum(values == each))
            table.refuse(
                target, values == rarer, f"it differs from {usual!r} only in case: use one spelling"
            )


def _find_label(text: str, found: list[Any], target: str) -> Any:
    """The label that a config's text stands for."""
    wanted: Any = text
    if not isinstance(found[0], str):
        try:
            wanted = float(_TRUTH.get(text.lower(), text))
        except ValueError:
            wanted = None
    if wanted not in found:
        raise InputError(
            f"data.positive: column {target!r} has no label {text!r}; {suggestion(text, found)}"
        )
    return found[found.index(wanted)]
