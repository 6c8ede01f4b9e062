"""From a delimited text file to a table of text cells that knows its row numbers."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from shapelab.core.errors import InputError, listing
from shapelab.core.text import open_text
from shapelab.tables.table import Table

_SEPARATORS = ",;\t|"
_SAMPLED_ROWS = 50
# Cells are Python strings only for one block of rows at a time.
_BLOCK_ROWS = 2000

Row = tuple[int, list[str]]


def read_table(path: Path) -> Table:
    """Read a file with a header. Blank rows, and titles above the header, are passed over."""
    with open_text(path) as file:
        separator, n_titles = _find_layout(file, path)
        rows = _rows(file, separator, path)
        notes = [
            f"{path}: row {number} is above the header, and was passed over"
            for number, _ in islice(rows, n_titles)
        ]
        header_number, header = next(rows)
        blocks = []
        while block := dict(islice(rows, _BLOCK_ROWS)):
            for number, cells in block.items():
                if any(cells[len(header) :]) or len(cells) < _filled_width(header):
                    raise InputError(
                        f"{path}: row {number} has {len(cells)} cells, but the header in row "
                        f"{header_number} has {len(header)}; complete the row, and put quotes "
                        f"around any cell that holds {separator!r}"
                    )
            padded = [(cells + [""] * len(header))[: len(header)] for cells in block.values()]
            blocks.append(pd.DataFrame(padded, index=list(block), dtype="string[pyarrow]"))
    if not blocks:
        raise InputError(f"{path} has a header but no rows; add the data below it")

    cells = pd.concat(blocks)
    for at, name in enumerate(header):
        if not name and (cells.pop(at) != "").any():
            notes.append(f"{path}: column {at + 1} has no name, and was left out")
    names = [name for name in header if name]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{path}: the header in row {header_number} repeats {listing(repeated)}; give each "
            "column its own name, or add a header if the file has none"
        )
    return Table(path, cells.set_axis(names, axis="columns"), notes)


def _filled_width(cells: list[str]) -> int:
    return len(cells) if cells[-1] else max(at + 1 for at, cell in enumerate(cells) if cell)


def _rows(file: TextIO, separator: str, path: Path) -> Iterator[Row]:
    """The rows that are not blank, trimmed, and numbered as in a spreadsheet."""
    file.seek(0)
    number = 0
    try:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, start=1):
            if any(trimmed := [cell.strip() for cell in cells]):
                yield number, trimmed
    except csv.Error as error:
        raise InputError(f"{path}: row {number + 1}: {error}; check that row's quotes") from None


def _find_layout(file: TextIO, path: Path) -> tuple[str, int]:
    """The separator, and how many rows stand above the header.

    The header is the first row that fills most of the table's usual width. The right separator
    finds it soonest: commas in a file with decimal commas divide the data rows but not the header.
    """
    layouts = []
    for separator in _SEPARATORS:
        sample = []
        with suppress(InputError):  # With the wrong separator, quotes need not pair up.
            for _, cells in islice(_rows(file, separator, path), _SAMPLED_ROWS):
                sample.append(cells)
        filled = [sum(map(bool, cells)) for cells in sample]
        divided = [count for count in filled if count > 1]
        if divided and 2 * sum(len(cells) > 1 for cells in sample) >= len(sample):
            usual = Counter(divided).most_common(1)[0][0]
            above = next(at for at, count in enumerate(filled) if 2 * count > usual and count > 1)
            layouts.append((above, -usual, separator))
    if not layouts:
        raise InputError(
            f"{path} holds no table; it needs a header and at least two columns, divided by "
            "commas, semicolons or tabs, with every quote closed"
        )
    above, _, separator = min(layouts)
    return separator, above
