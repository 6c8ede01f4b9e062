"""The final lattice model and its data as tables, from which a report draws its figures."""

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats
from shapelab.lattice.classifier import LatticeClassifier
from shapelab.tables.dataset import Dataset

_CURVE_POINTS = 101
_BINS = 20


def describe_terms(model: LatticeClassifier, data: Dataset) -> dict[str, pd.DataFrame]:
    terms, curves, histograms = [], [], []
    for name, term in model.terms_.items():
        column = data.X[name].to_numpy()
        terms.append((name, term.shape, len(term.knots), float(np.std(term(column)))))

        x = np.union1d(term.knots, np.linspace(column.min(), column.max(), _CURVE_POINTS))
        truth = data.true_terms[str(name)](x) if data.true_terms else np.nan
        curve = {"x": x, "value": term(x), "knot": np.isin(x, term.knots), "truth": truth}
        curves.append(pd.DataFrame({"feature": name, **curve}))

        edges = _bin_edges(column)
        negative, positive = (np.histogram(column[data.y == y], edges)[0] for y in (0, 1))
        bins = {"left": edges[:-1], "right": edges[1:], "negative": negative, "positive": positive}
        histograms.append(pd.DataFrame({"feature": name, **bins}))
    return {
        "terms": pd.DataFrame(terms, columns=["feature", "shape", "n_knots", "spread"]),
        "curves": pd.concat(curves),
        "histograms": pd.concat(histograms),
    }


def _bin_edges(column: Floats) -> Floats:
    """Equal bins, centred on the values of a column that counts or ranks."""
    low, high = column.min(), column.max()
    if low == high or (high - low < _BINS and (column == np.rint(column)).all()):
        return low - 0.5 + np.arange(high - low + 2)
    return np.linspace(low, high, _BINS + 1)
