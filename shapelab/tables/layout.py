"""From a file's numbered rows to a table: titles, the header, and columns with no name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from shapelab.core.errors import InputError, listing
from shapelab.tables.table import Table

SAMPLED_ROWS = 50
# Cells are Python strings only for one block of rows at a time.
_BLOCK_ROWS = 2000

Row = tuple[int, list[str]]


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that are not blank, with their cells trimmed."""
    for number, cells in rows:
        if any(trimmed := [cell.strip() for cell in cells]):
            yield number, trimmed


def filled_width(cells: list[str]) -> int:
    return len(cells) if cells[-1] else max(at + 1 for at, cell in enumerate(cells) if cell)


def find_header(sample: list[list[str]]) -> tuple[int, int] | None:
    """How many rows stand above the header, and the table's usual width. None if it is no table.

    The header is the first row that fills most of that width.
    """
    filled = [sum(map(bool, cells)) for cells in sample]
    divided = [count for count in filled if count > 1]
    if not divided or 2 * sum(len(cells) > 1 for cells in sample) < len(sample):
        return None
    usual = Counter(divided).most_common(1)[0][0]
    return next(at for at, count in enumerate(filled) if 2 * count > usual and count > 1), usual


def table_with_header(path: Path, rows: Iterator[Row], n_titles: int, advice: str = "") -> Table:
    """`advice` is added to the error for a row that is not as wide as the header."""
    notes = [
        f"{path.name}: row {number} is above the header, and was passed over"
        for number, _ in islice(rows, n_titles)
    ]
    number, header = next(rows)
    rule = f"the header in row {number} has {len(header)}; complete the row{advice}"
    if (cells := _cells(path, rows, header, rule)) is None:
        raise InputError(f"{path} has a header but no rows; add the data below it")
    for at, name in enumerate(header):
        if not name and (cells.pop(at) != "").any():
            notes.append(f"{path.name}: column {at + 1} has no name, and was left out")
    names = [name for name in header if name]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{path}: the header in row {number} repeats {listing(repeated)}; give each column its "
            "own name or, if the file has no header, list the names in data.columns"
        )
    return Table(path, cells.set_axis(names, axis="columns"), notes)


def table_without_header(path: Path, rows: Iterator[Row], names: list[str]) -> Table:
    """Every row is data: with no header to find, a title cannot be told from a sparse row."""
    rule = f"data.columns has {len(names)} names; give one name for each cell of a row"
    if (cells := _cells(path, rows, names, rule)) is None:
        raise InputError(f"{path} has no rows; check that it is the right file")
    if cells.iloc[0].tolist() == names:
        raise InputError(f"{path}: row {cells.index[0]} is a header; remove data.columns")
    return Table(path, cells.set_axis(names, axis="columns"), [])


def _cells(path: Path, rows: Iterator[Row], header: list[str], rule: str) -> pd.DataFrame | None:
    blocks, width, least = [], len(header), filled_width(header)
    while block := dict(islice(rows, _BLOCK_ROWS)):
        for number, cells in block.items():
            if any(cells[width:]) or len(cells) < least:
                raise InputError(f"{path}: row {number} has {len(cells)} cells, but {rule}")
        padded = [(cells + [""] * width)[:width] for cells in block.values()]
        blocks.append(pd.DataFrame(padded, index=list(block), dtype="string[pyarrow]"))
    return pd.concat(blocks) if blocks else None
