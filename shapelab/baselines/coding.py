"""Turn levels, blanks and special codes into numbers that every baseline can use."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats

# Rarer levels share the row of zeros, which keeps the matrix small.
MOST_LEVELS = 100


class Column(NamedTuple):
    """What the lattice model was told of a column. A column of levels holds text."""

    direction: int
    order: Sequence[str] = ()
    unordered: bool = False
    codes: Sequence[float | str] = ()


class Coding:
    """Ordered levels become ranks, and other levels a flag each.

    A special code becomes NaN and sets a flag of its own. Blanks get a flag too, as most baselines
    fill them in. `directions` has an entry for each resulting column.
    """

    def __init__(self, training: pd.DataFrame, columns: dict[str, Column]) -> None:
        self.columns = columns
        self.flagged: dict[str, list[object]] = {}
        self.has_blanks = training.isna().any()
        self.directions: list[int] = []
        for name, column in columns.items():
            if column.unordered:
                counts = training[name].value_counts().sort_index()
                self.flagged[name] = list(counts[counts > 0].nlargest(MOST_LEVELS).index)
            else:
                self.flagged[name] = list(column.codes)
                self.directions.append(column.direction)
            self.directions += [0] * (len(self.flagged[name]) + int(self.has_blanks[name]))

    def __call__(self, X: pd.DataFrame) -> Floats:
        parts = []
        for name, column in self.columns.items():
            cells = X[name]
            if column.order:
                ranks = pd.Index(column.order).get_indexer(cells)
                parts.append(np.where(ranks < 0, np.nan, ranks))
            elif not column.unordered:
                parts.append(cells.mask(cells.isin(column.codes)).to_numpy(float))
            parts += [cells.isin([value]).to_numpy() for value in self.flagged[name]]
            if self.has_blanks[name]:
                parts.append(cells.isna().to_numpy())
        return np.column_stack(parts).astype(np.float64)
