"""What a saved lattice model holds."""

import math
from dataclasses import asdict
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from shapelab.core.cells import plain
from shapelab.core.columns import Feature
from shapelab.core.model_file import StoredLabels
from shapelab.core.validation import Checked
from shapelab.lattice.axes import Axis
from shapelab.lattice.settings import (
    MAPPINGS,
    ClassifierSettings,
    LatticeSettings,
    RegressorSettings,
    ShapeName,
)
from shapelab.lattice.shapes import parse_shape
from shapelab.lattice.terms import FittedScore, Interaction, Status, Term


class StoredAxis(Checked):
    """See `Axis`."""

    feature: Feature
    shape: ShapeName
    knots: list[float] = Field(default_factory=list)
    specials: tuple[float, ...] = ()
    slopes: tuple[float | None, float | None] = (None, None)
    levels: tuple[str, ...] = ()
    order: tuple[tuple[NonNegativeInt, NonNegativeInt], ...] = ()

    @model_validator(mode="after")
    def _check_nodes(self) -> Self:
        shape = parse_shape(self.shape)
        if (np.diff(self.knots) <= 0).any() or not set(shape.breaks) <= set(self.knots):
            raise ValueError("the knots must rise, and include the points where the shape changes")
        if shape.open:
            raise ValueError(f"the shape {self.shape!r} must be settled")
        if self.levels and (self.knots or self.specials):
            raise ValueError("an axis has either levels, or knots and special codes")
        if len(set(self.levels)) < len(self.levels) or len(set(self.specials)) < len(self.specials):
            raise ValueError("a level or special code is listed twice")
        if any(at >= len(self.levels) for pair in self.order for at in pair):
            raise ValueError("the order refers to a level that the axis does not list")
        return self

    def axis(self) -> Axis:
        content: dict[str, Any] = dict(self) | {"knots": np.array(self.knots, dtype=np.float64)}
        return Axis(**content)


class StoredPart(Checked):
    """A `Term` or, with several axes, an `Interaction`, whose `nodes` run along the last first."""

    axes: list[StoredAxis] = Field(min_length=1, max_length=3)
    nodes: list[float]
    left_slope: float = 0.0
    right_slope: float = 0.0
    joint: tuple[tuple[NonNegativeInt, NonNegativeInt, Literal[-1, 1]], ...] = ()
    alpha: float
    smoothing: float

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if len(self.nodes) != (size := math.prod(each.axis().n_nodes for each in self.axes)):
            raise ValueError(f"there must be {size} nodes, not {len(self.nodes)}")
        if any(not first < second < len(self.axes) for first, second, _ in self.joint):
            raise ValueError("'joint' must refer to two of the axes, in their order")
        return self

    @classmethod
    def of(cls, part: Term | Interaction, alpha: float, smoothing: float) -> Self:
        content = asdict(part) | {"axes": list(map(asdict, part.axes)), "nodes": part.nodes.ravel()}
        content.pop("axis", None)
        return cls.model_validate(content | {"alpha": alpha, "smoothing": smoothing})

    def part(self) -> Term | Interaction:
        axes = tuple(each.axis() for each in self.axes)
        nodes = np.reshape(self.nodes, [axis.n_nodes for axis in axes])
        if len(axes) == 1:
            return Term(axes[0], nodes, self.left_slope, self.right_slope)
        return Interaction(axes, nodes, self.joint)


class StoredScore(Checked):
    """See `FittedScore`. Every feature has one term, and these come first, in column order."""

    intercept: float
    parts: list[StoredPart] = Field(min_length=1)
    thresholds: list[float] = Field(min_length=1)
    width: float
    status: Status
    objective: float
    gap: float
    n_iter: int

    @property
    def kinds(self) -> list[tuple[Feature, bool]]:
        """Each feature, and whether it is categorical."""
        return [(p.axes[0].feature, not p.axes[0].knots) for p in self.parts if len(p.axes) == 1]

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        used = {(axis.feature, not axis.knots) for part in self.parts for axis in part.axes}
        if not len(dict(self.kinds)) == len(self.kinds) == len(used):
            raise ValueError("each feature must have one term, and be of one kind in all its parts")
        if (np.diff(self.thresholds) < 0).any():
            raise ValueError("the thresholds must not fall")
        return self

    @classmethod
    def of(cls, score: FittedScore) -> Self:
        parts = list(map(StoredPart.of, score.parts, score.alphas, score.smoothings))
        content = {name: getattr(score, name) for name in cls.model_fields}
        return cls.model_validate(content | {"parts": parts})

    def score(self) -> FittedScore:
        arrays: dict[str, Any] = {
            "parts": tuple(part.part() for part in self.parts),
            "thresholds": np.array(self.thresholds),
            "alphas": np.array([part.alpha for part in self.parts]),
            "smoothings": np.array([part.smoothing for part in self.parts]),
        }
        return FittedScore(**dict(self) | arrays)


class StoredLattice(Checked):
    """A regressor has no `classes`.

    Three or more unordered classes have a score each ("ovr"), or one for each pair in the order of
    `itertools.combinations` ("ovo"), which is positive for the later class. Other models have one.
    """

    parameters: dict[str, Any]
    classes: StoredLabels | None
    scores: list[StoredScore] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        settings, n_scores, n_thresholds = self.settings(), 1, 1
        if self.classes is not None and isinstance(settings, ClassifierSettings):
            if (size := len(self.classes.values)) < 2:
                raise ValueError("there must be at least two classes")
            if settings.multi_class == "ordinal":
                n_thresholds = size - 1
            elif size > 2:
                n_scores = size if settings.multi_class == "ovr" else math.comb(size, 2)
        if [len(score.thresholds) for score in self.scores] != [n_thresholds] * n_scores:
            raise ValueError(f"there must be {n_scores} score(s), of {n_thresholds} threshold(s)")
        if any(score.kinds != self.scores[0].kinds for score in self.scores):
            raise ValueError("every score must have the same features")
        return self

    def settings(self) -> LatticeSettings:
        return restored_parameters(self.parameters, classifies=self.classes is not None)


def restored_parameters(parameters: dict[str, Any], classifies: bool) -> LatticeSettings:
    try:
        given = {
            name: dict(value) if name in MAPPINGS and isinstance(value, list) else value
            for name, value in parameters.items()
        }
    except TypeError:
        raise ValueError("a mapping among the parameters must be [key, value] pairs") from None
    return (ClassifierSettings if classifies else RegressorSettings).model_validate(given)


def stored_parameters(settings: LatticeSettings) -> dict[str, Any]:
    """Mappings become lists of pairs, since JSON would turn a position or a label into text.

    Splits given as `cv` belong to the training rows, and are left out.
    """
    return {
        name: [[plain(k), plain(v)] for k, v in value.items()] if isinstance(value, dict) else value
        for name, value in settings
        if name != "cv" or isinstance(value, int)
    }
