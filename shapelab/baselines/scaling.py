"""Column transforms that make blanks, infinities and huge values safe for any model."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from shapelab.core.compiled import Floats, Mask


def with_blanks(X: Floats) -> Floats:
    """A copy in which infinite cells are NaN, since BoUTS reads both as blank."""
    return np.where(np.isfinite(X), np.asarray(X, dtype=np.float64), np.nan)


def varying(X: Floats) -> Mask:
    """The columns that hold at least two finite values that differ."""
    known = np.isfinite(X)
    return X.min(axis=0, where=known, initial=np.inf) < X.max(axis=0, where=known, initial=-np.inf)


def standardised(values: Floats) -> Floats:
    """A vector, or each column of a matrix, as `Standardiser` leaves its training rows."""
    return Standardiser().fit_transform(values.reshape(len(values), -1)).reshape(values.shape)


class Standardiser(TransformerMixin, BaseEstimator):
    """Give each column a mean of 0 and a variance of 1. Blanks and constant columns become 0.

    A new value may leave the training range by at most that range's width. Some descriptors span
    fifty orders of magnitude, and one such row would otherwise decide a linear model's error.
    """

    def fit(self, X: Floats, y: object = None) -> Self:
        X = np.asarray(X, dtype=np.float64)
        known = np.isfinite(X) & varying(X)
        # Dividing by the largest value first keeps the sums and squares in range.
        reach = np.abs(X).max(axis=0, where=known, initial=0.0)
        self.reach_ = np.where(reach > 0, reach, 1.0)
        shrunk = np.where(known, X, 0.0) / self.reach_
        self.mean_ = shrunk.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        centred = np.where(known, shrunk - self.mean_, 0.0)
        spread = np.sqrt(np.mean(centred**2, axis=0))
        self.spread_ = np.where(spread > 0, spread, 1.0)
        low, high = centred.min(axis=0), centred.max(axis=0)
        self.limits_ = (2 * low - high, 2 * high - low)
        return self

    def transform(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):  # The limits bring an overflow back.
            centred = with_blanks(X) / self.reach_ - self.mean_
        return np.nan_to_num(np.clip(centred, *self.limits_)) / self.spread_


class Ranker(TransformerMixin, BaseEstimator):
    """Replace a value by the rank of the nearest training value, and a blank by the median's.

    scikit-learn's trees work in single precision, which refuses 1e50 and merges close values.
    Ranks offer them the same splits of the training rows.
    """

    def fit(self, X: Floats, y: object = None) -> Self:
        self.edges_, self.medians_ = [], []
        for column in np.asarray(X, dtype=np.float64).T:
            known = np.sort(column[np.isfinite(column)])
            levels = np.unique(known)
            self.edges_.append(levels[:-1] / 2 + levels[1:] / 2)
            self.medians_.append(known[len(known) // 2] if len(known) else 0.0)
        return self

    def transform(self, X: Floats) -> Floats:
        filled = np.where(np.isfinite(X), X, self.medians_)
        ranks = np.empty(filled.shape)
        for at, edges in enumerate(self.edges_):
            ranks[:, at] = np.searchsorted(edges, filled[:, at])
        return ranks
