"""The scikit-learn face of Lattice-SVM."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from shapelab.core.columns import Feature, feature_labels, feature_matrix, restore_feature_labels
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError
from shapelab.core.model_file import FilePath, StoredLabels, write_model
from shapelab.lattice.fitting import fit_terms
from shapelab.lattice.labels import class_factors, label_array, row_weights, two_classes
from shapelab.lattice.problem import Solution, Status
from shapelab.lattice.settings import LatticeSettings
from shapelab.lattice.stored import StoredLattice, StoredTerm, stored_parameters
from shapelab.lattice.terms import Term


class LatticeClassifier(ClassifierMixin, BaseEstimator):
    """An additive two-class model whose terms keep their declared shapes for every input.

    The score is `intercept_` plus one piecewise-linear term per feature. The fit minimises
    `alpha / 2 * |beta|^2 + mean(loss)` under the shapes, where `beta` holds every knot value, and
    one coefficient on the standardised feature for each linear term.

    Parameters
    ----------
    loss : {"logistic", "hinge"}, default="logistic"
        The hinge gives the paper's Lattice-SVM, and no probabilities.
    shapes : dict, optional
        Column name or position to "free", "linear", "increasing", "decreasing", "convex",
        "concave", or a curvature with a direction such as "concave increasing". Shapes describe
        the score of `positive_class_`.
    default_shape : str, default="free"
        The shape of the other columns.
    n_knots : int, default=11
        Quantile knots per feature, with both ends. Tied quantiles give one knot.
    knots : dict, optional
        Column name or position to your own rising knots. Linear terms use none.
    alpha : float, default=0.01
        The strength of the penalty, the paper's lambda.
    class_weight : "balanced" or dict, optional
        Multiplies each row's weight by its class's.
    solver : {"newton", "pegasos"}, default="newton"
        The exact solver, or the paper's subgradient method, which needs the hinge.
    tol : float, default=1e-5
        The relative duality gap at which either solver stops.
    max_iter : int, optional
        The most steps to take: by default 2,000 for "newton" and 20,000 for "pegasos".
    batch_size : int, optional
        Rows per Pegasos step. By default, all.
    projection : {"exact", "stepwise"}, default="exact"
        How Pegasos restores the shapes after a step. "stepwise" is the paper's Algorithms 2 and
        3, followed by one exact projection at the end.
    random_state : int or None, default=0
        Seeds the mini-batches.

    Attributes
    ----------
    classes_ : array of shape (2,)
        The labels. A positive score means the second.
    terms_ : dict
        Column name, or position for an array, to its `Term`, centred on the training data.
    intercept_ : float
        The mean score on the training data.
    status_ : {"optimal", "max_iter", "stalled"}
        Why the solver stopped. The shapes hold in every case.
    objective_, gap_ : float
        The objective, and a proven bound on its excess over the optimum, as a share of it.
    n_iter_ : int
        The steps taken.
    """

    terms_: dict[Feature, Term]
    intercept_: float

    def __init__(
        self,
        *,
        loss: str = "logistic",
        shapes: Mapping[Feature, str] | None = None,
        default_shape: str = "free",
        n_knots: int = 11,
        knots: Mapping[Feature, Sequence[float]] | None = None,
        alpha: float = 0.01,
        class_weight: str | dict[Any, float] | None = None,
        solver: str = "newton",
        tol: float = 1e-5,
        max_iter: int | None = None,
        batch_size: int | None = None,
        projection: str = "exact",
        random_state: int | None = 0,
    ) -> None:
        self.loss = loss
        self.shapes = shapes
        self.default_shape = default_shape
        self.n_knots = n_knots
        self.knots = knots
        self.alpha = alpha
        self.class_weight = class_weight
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.projection = projection
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to finite numeric columns and two classes. A row of weight 0 is left out."""
        return self._fit(X, y, sample_weight, None)

    def _fit(self, X: Any, y: Any, sample_weight: Any, earlier: "LatticeClassifier | None") -> Self:
        settings = self._settings()
        X = self._finite_matrix(X, reset=True)
        labels, weights = label_array(y, len(X)), row_weights(sample_weight, len(X))
        if not (kept := weights > 0).all():
            X, labels, weights = X[kept], labels[kept], weights[kept]
        self.classes_, codes = two_classes(labels)
        weights *= class_factors(settings.class_weight, self.classes_, codes, weights)[codes]
        start = (list(earlier.terms_.values()), earlier.intercept_) if earlier else None
        terms, self.intercept_, solution = fit_terms(
            X, 2.0 * codes - 1, weights / weights.sum(), feature_labels(self), settings, start
        )
        self.terms_ = {term.feature: term for term in terms}
        self._record(solution)
        self._warn_of_doubtful_fit(X)
        return self

    @property
    def positive_class_(self) -> Any:
        """The class that a higher score, and so "increasing", points to."""
        return self.classes_[1]

    def decision_function(self, X: Any) -> Floats:
        """The score of `positive_class_`. A data frame's columns are matched by name."""
        check_is_fitted(self, "terms_")
        return self._scores(self._finite_matrix(X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        """The labels, of the type given to `fit`."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def _gives_probabilities(self) -> bool:
        if self.loss != "logistic":
            raise AttributeError("the hinge gives no probabilities; use loss='logistic'")
        return True

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, with the logistic loss."""
        scores = self.decision_function(X)
        return np.column_stack([expit(-scores), expit(scores)])

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `load_model` reads back to identical predictions."""
        check_is_fitted(self, "terms_")
        stored = StoredLattice(
            parameters=stored_parameters(self._settings()),
            classes=StoredLabels.of(self.classes_),
            intercept=self.intercept_,
            terms=[StoredTerm.of(term) for term in self.terms_.values()],
            status=Status(self.status_),
            objective=self.objective_,
            gap=self.gap_,
            n_iter=self.n_iter_,
        )
        write_model(path, "lattice", stored)

    @classmethod
    def _restore(cls, stored: StoredLattice) -> Self:
        model = cls(**dict(stored.settings()))
        restore_feature_labels(model, [term.feature for term in stored.terms])
        model.classes_, model.intercept_ = stored.classes.array(), stored.intercept
        model.terms_ = {term.feature: term.term() for term in stored.terms}
        model._record(stored)
        return model

    def _record(self, report: Solution | StoredLattice) -> None:
        self.status_, self.n_iter_ = report.status.value, report.n_iter
        self.objective_, self.gap_ = report.objective, report.gap

    def _settings(self) -> LatticeSettings:
        return LatticeSettings.parse(self.get_params(), type(self).__name__)

    def _finite_matrix(self, X: Any, *, reset: bool) -> np.ndarray:
        matrix = feature_matrix(self, X, reset=reset)
        if not (finite := np.isfinite(matrix)).all():
            row, column = np.argwhere(~finite)[0]
            raise InputError(
                f"column {feature_labels(self)[column]!r} holds NaN or infinity in row {row} "
                "(counting from 0); fill in or drop such rows"
            )
        return matrix

    def _scores(self, X: np.ndarray) -> Floats:
        total = np.full(len(X), self.intercept_)
        for column, term in enumerate(self.terms_.values()):
            total += term(X[:, column])
        return total

    def _warn_of_doubtful_fit(self, X: np.ndarray) -> None:
        if self.status_ != Status.OPTIMAL:
            way_out = (
                "raise max_iter or tol" if self.status_ == Status.MAX_ITER else "raise tol or alpha"
            )
            warnings.warn(
                f"solver {self.solver!r} stopped ({self.status_}) after {self.n_iter_} steps with "
                f"a relative duality gap of {self.gap_:.1e}, above tol={self.tol}. The shapes "
                f"hold, but the fit may not be optimal; {way_out}",
                ConvergenceWarning,
                stacklevel=4,
            )
        elif self.loss == "hinge" and len(np.unique(self._scores(X) > 0)) == 1:
            warnings.warn(
                "the hinge fit predicts one class for every training row, as it often does when a "
                "class is rare; try class_weight='balanced', loss='logistic' or a smaller alpha, "
                "and check the shapes' directions",
                UserWarning,
                stacklevel=4,
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
