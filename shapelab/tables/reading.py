"""From a file to a table of text cells that knows its row numbers."""

from pathlib import Path

from shapelab.tables.binary import read_matrix, read_workbook
from shapelab.tables.delimited import read_delimited
from shapelab.tables.table import Table


def read_table(path: Path, columns: list[str] | None = None, encoding: str | None = None) -> Table:
    """Read a file by its ending. Blank rows, and titles above the header, are passed over.

    `columns` names the columns of a file with no header, and `encoding` applies to text alone.
    """
    match path.suffix.lower():
        case ".xlsx":
            return read_workbook(path, columns)
        case ".mat":
            return read_matrix(path, columns)
        case _:
            return read_delimited(path, columns, encoding)
