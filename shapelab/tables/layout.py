"""From a file's numbered rows to blocks of a table: titles, the header, and unnamed columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from shapelab.core.errors import InputError, counted, listing
from shapelab.tables.table import Table

SAMPLED_ROWS = 50
# Cells are Python strings only for one block of rows at a time.
_BLOCK_CELLS = 400_000

Row = tuple[int, list[str]]


def block_rows(width: int) -> int:
    return min(max(_BLOCK_CELLS // max(width, 1), 500), 20_000)


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that are not blank, with their cells trimmed."""
    for number, cells in rows:
        if any(trimmed := list(map(str.strip, cells))):
            yield number, trimmed


def filled_width(cells: list[str]) -> int:
    return len(cells) if cells[-1] else max(at + 1 for at, cell in enumerate(cells) if cell)


def find_header(sample: list[list[str]]) -> tuple[int, int] | None:
    """How many rows stand above the header, and the table's usual width. None for one column.

    The header is the first row that fills most of that width.
    """
    filled = [sum(map(bool, cells)) for cells in sample]
    divided = [count for count in filled if count > 1]
    if not divided or 2 * sum(len(cells) > 1 for cells in sample) < len(sample):
        return None
    usual = Counter(divided).most_common(1)[0][0]
    return next(at for at, count in enumerate(filled) if 2 * count > usual and count > 1), usual


def blocks_with_header(
    path: Path, rows: Iterator[Row], n_titles: int, advice: str = ""
) -> Iterator[Table]:
    """`advice` is added to the error for a row that is not as wide as the header."""
    titles = [number for number, _ in islice(rows, n_titles)]
    if (first := next(rows, None)) is None:
        return
    number, header = first
    notes = [f"{path.name}: passed over {counted(len(titles))} above the header in row {number}"]
    names = [name for name in header if name]
    refuse_repeats(names, f"{path}: the header in row {number}")
    rule = f"the header in row {number} has {len(header)}; complete the row{advice}"
    for cells in _blocks(path, rows, header, rule):
        unnamed = [
            f"{path.name}: column {at + 1} has no name, and was left out"
            for at, name in enumerate(header)
            if not name and (cells.pop(at) != "").any()
        ]
        yield Table(path, cells.set_axis(names, axis="columns"), notes * bool(titles) + unnamed)


def blocks_without_header(path: Path, rows: Iterator[Row], names: list[str]) -> Iterator[Table]:
    """Every row is data: with no header to find, a title cannot be told from a sparse row."""
    rule = (
        f"data.columns has {len(names)} names; give one name for each cell of a row, and check "
        "data.separator"
    )
    for cells in _blocks(path, rows, names, rule):
        if set(cells.iloc[0]) == set(names):
            raise InputError(f"{path}: row {cells.index[0]} is a header; remove data.columns")
        yield Table(path, cells.set_axis(names, axis="columns"), [])


def refuse_repeats(names: list[str], place: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{place} repeats {listing(repeated)}; give each column its own name or, if the file "
            "has no header, list the names in data.columns"
        )


def _blocks(
    path: Path, rows: Iterator[Row], header: list[str], rule: str
) -> Iterator[pd.DataFrame]:
    width, least = len(header), filled_width(header)
    while block := dict(islice(rows, block_rows(width))):
        for number, cells in block.items():
            if len(cells) != width:
                if any(cells[width:]) or len(cells) < least:
                    raise InputError(f"{path}: row {number} has {len(cells)} cells, but {rule}")
                block[number] = (cells + [""] * width)[:width]
        yield pd.DataFrame(list(block.values()), index=list(block), dtype="string[pyarrow]")
