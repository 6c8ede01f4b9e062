"""Read Excel workbooks and MATLAB matrices, as the text that their cells would be in a CSV file."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from shapelab.core.errors import InputError, listing
from shapelab.core.text import unreadable
from shapelab.tables.layout import (
    SAMPLED_ROWS,
    filled_rows,
    filled_width,
    find_header,
    table_with_header,
    table_without_header,
)
from shapelab.tables.table import Table


def read_workbook(path: Path, columns: list[str] | None) -> Table:
    """The first sheet. A formula counts as the value that was last saved for it."""
    from openpyxl import load_workbook  # Slow to import, and most runs read text.

    with (
        _opened(path, "an Excel workbook", "save it again as .xlsx, with no password") as file,
        closing(load_workbook(file, read_only=True, data_only=True)) as workbook,
    ):
        sheet = workbook.worksheets[0]
        sheet.reset_dimensions()  # Some programs record too small a range, which would cut rows.
        text = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
        rows = list(filled_rows(enumerate(text, start=1)))
    # A sheet does not store the empty cells at the end of a row.
    width = max((filled_width(cells) for _, cells in rows), default=0)
    rows = [(number, (cells + [""] * width)[:width]) for number, cells in rows]
    if columns:
        return table_without_header(path, iter(rows), columns)
    if not (header := find_header([cells for _, cells in rows[:SAMPLED_ROWS]])):
        raise InputError(
            f"{path}: the first sheet, {sheet.title!r}, holds no table; put the sheet with the "
            "header and at least two columns first"
        )
    return table_with_header(path, iter(rows), header[0])


def read_matrix(path: Path, columns: list[str] | None) -> Table:
    """The file's only numeric matrix. Single numbers and text beside it are passed over."""
    from scipy.io import loadmat

    with _opened(path, "a MATLAB file up to version 7", "save it again with -v7") as file:
        variables = loadmat(file)
    matrices = {
        name: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and not name.startswith("__")
        if value.ndim == 2 and value.size > 1 and value.dtype.kind in "iuf"
    }
    if len(matrices) != 1:
        found = f"the matrices {listing(matrices)}" if matrices else "no dense numeric matrix"
        raise InputError(f"{path} holds {found}; save one matrix of features and targets alone")
    (matrix,) = matrices.values()
    if len(columns or []) != matrix.shape[1]:
        raise InputError(
            f"{path} has {matrix.shape[1]} columns with no names, and data.columns has "
            f"{len(columns or [])} names; list one name for each column there"
        )
    text = ([repr(value) for value in row.tolist()] for row in matrix)
    return table_without_header(path, enumerate(text, start=1), columns or [])


@contextmanager
def _opened(path: Path, kind: str, way_out: str) -> Iterator[BinaryIO]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise unreadable(path, error) from None
    # Both libraries warn of parts that hold no cells, and raise errors of any type on damage.
    with file, warnings.catch_warnings(action="ignore"):
        try:
            yield file
        except Exception as error:
            raise InputError(f"{path} cannot be read as {kind} ({error}); {way_out}") from None
