"""What the lattice classifier and regressor share as scikit-learn estimators."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shapelab.core.cells import row_weights
from shapelab.core.columns import Feature, restore_feature_labels
from shapelab.core.compiled import Floats, Mask
from shapelab.core.model_file import FilePath, StoredLabels, write_model
from shapelab.core.threads import one_blas_thread
from shapelab.lattice.fitting import fit_score
from shapelab.lattice.labels import target_array
from shapelab.lattice.rows import Columns, Rows, observation_counts, read_columns
from shapelab.lattice.settings import LatticeSettings
from shapelab.lattice.stored import StoredLattice, StoredScore, stored_parameters
from shapelab.lattice.terms import FittedScore, Interaction, Status, Term, TermKey, term_key
from shapelab.lattice.training import Training

FitScores = Callable[[Iterator[Training]], list[FittedScore]]


@dataclass(kw_only=True, eq=False, repr=False)
class LatticeEstimator(BaseEstimator, ABC):
    """A score is `intercept_` plus a term per feature and any interactions.

    Every declared shape holds for the whole score, for every input. The fit minimises the mean
    loss plus `alpha / 2 * |beta|^2` and the other penalties, where `beta` holds every node's value,
    and one coefficient on the standardised feature for each linear term.

    Parameters
    ----------
    shapes : dict, optional
        Column name or position to "free", "linear", "increasing", "decreasing", "convex",
        "concave", a curvature with a direction, "peak", "valley", "s-shaped" with a direction, or
        "auto". Give a turning point as in "peak at 40", and ranges as in "decreasing until 25,
        increasing".
    default_shape : str, default="free"
        The shape of the other columns.
    slopes : dict, optional
        Column to its term's least and greatest slope, with None for no bound.
    categories : dict, optional
        Column to its levels from low to high, several such lists for a partial order, or
        "unordered". A data frame's text and `category` columns hold levels without being listed.
    special_values : dict, optional
        Column to codes such as -999. Like blanks, each gets its own value, outside the shape.
    interactions : int or list of tuples, default=0
        How many pairs to find, or the groups of two or three columns that get a lattice.
    reinforcing, offsetting : list of pairs, optional
        Columns of which a higher value of one can only raise, or only lower, the other's slope.
    n_knots : int or "auto", default="auto"
        Quantile knots per feature, with both ends. "auto" is 11 when `alpha` is a number.
    knots : dict, optional
        Column to your own rising knots.
    alpha, smoothing : float or "auto", default="auto"
        The penalties on values (the paper's lambda) and on squared slope changes. "auto" learns
        them for each term. When `alpha` is a number, "auto" means no smoothing.
    prune : float, default=0.0
        The penalty on absolute slope changes, which removes knots.
    tol : float, default=1e-5
        The relative duality gap at which the solver stops.
    max_iter : int, optional
        The most steps to take: by default 2,000, or 20,000 for Pegasos.
    cv : int, splitter or list of (train, test), default=5
        The inner splits behind `alpha="auto"` and calibration.
    n_jobs : int, default=1
        Threads for a large table's rows, or a small one's inner splits.
        They do not change the result.
    random_state : int or None, default=0
        Seeds the inner splits, and Pegasos's mini-batches.

    Attributes
    ----------
    intercept_ : float
        The mean score on the training data.
    terms_, interactions_ : dict
        Column to its `Term`, and tuple of columns to their `Interaction`, centred on the training
        data. Columns go by name, or by position for an array.
    shapes_, alpha_, smoothing_ : dict
        What was used for each term, with every "auto" and turning point settled.
    status_ : {"optimal", "max_iter", "stalled"}
        Why the solver stopped. The shapes hold in every case.
    objective_, gap_ : float
        The objective, and a proven bound on its excess over the optimum, as a share of it.
    n_iter_ : int
        The steps of the final fit.
    """

    _settings_class: ClassVar[type[LatticeSettings]]

    shapes: Mapping[Feature, str] | None = None
    default_shape: str = "free"
    slopes: Mapping[Feature, Sequence[float | None]] | None = None
    categories: Mapping[Feature, Any] | None = None
    special_values: Mapping[Feature, Any] | None = None
    interactions: int | Sequence[Sequence[Feature]] = 0
    reinforcing: Sequence[Sequence[Feature]] | None = None
    offsetting: Sequence[Sequence[Feature]] | None = None
    n_knots: int | str = "auto"
    knots: Mapping[Feature, Sequence[float]] | None = None
    alpha: float | str = "auto"
    smoothing: float | str = "auto"
    prune: float = 0.0
    tol: float = 1e-5
    max_iter: int | None = None
    cv: Any = 5
    n_jobs: int | None = 1
    random_state: int | None = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """A row of weight 0 is left out. Rows of one group stay together in the inner splits."""
        return self._fit(X, y, sample_weight, groups, _fit_each)

    def contributions(self, X: Any) -> pd.DataFrame:
        """A column per term and interaction. With `intercept_`, each row sums to its score."""
        columns = dict(self._score.contributions(self._columns(X)))
        labels = pd.Index(list(columns), tupleize_cols=False)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.column_stack(list(columns.values())), index, labels)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `load_model` reads back to identical predictions."""
        write_model(path, "lattice", self._stored())

    @property
    def intercept_(self) -> float:
        return self._score.intercept

    @property
    def terms_(self) -> dict[Feature, Term]:
        return {part.feature: part for part in self._score.parts if isinstance(part, Term)}

    @property
    def interactions_(self) -> dict[TermKey, Interaction]:
        return {term_key(p.axes): p for p in self._score.parts if isinstance(p, Interaction)}

    @property
    def shapes_(self) -> dict[Feature, str]:
        return {feature: term.shape for feature, term in self.terms_.items()}

    @property
    def alpha_(self) -> dict[TermKey, float]:
        return self._by_part(self._score.alphas)

    @property
    def smoothing_(self) -> dict[TermKey, float]:
        return self._by_part(self._score.smoothings)

    def _by_part(self, values: Floats) -> dict[TermKey, float]:
        keys = [term_key(part.axes) for part in self._score.parts]
        return dict(zip(keys, values.tolist(), strict=True))

    @property
    def _score(self) -> FittedScore:
        check_is_fitted(self, "_fitted")
        if len(self._fitted) > 1:
            raise AttributeError("this model has several scores; look at each of `estimators_`")
        return self._fitted[0]

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any, fit_all: FitScores) -> Self:
        settings = self._settings()
        self.__dict__.pop("_fitted", None)  # A failed fit leaves no mix of old and new.
        columns = read_columns(self, X, settings.categories or (), reset=True)
        n_rows = len(next(iter(columns.values())))
        targets, weights = target_array(y, n_rows), row_weights(sample_weight, n_rows)
        if sample_weight is None:  # One number stands for them all, to spare a long table's memory.
            weights = np.broadcast_to(1.0, n_rows)
        kept = weights > 0
        rows = Rows(columns, targets, weights, weights, observation_counts(weights), []).take(kept)
        with one_blas_thread():
            self._record(fit_all(self._trainings(rows, groups, kept, settings)))
        self._warn_of_doubtful_fit(rows.columns)
        return self

    @abstractmethod
    def _trainings(self, rows: Rows, groups: Any, kept: Mask, settings: Any) -> Iterator[Training]:
        """One for each score. `groups` covers the user's rows, of which `rows` are the `kept`."""

    def _record(self, scores: list[FittedScore]) -> None:
        self._fitted, worst = scores, max(scores, key=lambda score: score.gap)
        self.status_, self.gap_ = worst.status.value, worst.gap
        self.objective_ = sum(score.objective for score in scores)
        self.n_iter_ = max(score.n_iter for score in scores)

    def _stored(self) -> StoredLattice:
        check_is_fitted(self, "_fitted")
        return StoredLattice(
            parameters=stored_parameters(self._settings()),
            classes=StoredLabels.of(self.classes_) if hasattr(self, "classes_") else None,
            scores=list(map(StoredScore.of, self._fitted)),
        )

    @classmethod
    def _restore(cls, stored: StoredLattice) -> Self:
        model = cls(**dict(stored.settings()))
        restore_feature_labels(model, [feature for feature, _ in stored.scores[0].kinds])
        if stored.classes is not None:
            model.classes_ = stored.classes.array()
        model._record([score.score() for score in stored.scores])
        return model

    def _settings(self) -> LatticeSettings:
        return self._settings_class.parse(self.get_params(deep=False), type(self).__name__)

    def _columns(self, X: Any) -> Columns:
        """A data frame's columns are matched by name."""
        check_is_fitted(self, "_fitted")
        axes = [axis for part in self._fitted[0].parts for axis in part.axes]
        return read_columns(self, X, {a.feature for a in axes if a.categorical}, reset=False)

    def _warn_of_doubtful_fit(self, columns: Columns) -> None:
        if self.status_ != Status.OPTIMAL:
            way_out = "max_iter or tol" if self.status_ == Status.MAX_ITER else "tol or alpha"
            warnings.warn(
                f"solver {getattr(self, 'solver', 'newton')!r} stopped ({self.status_}) after "
                f"{self.n_iter_} steps with a relative duality gap of {self.gap_:.1e}, above "
                f"tol={self.tol}. The shapes hold, but the fit may not be optimal; raise {way_out}",
                ConvergenceWarning,
                stacklevel=4,
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _fit_each(trainings: Iterator[Training]) -> list[FittedScore]:
    return [fit_score(training).score for training in trainings]
