"""Read text that is divided by commas, semicolons, tabs, bars or spaces."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from shapelab.core.errors import InputError
from shapelab.core.text import open_text
from shapelab.tables.dialect import Dialect
from shapelab.tables.layout import (
    SAMPLED_ROWS,
    Row,
    blocks_with_header,
    blocks_without_header,
    filled_rows,
    find_header,
)
from shapelab.tables.table import Table

_SEPARATORS = ",;\t|"
_NAMED = {"tab": "\t", "whitespace": " "}


def read_delimited(path: Path, dialect: Dialect) -> Iterator[Table]:
    given = dialect.separator
    separators = _SEPARATORS if given is None else _NAMED.get(given, given)
    with open_text(path, dialect.encoding, "data.encoding") as file:
        if "\0" in file.read(1000):
            raise UnicodeError  # UTF-16 with no byte-order mark would pass for UTF-8.
        samples = {separator: _sample(file, separator, path) for separator in separators}
        separator, n_titles = _find_layout(samples, dialect)
        rows = filled_rows(_rows(file, separator, path))
        if dialect.columns:
            yield from blocks_without_header(path, rows, dialect.columns)
        else:
            advice = f", and put quotes around any cell that holds {separator!r}"
            yield from blocks_with_header(path, rows, n_titles, advice)


def _rows(file: TextIO, separator: str, path: Path) -> Iterator[Row]:
    """The rows, numbered as in a spreadsheet."""
    file.seek(0)
    number = 0
    lines = (line.replace("\t", " ").strip() for line in file) if separator == " " else file
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, start=1):
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}: row {number + 1}: {error}; check that row's quotes, and data.separator"
        ) from None


def _sample(file: TextIO, separator: str, path: Path) -> list[list[str]]:
    sample = []
    with suppress(InputError):  # With the wrong separator, quotes need not pair up.
        for _, cells in islice(filled_rows(_rows(file, separator, path)), SAMPLED_ROWS):
            sample.append(cells)
    return sample


def _find_layout(samples: dict[str, list[list[str]]], dialect: Dialect) -> tuple[str, int]:
    """The separator, and how many rows stand above the header.

    The right separator finds the header soonest: commas in a file with decimal commas divide the
    data rows but not the header. With no header, it gives the most rows a cell for each name. If
    commas tie with another separator there, they are more likely to be decimal commas.
    """
    layouts, columns = [], dialect.columns
    for separator, sample in samples.items():
        if header := find_header(sample):
            above, width = header
            fitting = sum(len(cells) == len(columns) for cells in sample) if columns else 0
            layouts.append((-fitting, fitting > 0 and separator == ",", above, -width, separator))
    if not layouts:  # One column, which a decimal comma must not divide.
        return next(each for each in [*samples, ";"] if each != dialect.decimal), 0
    *_, above, _, separator = min(layouts)
    return separator, above
