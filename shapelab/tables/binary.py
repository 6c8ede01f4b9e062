"""Read Excel, Parquet and MATLAB files, as the text that their cells would be in a CSV file."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shapelab.core.errors import InputError, listing, suggestion
from shapelab.core.text import unreadable
from shapelab.tables.dialect import Dialect
from shapelab.tables.layout import (
    SAMPLED_ROWS,
    Row,
    block_rows,
    blocks_with_header,
    blocks_without_header,
    filled_rows,
    filled_width,
    find_header,
    refuse_repeats,
)
from shapelab.tables.table import Table


def read_workbook(path: Path, dialect: Dialect) -> Iterator[Table]:
    """One sheet. A formula counts as the value that was last saved for it."""
    from openpyxl import load_workbook  # Slow to import, and most runs read text.

    # openpyxl warns of styles and other parts that hold no cells.
    warnings.filterwarnings("ignore", module="openpyxl")
    with (
        _opened(path, "an Excel workbook", "save it again as .xlsx, with no password") as file,
        closing(load_workbook(file, read_only=True, data_only=True)) as workbook,
    ):
        names = [sheet.title for sheet in workbook.worksheets]
        if (name := dialect.sheet or names[0]) not in names:
            raise InputError(f"data.sheet: {path} has no sheet {name!r}; {suggestion(name, names)}")
        sheet = workbook[name]
        sheet.reset_dimensions()  # Some programs record too small a range, which would cut rows.
        rows = filled_rows(_as_text(sheet.values, dialect))
        sample = list(islice(rows, SAMPLED_ROWS))
        width = max((filled_width(cells) for _, cells in sample), default=0)
        # A sheet does not store the empty cells at the end of a row. Remarks further to the right
        # are gathered in one last column with no name.
        rows = (
            (number, [*(cells + [""] * width)[:width], "".join(cells[width:])])
            for number, cells in chain(sample, rows)
        )
        header = find_header([[*cells, ""] for _, cells in sample])
        if header is None and (len(names) > 1 or not sample) and dialect.sheet is None:
            raise InputError(
                f"{path}: the first sheet, {name!r}, holds no table; set data.sheet to one of "
                f"{listing(names)}"
            )
        if dialect.columns:
            yield from blocks_without_header(path, rows, dialect.columns)
            return
        for block in blocks_with_header(path, rows, header[0] if header else 0):
            if len(names) > 1 and dialect.sheet is None:
                block.notes.append(f"{path.name}: read sheet {name!r}; data.sheet picks another")
            yield block


def read_parquet(path: Path, dialect: Dialect) -> Iterator[Table]:
    """Rows are numbered from 1, and one that is wholly blank is still a row."""
    from pyarrow.parquet import ParquetFile

    with _opened(path, "a Parquet file", "write it again") as file:
        parquet = ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
        # pandas stores an index with no name as a column.
        fields = [f for f in parquet.schema_arrow if not f.name.startswith("__index_level_")]
        refuse_repeats([field.name.strip() for field in fields], str(path))
        nested = [field.name for field in fields if pa.types.is_nested(field.type)]
        notes = [f"{path.name}: left out {listing(nested)}, with lists or records"] * bool(nested)
        names, start = [field.name for field in fields if field.name not in nested], 1
        for batch in parquet.iter_batches(block_rows(len(names)), columns=names):
            cells = {name.strip(): _column_as_text(batch[name], dialect) for name in names}
            yield Table(path, pd.DataFrame(cells, index=range(start, start + len(batch))), notes)
            start += len(batch)


def read_matrix(path: Path, dialect: Dialect) -> Iterator[Table]:
    """The file's only numeric matrix. Single numbers and text beside it are passed over."""
    from scipy.io import loadmat

    with (
        _opened(path, "a MATLAB file up to version 7", "save it again with -v7") as file,
        warnings.catch_warnings(action="ignore"),
    ):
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
    (matrix,), columns = matrices.values(), dialect.columns or []
    if len(columns) != matrix.shape[1]:
        raise InputError(
            f"{path} has {matrix.shape[1]} columns with no names, and data.columns has "
            f"{len(columns)} names; list one name for each column there"
        )
    return blocks_without_header(path, _as_text((r.tolist() for r in matrix), dialect), columns)


def _as_text(rows: Iterable[Iterable[Any]], dialect: Dialect) -> Iterator[Row]:
    """Numbers get the dialect's decimal mark, since they are read back with the text cells."""

    def spell(cell: Any) -> str:
        if isinstance(cell, float):
            return repr(cell).replace(".", dialect.decimal)
        return "" if cell is None else str(cell)

    return enumerate(([spell(cell) for cell in row] for row in rows), start=1)


def _column_as_text(column: Any, dialect: Dialect) -> Any:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        text = column.cast(pa.float64()).cast(pa.string())
        text = pc.replace_substring(text, ".", dialect.decimal)
    else:
        text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    return pd.arrays.ArrowStringArray(text.fill_null("").cast(pa.large_string()))


@contextmanager
def _opened(path: Path, kind: str, way_out: str) -> Iterator[BinaryIO]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise unreadable(path, error) from None
    with file:
        try:
            yield file
        except InputError:
            raise
        except Exception as error:  # On damage, these libraries raise errors of any type.
            raise InputError(f"{path} cannot be read as {kind} ({error}); {way_out}") from None
