"""From a file to a table of text cells that knows its row numbers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shapelab.core.errors import InputError
from shapelab.tables.binary import read_matrix, read_parquet, read_workbook
from shapelab.tables.delimited import read_delimited
from shapelab.tables.dialect import Dialect
from shapelab.tables.table import Table

_READERS: dict[str, Callable[[Path, Dialect], Iterator[Table]]] = {
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".mat": read_matrix,
}
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".pkl", ".zst", ".tar")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|gesamt|summe", re.IGNORECASE)


def read_blocks(path: Path, dialect: Dialect) -> Iterator[Table]:
    """Read a file by its ending, a bounded number of rows at a time. There is at least one block.

    Blank rows, and titles above the header, are passed over. A note may recur in later blocks.
    """
    if (ending := path.suffix.lower()) in _OTHER_FORMATS:
        raise InputError(f"{path}: {ending} files cannot be read; save it as CSV, .xlsx or Parquet")
    block = None
    for block in _READERS.get(ending, read_delimited)(path, dialect):
        yield replace(block, dialect=dialect)
    if block is None:
        raise InputError(f"{path} has no rows of data; check that it is the right file")


def read_table(path: Path, dialect: Dialect) -> Table:
    """A whole file, to fit on."""
    blocks = list(read_blocks(path, dialect))
    cells = pd.concat([block.cells for block in blocks])
    if cells.shape[1] < 2:
        raise InputError(
            f"{path} holds no table; it needs at least two columns, divided by commas, semicolons, "
            "tabs or bars, with every quote closed. For spaces, set data.separator: whitespace"
        )
    notes = list(dict.fromkeys(note for block in blocks for note in block.notes))
    return Table(path, cells, notes + totals_notes(blocks[-1]), dialect)


def totals_notes(last: Table) -> list[str]:
    """A row of totals looks like data, so it is read as such, with a warning."""
    label = next(filter(None, last.cells.iloc[-1]), "")
    note = f"the last row starts with {label!r}; delete it if it sums up the others"
    return [f"{last.path.name}: {note}"] if _TOTAL.fullmatch(label) else []
