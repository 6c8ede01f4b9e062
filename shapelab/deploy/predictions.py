"""The columns that one task's model adds to a block of rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from shapelab.core.compiled import Floats
from shapelab.deploy.saved import class_pairs, score_suffixes, term_name
from shapelab.explain.estimator import restore_lattice
from shapelab.explain.stored import column_name
from shapelab.lattice.regressor import LatticeRegressor
from shapelab.lattice.stored import StoredLattice
from shapelab.selection.selector import BoUTS

Columns = dict[str, Any]


@dataclass(frozen=True)
class Details:
    """`direction` is 1 or -1 if only terms that raise, or lower, the score may be reasons."""

    contributions: bool = False
    n_reasons: int = 0
    direction: int = 0


class LatticePredictions:
    def __init__(self, stored: StoredLattice, logged: bool, details: Details) -> None:
        self.model, self.logged, self.details = restore_lattice(stored), logged, details
        self.features = [feature for feature, _ in stored.scores[0].kinds]
        self.scores = dict(zip(score_suffixes(stored), self.model._fitted, strict=True))
        self.pairs = class_pairs(stored)

    @property
    def lacks_probability(self) -> bool:
        two_classes = len(getattr(self.model, "classes_", [])) == 2
        return two_classes and not hasattr(self.model, "predict_proba")

    def __call__(self, prepared: pd.DataFrame) -> Columns:
        X = prepared[list(map(column_name, self.features))].set_axis(self.features, axis="columns")
        predicted, cells = self.model.predict(X), self.model._columns(X)
        if isinstance(self.model, LatticeRegressor):
            columns = _numbers(predicted, self.logged)
        else:
            columns = {"prediction": predicted}
            columns |= {f"score{suffix}": score(cells) for suffix, score in self.scores.items()}
            if hasattr(self.model, "predict_proba"):
                columns |= _probabilities(self.model.predict_proba(X), self.model.classes_)
            elif self.lacks_probability:
                columns["probability"] = np.full(len(X), np.nan)
        if not (self.details.contributions or self.details.n_reasons):
            return columns
        shares = {
            suffix: pd.DataFrame(
                np.column_stack([share for _, share in score.contributions(cells)]),
                columns=list(map(term_name, score.parts)),
            )
            for suffix, score in self.scores.items()
        }
        for suffix, own in shares.items() if self.details.contributions else ():
            columns[f"intercept{suffix}"] = np.full(len(X), self.scores[suffix].intercept)
            columns |= {f"contribution{suffix}_{name}": v.to_numpy() for name, v in own.items()}
        return columns | _reasons(self._for_prediction(shares, predicted), self.details)

    def _for_prediction(self, shares: dict[str, pd.DataFrame], predicted: Any) -> pd.DataFrame:
        """Of several scores, the terms' shares in those of each row's predicted class."""
        if len(shares) == 1:
            return shares[""]
        codes, total = pd.Index(self.model.classes_).get_indexer(predicted), pd.DataFrame()
        for at, own in enumerate(shares.values()):
            low, high = self.pairs[at] if self.pairs else (-1, at)
            total = total.add(own.mul(1.0 * (codes == high) - (codes == low), axis=0), fill_value=0)
        return total.astype(np.float64)


@dataclass(frozen=True)
class TreePredictions:
    model: BoUTS
    features: list[Any]
    task: Any
    logged: bool

    def __call__(self, prepared: pd.DataFrame) -> Columns:
        # The trees never look at a feature that was not selected, so a file need not have it.
        names = list(map(column_name, self.features))
        X = prepared.reindex(columns=names).set_axis(self.features, axis="columns")
        predicted = self.model.predict(X, tasks=self.task)
        if (classes := self.model.task_classes_.get(self.task)) is None:
            return _numbers(predicted, self.logged)
        chances = self.model.predict_proba(X, task=self.task)
        score = {"score": logit(chances[:, 1])} if len(classes) == 2 else {}
        return {"prediction": predicted} | score | _probabilities(chances, classes)


def _numbers(predicted: Floats, logged: bool) -> Columns:
    if not logged:
        return {"prediction": predicted}
    with np.errstate(over="ignore"):
        return {"prediction": np.exp(predicted), "score": predicted}


def _probabilities(chances: Floats, classes: np.ndarray) -> Columns:
    if len(classes) == 2:
        return {"probability": chances[:, 1]}
    return {f"probability_{label}": chances[:, at] for at, label in enumerate(classes)}


def _reasons(shares: pd.DataFrame, details: Details) -> Columns:
    """The terms that move each row's score furthest from the average row's, the largest first."""
    values, names = shares.to_numpy(), shares.columns.to_numpy(object)
    strengths = details.direction * values if details.direction else np.abs(values)
    ranked = np.argsort(-strengths, axis=1, kind="stable")[:, : details.n_reasons]
    columns: Columns = {}
    for rank, terms in enumerate(ranked.T, start=1):
        at = (np.arange(len(values)), terms)
        columns[f"reason_{rank}"] = np.where(strengths[at] > 0, names[terms], np.array(None))
        columns[f"reason_{rank}_contribution"] = np.where(strengths[at] > 0, values[at], np.nan)
    return columns
