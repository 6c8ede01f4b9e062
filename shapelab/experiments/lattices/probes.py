"""Where a feature's curve is drawn: a grid over its numbers, and its levels, codes and blank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shapelab.core.cells import as_levels, level_name
from shapelab.core.compiled import Floats
from shapelab.lattice.axes import Axis

_CURVE_POINTS = 101
_BINS = 20
_TAIL = 0.01


@dataclass(frozen=True)
class Probe:
    """One feature of a fitted model, and the column that it was fitted on."""

    axis: Axis
    column: pd.Series

    @cached_property
    def numbers(self) -> Floats:
        if self.axis.categorical:
            return np.empty(0)
        values = self.column.to_numpy(float)
        return values[self.axis.ordinary(values)]

    def grid(self) -> Floats:
        if not len(numbers := self.numbers):
            return numbers
        (low, high), knots = _shown_range(numbers), self.axis.knots
        inside = knots[(knots >= low) & (knots <= high)]
        return np.union1d(inside, np.linspace(low, high, _CURVE_POINTS))

    def bin_edges(self) -> Floats:
        """Equal bins, centred on the values of a column that counts or ranks."""
        low, high = _shown_range(numbers := self.numbers)
        if low == high:
            return low + np.array([-0.5, 0.5]) * max(1, abs(low) / 100)
        if high - low < _BINS and (numbers == np.rint(numbers)).all():
            return np.floor(low) - 0.5 + np.arange(np.ceil(high) - np.floor(low) + 2)
        return np.linspace(low, high, _BINS + 1)

    @cached_property
    def levels(self) -> pd.DataFrame:
        """The `kind`, name (`level`), `cell` and count of `rows` of all that is not on the grid."""
        axis = self.axis
        rows: list[tuple[str, str, object, int]]
        if axis.categorical:
            counts = as_levels(self.column).value_counts()
            rows = [("level", name, name, counts.get(name, 0)) for name in axis.levels]
        else:
            rows = [("special", level_name(c), c, (self.column == c).sum()) for c in axis.specials]
        if n_blank := self.column.isna().sum():
            rows.append(("blank", "", np.nan, n_blank))
        return pd.DataFrame(rows, columns=["kind", "level", "cell", "rows"]).astype({"rows": int})

    def steps(self, most: int) -> tuple[list[str], np.ndarray]:
        """Names and cells for a heat map's axis: quantiles, then the commonest levels."""
        numbers = np.unique(self.numbers)
        if len(numbers) > most:
            shares = (np.arange(most) + 0.5) / most
            numbers = np.unique(np.quantile(self.numbers, shares, method="inverted_cdf"))
        levels = self.levels
        levels = levels.loc[levels["rows"].nlargest(most).index.sort_values()]
        names = [
            *_distinct_names(numbers),
            *levels["level"].mask(levels["kind"] == "blank", "(blank)"),
        ]
        kind = object if self.axis.categorical else float
        return names, np.array([*numbers, *levels["cell"]], dtype=kind)


def _shown_range(numbers: Floats) -> tuple[float, float]:
    """The data's range, less a tail whose few rows would take up most of the picture."""
    least, low, high, greatest = np.quantile(numbers, [0, _TAIL, 1 - _TAIL, 1])
    if not (width := high - low):
        return least, greatest
    return low if low - least > width else least, high if greatest - high > width else greatest


def _distinct_names(numbers: Floats) -> list[str]:
    """The numbers, with as few digits as tell them apart."""
    for digits in range(3, 18):
        names = [f"{float(f'{x:.{digits}g}'):.{max(digits, 7)}g}" for x in numbers]
        if len(set(names)) == len(names):
            break
    return names
