"""A table of results, apart from any format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

UNDEFINED = "undefined"


def one_line(text: object) -> str:
    """A name without the control characters that would break a row or drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", str(text))


class Column:
    """`spec` formats the numbers, as in `.3f` or `d`; a column without one holds text."""

    def __init__(self, header: str, values: Iterable[Any], spec: str = "") -> None:
        self.header = header
        self.spec = spec
        self.values = [self._tidy(value) for value in values]

    def _tidy(self, value: Any) -> Any:
        if pd.isna(value):
            return ""
        return int(value) if self.spec == "d" and not isinstance(value, str) else value

    @property
    def cells(self) -> list[str]:
        return [one_line(v if isinstance(v, str) else format(v, self.spec)) for v in self.values]


@dataclass
class Table:
    """Blank columns are dropped, so a table with nothing to show has none and is false."""

    name: str
    title: str
    columns: list[Column]
    note: str = ""

    def __post_init__(self) -> None:
        self.columns = [column for column in self.columns if any(column.cells)]

    def __bool__(self) -> bool:
        return bool(self.columns)

    @property
    def header(self) -> list[str]:
        return [one_line(column.header) for column in self.columns]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def without(self, *headers: str) -> Self:
        return replace(self, columns=[c for c in self.columns if c.header not in headers])


def or_undefined(values: Iterable[float]) -> list[float | str]:
    return [UNDEFINED if pd.isna(value) else value for value in values]


def interval_columns(low: Iterable[float], high: Iterable[float], spec: str) -> list[Column]:
    return [Column("95% low", low, spec), Column("95% high", high, spec)]


def parameter_columns(path: pd.DataFrame, names: list[str]) -> list[Column]:
    return [
        Column(name, path[name], ".4g" if path[name].dtype.kind == "f" else "") for name in names
    ]


def ticks(flags: Iterable[object]) -> list[str]:
    return ["yes" if flag else "" for flag in flags]
