"""Read text that is divided by commas, semicolons, tabs or bars."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from shapelab.core.errors import InputError
from shapelab.core.text import open_text
from shapelab.tables.layout import (
    SAMPLED_ROWS,
    Row,
    filled_rows,
    find_header,
    table_with_header,
    table_without_header,
)
from shapelab.tables.table import Table

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, columns: list[str] | None, encoding: str | None) -> Table:
    with open_text(path, encoding, "data.encoding") as file:
        samples = {separator: _sample(file, separator, path) for separator in _SEPARATORS}
        separator, n_titles = _find_layout(samples, columns, path)
        rows = filled_rows(_rows(file, separator, path))
        if columns:
            return table_without_header(path, rows, columns)
        advice = f", and put quotes around any cell that holds {separator!r}"
        return table_with_header(path, rows, n_titles, advice)


def _rows(file: TextIO, separator: str, path: Path) -> Iterator[Row]:
    """The rows, numbered as in a spreadsheet."""
    file.seek(0)
    number = 0
    try:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, start=1):
            yield number, cells
    except csv.Error as error:
        raise InputError(f"{path}: row {number + 1}: {error}; check that row's quotes") from None


def _sample(file: TextIO, separator: str, path: Path) -> list[list[str]]:
    sample = []
    with suppress(InputError):  # With the wrong separator, quotes need not pair up.
        for _, cells in islice(filled_rows(_rows(file, separator, path)), SAMPLED_ROWS):
            sample.append(cells)
    return sample


def _find_layout(
    samples: dict[str, list[list[str]]], columns: list[str] | None, path: Path
) -> tuple[str, int]:
    """The separator, and how many rows stand above the header.

    The right separator finds the header soonest: commas in a file with decimal commas divide the
    data rows but not the header. With no header, it gives the most rows a cell for each name. If
    commas tie with another separator there, they are more likely to be decimal commas.
    """
    layouts = []
    for separator, sample in samples.items():
        if header := find_header(sample):
            above, width = header
            fitting = sum(len(cells) == len(columns) for cells in sample) if columns else 0
            layouts.append((-fitting, fitting > 0 and separator == ",", above, -width, separator))
    if not layouts:
        raise InputError(
            f"{path} holds no table; it needs {'' if columns else 'a header and '}at least two "
            "columns, divided by commas, semicolons or tabs, with every quote closed"
        )
    *_, above, _, separator = min(layouts)
    return separator, above
