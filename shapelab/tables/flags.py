"""From columns of comma-separated sets to a 0/1 column for each member."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shapelab.core.errors import InputError
from shapelab.tables.table import Table

# More than this is free text, whose columns would fill the memory.
_MOST_MEMBERS = 1000


def expand_flags(tables: dict[str, Table], column: str) -> tuple[dict[str, Table], list[str]]:
    """The tables with the flags of `column` beside it, and the flags' names.

    Every file that has the column gets every flag, so a member that it never lists is 0 there.
    """
    sets = {key: read_sets(table, column) for key, table in tables.items() if column in table.cells}
    members = sorted({member for rows in sets.values() for row in rows for member in row})
    if len(members) > _MOST_MEMBERS:
        raise InputError(
            f"data.flags: column {column!r} has {len(members)} different members, and the limit is "
            f"{_MOST_MEMBERS}; if it is free text, list it in data.drop"
        )
    names = {f"{column}={member}": member for member in members}
    expanded = dict(tables)
    for key, rows in sets.items():
        table = tables[key]
        for name in names.keys() & set(table.cells):
            raise InputError(f"data.flags: {table.path} already has a column {name!r}; rename it")
        text = {
            name: np.where([member in row for row in rows], "1", "0")
            for name, member in names.items()
        }
        flags = pd.DataFrame(text, index=table.cells.index, dtype="string[pyarrow]")
        expanded[key] = replace(table, cells=pd.concat([table.cells, flags], axis="columns"))
    return expanded, list(names)


def read_sets(table: Table, column: str) -> list[set[str]]:
    cells = table.cells[column].mask(table.missing(column), "")
    return [{member.strip() for member in cell.split(",")} - {""} for cell in cells]
