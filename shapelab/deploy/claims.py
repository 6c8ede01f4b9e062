"""What a model declares, as inequalities between its scores at a few probes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats, Ints
from shapelab.deploy.probes import Probes, place_probes
from shapelab.lattice.axes import Axis
from shapelab.lattice.declared import Declaration, declare
from shapelab.lattice.settings import LatticeSettings
from shapelab.lattice.shapes import Shape, parse_shape
from shapelab.lattice.terms import FittedScore, Interaction, Term

LevelPairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Inequalities:
    """Each row says that the `weights` times the scores at its probes sum to `floors` or more.

    `probes` has an array of positions, shaped like `weights`, for each feature that varies. The
    other features may have any values. `curved` rows compare the slopes of two segments.
    """

    probes: tuple[Ints, ...]
    weights: Floats
    floors: Floats
    curved: bool = False

    def times(self, sign: int) -> Self:
        return replace(self, weights=sign * self.weights, floors=sign * self.floors)


@dataclass(frozen=True)
class Claim:
    """`codes` are the special codes of the feature, of which the claim says nothing."""

    features: tuple[Feature, ...]
    words: str
    inequalities: list[Inequalities]
    codes: tuple[float, ...] = ()


@dataclass
class _Promises:
    """A feature's shapes, slopes and order of levels, wherever in the file they are stated."""

    axes: list[Axis] = field(default_factory=list)
    shapes: dict[str, Shape] = field(default_factory=dict)
    slopes: set[tuple[float | None, float | None]] = field(default_factory=set)
    order: LevelPairs = field(default_factory=list)

    def add_axis(self, axis: Axis) -> None:
        self.axes.append(axis)
        self.shapes[axis.shape] = parse_shape(axis.shape)
        self.slopes.add(axis.slopes)
        self.order += [(axis.levels[low], axis.levels[high]) for low, high in axis.order]

    def add_declaration(self, declared: Declaration, default_shape: str) -> None:
        """A term that has lost its label is still held to what the user asked for."""
        categorical = self.axes[0].categorical
        if isinstance(declared.order, list):
            chains = [declared.order] if isinstance(declared.order[0], str) else declared.order
            outside = declared.special_values or []
            kept = [[level for level in chain if level not in outside] for chain in chains]
            self.order += [pair for chain in kept for pair in pairwise(chain)]
        shape = parse_shape(declared.shape or default_shape)
        if categorical and declared.shape is None and shape.name != "auto":
            unsaid = "increasing" if isinstance(declared.order, list) else "free"
            shape = parse_shape({1: "increasing", -1: "decreasing"}.get(shape.direction, unsaid))
        settled = any(name.startswith(f"{shape.name} at ") for name in self.shapes)
        if shape.open and shape.name != "auto" and not settled and not categorical:
            shape = shape.turning_at(self.axes[0].knots[0])
        if not shape.open:
            self.shapes[shape.name] = shape
        if declared.slopes:
            self.slopes.add(declared.slopes)


def list_claims(
    score: FittedScore, settings: LatticeSettings
) -> tuple[list[Claim], dict[Feature, Probes]]:
    """Every claim about the score, and the probes of every feature."""
    promised: dict[Feature, _Promises] = defaultdict(_Promises)
    for part in score.parts:
        for axis in part.axes:
            promised[axis.feature].add_axis(axis)
    declared = declare(settings, list(promised))
    claims: list[Claim] = []
    terms = {part.feature: part for part in score.parts if isinstance(part, Term)}
    probes = {}
    for feature, own in promised.items():
        own.add_declaration(declared.features[feature], settings.default_shape)
        breaks = [point for shape in own.shapes.values() for point in shape.breaks]
        levels = (level for pair in own.order for level in pair)
        listed = declared.features[feature].special_values or []
        codes = set(pd.to_numeric(np.array(listed, dtype=object), errors="coerce").tolist())
        probes[feature] = place_probes(terms[feature], own.axes, breaks, levels, codes)
        outside = tuple(sorted({code for axis in own.axes for code in axis.specials} & codes))
        found = _feature_claims(feature, own, probes[feature])
        claims += [replace(claim, codes=outside) for claim in found]

    joint = set(declared.joint.items())
    for part in score.parts:
        for first, second, sign in part.joint if isinstance(part, Interaction) else ():
            joint.add((frozenset([part.axes[first].feature, part.axes[second].feature]), sign))
    pairs = [(tuple(name for name in promised if name in pair), sign) for pair, sign in joint]
    for pair, sign in sorted(pairs, key=str):
        crossed = _crossed(*(_steps(probes[name], promised[name].order) for name in pair))
        claims.append(
            Claim(pair, "reinforcing" if sign > 0 else "offsetting", [crossed.times(sign)])
        )
    return claims, probes


def _feature_claims(feature: Feature, own: _Promises, probes: Probes) -> Iterator[Claim]:
    steps = _steps(probes, own.order)
    for shape in own.shapes.values():
        if not probes.n_line:
            if shape.direction and own.order:
                words = f"{shape.name} along the order of its levels"
                yield Claim((feature,), words, [steps.times(shape.direction)])
        elif shape.name != "free":
            yield Claim((feature,), shape.name, list(_shape_inequalities(shape, probes.line)))
    for bounds in sorted(own.slopes, key=str) if probes.n_line else []:
        for bound, sign, words in zip(bounds, (1, -1), ("least", "most"), strict=True):
            if bound is not None:
                bounded = replace(steps, floors=bound * np.diff(probes.line)).times(sign)
                yield Claim((feature,), f"slope at {words} {bound:.15g}", [bounded])


def _shape_inequalities(shape: Shape, line: Floats) -> Iterator[Inequalities]:
    for piece in shape.pieces:
        # A probe may have stepped to the right of a special code at the end of the range.
        start, end = np.searchsorted(line, [piece.start, piece.end])
        segments = np.arange(start, min(end, len(line) - 1))
        if piece.direction:
            yield _rises(np.column_stack([segments, segments + 1])).times(piece.direction)
        for sign in (1, -1) if piece.linear else [piece.curvature] * abs(piece.curvature):
            yield _bends(line, segments).times(sign)


def _steps(probes: Probes, order: LevelPairs) -> Inequalities:
    """The score rises over every segment of the line, or from each level to a higher one."""
    if probes.n_line:
        return _rises(np.array(list(pairwise(range(probes.n_line)))))
    position = {level: at for at, level in enumerate(probes.cells)}
    pairs = [(position[low], position[high]) for low, high in dict.fromkeys(order)]
    return _rises(np.array(pairs, dtype=np.int64).reshape(-1, 2))


def _rises(pairs: Ints) -> Inequalities:
    return Inequalities((pairs,), np.tile([-1.0, 1.0], (len(pairs), 1)), np.zeros(len(pairs)))


def _bends(line: Floats, segments: Ints) -> Inequalities:
    """A later segment is at least as steep as an earlier one.

    Neighbours alone would do in exact arithmetic, but a very short segment's slope is mostly
    rounding, and could hide a kink. So each is also compared with the nearest that is as wide.
    """
    widths, pairs = np.diff(line), set(pairwise(segments.tolist()))
    for walk in (segments.tolist(), segments.tolist()[::-1]):
        waiting: list[int] = []
        for segment in walk:
            while waiting and widths[waiting[-1]] <= widths[segment]:
                earlier = waiting.pop()
                pairs.add((min(earlier, segment), max(earlier, segment)))
            waiting.append(segment)
    first, second = np.array(sorted(pairs), dtype=np.int64).reshape(-1, 2).T
    narrower = np.minimum(widths[first], widths[second])
    before, after = narrower / widths[first], narrower / widths[second]
    return Inequalities(
        (np.column_stack([first, first + 1, second, second + 1]),),
        np.column_stack([before, -before, -after, after]),
        np.zeros(len(first)),
        curved=True,
    )


def _crossed(first: Inequalities, second: Inequalities) -> Inequalities:
    """A step along one feature raises the step along the other."""
    one, other = np.indices((len(first.floors), len(second.floors))).reshape(2, -1)
    probes = (first.probes[0][one][:, [0, 0, 1, 1]], second.probes[0][other][:, [0, 1, 0, 1]])
    return Inequalities(probes, np.tile([1.0, -1, -1, 1], (len(one), 1)), np.zeros(len(one)))
