"""Say in a line each what was read as a category or a blank, and which rows have no target."""

from collections import defaultdict

import numpy as np

from shapelab.core.errors import counted
from shapelab.tables.parts import Part
from shapelab.tables.table import Table

_NAMED_AT_MOST = 8


def target_notes(tables: dict[str, Table], parts: list[Part]) -> list[str]:
    """A file with several targets is expected to have gaps, so it gets one line for all."""
    by_file = defaultdict(list)
    for part in parts:
        by_file[part.table.path].append(part)
    notes = []
    for table in {table.path: table for table in tables.values()}.values():
        own, n_rows = by_file[table.path], len(table.cells)
        lacking = [
            table.missing(part.target, among_numbers=True)[
                ~table.cells.index.isin(part.X.index)
            ].sum()
            for part in own
        ]
        if len(own) == 1 and lacking[0]:
            notes.append(
                f"{table.path.name}: {own[0].target!r} is missing in {counted(lacking[0])}, "
                "left out"
            )
        elif any(lacking):
            known = {part.task: n_rows - count for part, count in zip(own, lacking, strict=True)}
            notes.append(
                f"{table.path.name}: rows with each target, of {n_rows}: {named_counts(known)}"
            )
    for part in parts:
        if part.classes is not None and part.classes.positive is None and not part.held_out:
            labels = map(str, part.classes.labels)
            sizes = dict(zip(labels, np.bincount(part.y).tolist(), strict=False))
            notes.append(f"rows in each class of {part.target!r}: {named_counts(sizes)}")
    return notes


def feature_notes(parts: list[Part]) -> list[str]:
    """These cover the files' own columns. A row that serves several tasks counts once."""
    levels: dict[str, int] = {}
    blanks: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for part in parts:
        for name, column in part.X.select_dtypes("category").items():
            levels[name] = len(column.cat.categories)
        for name in part.X.columns[part.X.isna().any()].intersection(part.table.cells.columns):
            blanks[name].update(
                (str(part.table.path), n) for n in part.X.index[part.X[name].isna()]
            )
    counted = {
        "columns read as categories, with their levels": levels,
        "blank cells": {name: len(rows) for name, rows in blanks.items()},
    }
    return [f"{what}: {named_counts(counts)}" for what, counts in counted.items() if counts]


def named_counts(counts: dict[str, int]) -> str:
    named = [f"{name} {count}" for name, count in counts.items()]
    hidden = len(named) - _NAMED_AT_MOST
    return ", ".join(named[:_NAMED_AT_MOST]) + (f" and {hidden} more" if hidden > 0 else "")
