"""From a file to a table of text cells that knows its row numbers."""

from dataclasses import replace
from pathlib import Path

from shapelab.tables.binary import read_matrix, read_workbook
from shapelab.tables.delimited import read_delimited
from shapelab.tables.dialect import Dialect
from shapelab.tables.table import Table


def read_table(path: Path, dialect: Dialect) -> Table:
    """Read a file by its ending. Blank rows, and titles above the header, are passed over."""
    match path.suffix.lower():
        case ".xlsx":
            table = read_workbook(path, dialect.columns)
        case ".mat":
            table = read_matrix(path, dialect.columns)
        case _:
            table = read_delimited(path, dialect.columns, dialect.encoding)
    return replace(table, dialect=dialect)
