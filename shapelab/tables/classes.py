"""Decide whether a target is a number or a class, and code its classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapelab.core.cells import MAX_CLASSES
from shapelab.core.compiled import Ints, Mask
from shapelab.core.errors import InputError, listing, suggestion
from shapelab.tables.kinds import folded, holds_text, spellings
from shapelab.tables.spec import TaskFile
from shapelab.tables.table import TRUTH, Table


@dataclass(frozen=True)
class Classes:
    """`labels[code]` is what a model predicts. Of two classes, the second is the positive one.

    `positive` says which that is in words, and is None for more than two classes. `n_values` counts
    the target's distinct values before they were grouped.
    """

    labels: np.ndarray
    positive: str | None
    n_values: int


def gives_classes(tables: Sequence[Table], task: TaskFile, classify: bool | None) -> bool:
    """The config decides first, then the model, and then the values: text or two numbers."""
    if task.classifies is not None:
        if classify is not None and classify != task.classifies:
            said, fitted = ("numbers", "classes") if classify else ("classes", "numbers")
            raise InputError(
                f"data: 'positive', 'threshold' or 'target_kind' reads {task.target!r} as {said}, "
                f"but the model section fits {fitted}; change one of them"
            )
        return task.classifies
    if classify is False:
        return False
    if holds_text(tables, task.target):
        return True
    way_out = "correct it, or set data.target_kind: classes"
    values = np.concatenate([table.numbers(task.target, way_out) for table in tables])
    return classify or len(np.unique(values[~np.isnan(values)])) == 2


def missing_classes(table: Table, task: TaskFile) -> Mask:
    among_numbers = task.threshold is not None or not table.words(task.target).any()
    # In a column of '-' alone, or of 'none' and 'missing', those are the labels.
    blank = table.missing(task.target, among_numbers=among_numbers)
    return table.missing(task.target) if blank.all() else blank


def read_classes(
    tables: Sequence[Table], task: TaskFile, order: Sequence[object] | None
) -> tuple[Ints, Classes]:
    """The code of every row, table after table. Labels that are grouped in two become 0 and 1."""
    target, path = task.target, tables[0].path
    if task.threshold is not None:
        values = _finite(tables, target, "correct it, or use data.positive in place of threshold")
        positive = values >= task.threshold
        classes = Classes(np.array([0, 1]), f"{target} >= {task.threshold:.15g}", len(set(values)))
    else:
        values = _labels(tables, target)
        unique, codes = np.unique(values, return_inverse=True)
        found = unique.tolist()
        if task.positive is None and len(found) > MAX_CLASSES:
            raise InputError(
                f"{path}: column {target!r} has {len(found)} values, and the limit for classes is "
                f"{MAX_CLASSES}; set data.threshold or data.positive, or fit it as a number"
            )
        if task.positive is None and order is not None:
            ordered = _in_order(order, found, target)
            found, codes = ordered, np.array([ordered.index(label) for label in found])[codes]
        if task.positive is None and len(found) > 2:
            return codes, Classes(np.array(found), None, len(found))
        named = [_find_label(text, found, target, "data.positive") for text in task.positive or []]
        chosen = named or found[-1:]
        positive = np.isin(values, chosen)
        others = [label for label in found if label not in chosen]
        labels = np.array(others + chosen[:1]) if len(found) == 2 else np.array([0, 1])
        classes = Classes(labels, f"{target} = {' or '.join(map(str, chosen))}", len(found))
    if positive.all() or not positive.any():
        raise InputError(
            f"{path}: {'every' if positive.all() else 'no'} row has {classes.positive}, "
            "which leaves one class only; check data.target, data.positive and data.threshold"
        )
    return positive.astype(np.int64), classes


def _finite(tables: Sequence[Table], target: str, way_out: str) -> np.ndarray:
    columns = [table.numbers(target, way_out) for table in tables]
    for table, values in zip(tables, columns, strict=True):
        table.refuse(target, ~np.isfinite(values), "correct or delete the row")
    return np.concatenate(columns)


def _labels(tables: Sequence[Table], target: str) -> np.ndarray:
    text = np.concatenate([table.cells[target].to_numpy(object) for table in tables]).astype(str)
    if np.isin(lowered := np.char.lower(text), list(TRUTH)).all():
        return lowered == "true"
    if any(
        (table.words(target) | table.missing(target, among_numbers=True)).any() for table in tables
    ):
        spelt = spellings(tables, target)
        return np.array([spelt[label] for label in text.tolist()])
    values = _finite(tables, target, "correct it")
    whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _in_order(order: Sequence[object], found: list[Any], target: str) -> list[Any]:
    ordered = [_find_label(str(text), found, target, "model.class_order") for text in order]
    if sorted(ordered) != found:
        raise InputError(
            f"model.class_order: list each label of column {target!r} once, from lowest to "
            f"highest: {listing(found)}"
        )
    return ordered


def _find_label(text: str, found: list[Any], target: str, key: str) -> Any:
    """The label that a config's text stands for."""
    wanted: Any = text
    if not isinstance(found[0], str):
        try:
            wanted = float(TRUTH.get(text.lower(), text))
        except ValueError:
            wanted = None
    elif text not in found:
        wanted = next((label for label in found if folded(label) == folded(text)), None)
    if wanted not in found:
        raise InputError(
            f"{key}: column {target!r} has no label {text!r}; {suggestion(text, found)}"
        )
    return found[found.index(wanted)]
