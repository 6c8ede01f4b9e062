"""Match what the settings say about columns with the features that a table has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from shapelab.core.columns import Feature
from shapelab.core.errors import InputError, suggestion
from shapelab.lattice.settings import BY_COLUMN, LatticeSettings


class Declaration(NamedTuple):
    """One feature's entry in each of `BY_COLUMN`, or None."""

    shape: str | None
    knots: list[float] | None
    slopes: tuple[float | None, float | None] | None
    order: str | list[Any] | None
    special_values: list[str] | None


@dataclass(frozen=True)
class Declared:
    """`groups` are the listed interactions, and `joint` is 1 or -1 for a pair of features."""

    features: dict[Feature, Declaration]
    groups: list[tuple[Feature, ...]]
    joint: dict[frozenset[Feature], int]


def declare(settings: LatticeSettings, features: Sequence[Feature]) -> Declared:
    """Raises an InputError if a setting names a column that is not among the `features`."""
    entries = []
    for parameter in BY_COLUMN:
        given = getattr(settings, parameter) or {}
        entries.append(dict(zip(_find(parameter, given, features), given.values(), strict=True)))
    by_feature = {name: Declaration(*(each.get(name) for each in entries)) for name in features}

    listed = [] if isinstance(settings.interactions, int) else settings.interactions
    groups = {frozenset(g): g for g in (_find("interactions", each, features) for each in listed)}
    joint: dict[frozenset[Feature], int] = {}
    for parameter, sign in (("reinforcing", 1), ("offsetting", -1)):
        for given in getattr(settings, parameter) or []:
            pair = _find(parameter, given, features)
            if joint.setdefault(frozenset(pair), sign) != sign:
                raise InputError(f"{list(pair)} is both reinforcing and offsetting; keep one")
            if not any(group >= frozenset(pair) for group in groups):
                groups[frozenset(pair)] = pair
    for name in (name for group in groups.values() for name in group):
        if by_feature[name].slopes:
            raise InputError(
                f"slopes: {name!r} is in an interaction, which adds a slope of its own; remove its "
                "bounds or that interaction"
            )
    return Declared(by_feature, list(groups.values()), joint)


def _find(
    parameter: str, keys: Iterable[Feature], features: Sequence[Feature]
) -> tuple[Feature, ...]:
    found: list[Feature] = []
    for key in keys:
        if isinstance(key, int) and 0 <= key < len(features):
            key = features[key]
        elif key not in features:
            way_out = (
                suggestion(key, features)
                if isinstance(key, str) and isinstance(features[0], str)
                else f"use a position from 0 to {len(features) - 1}, or a data frame's column name"
            )
            raise InputError(f"{parameter}: {key!r} is not a feature column; {way_out}")
        if key in found:
            raise InputError(
                f"{parameter}: column {key!r} is given twice, or by both name and position; keep"
                " one"
            )
        found.append(key)
    return tuple(found)
