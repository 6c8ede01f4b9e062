"""From the tables' feature columns to numbers and categories."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from shapelab.core.errors import InputError
from shapelab.tables.kinds import holds_dates, holds_text, read_categories
from shapelab.tables.table import Table

_STRAY = (
    "correct it, list the word in data.missing if it means a blank, or list the column in "
    "data.categorical or data.drop"
)


def read_features(
    tables: dict[str, Table], features: list[str], categorical: Collection[str], log: list[str]
) -> dict[str, pd.DataFrame]:
    """Each table's own features. A column is of one kind in all of them."""
    columns: dict[str, dict[str, Any]] = {key: {} for key in tables}
    for name in features:
        having = {key: table for key, table in tables.items() if name in table.cells}
        own = list(having.values())
        values: list[Any]
        if name in categorical and own:
            values = read_categories(own, name)
        elif name not in log and holds_text(own, name):
            _refuse_dates(own, name)
            values = read_categories(own, name)
        else:
            values = [table.numbers(name, _STRAY) for table in own]
        for key, each in zip(having, values, strict=True):
            columns[key][name] = each
    return {key: pd.DataFrame(columns[key], index=tables[key].cells.index) for key in tables}


def _refuse_dates(tables: list[Table], column: str) -> None:
    for table in tables:
        if holds_dates(table, column):
            raise InputError(
                f"{table.path}: column {column!r} holds dates, which cannot be a feature; name it "
                "as data.time to evaluate in time order, or list it in data.drop or "
                "data.categorical"
            )
