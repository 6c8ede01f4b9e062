"""A model as a table that can be worked by hand or in a spreadsheet."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from shapelab.core.csv_text import guarded_csv
from shapelab.deploy.pieces import Bin, cut
from shapelab.deploy.saved import NamedScore, term_name
from shapelab.explain.stored import column_name
from shapelab.lattice.terms import Interaction, Term

_BIN_COLUMNS = ("feature", "when", "value", "from", "to")
_SUFFIXES = ("", "_2", "_3")
_SLOPES = ("slope", "slope_2", "slope_3", "slope_12", "slope_13", "slope_23", "slope_123")


def scorecard_csv(scores: list[NamedScore]) -> str:
    """Numbers are written in full, so that the table gives the model's scores."""
    rows = [{"score": each.name} | row for each in scores for row in _score_rows(each)]
    bins = [name + suffix for suffix in _SUFFIXES for name in _BIN_COLUMNS]
    order = ["score"] * (len(scores) > 1) + ["term", *bins, "points", *_SLOPES]
    used = {key for row in rows for key in row} | {*_BIN_COLUMNS, "slope"}
    table = pd.DataFrame(rows, columns=[name for name in order if name in used], dtype=object)
    return guarded_csv(table)


def _score_rows(named: NamedScore) -> Iterator[dict[str, Any]]:
    yield {"term": "intercept", "when": "always", "points": named.score.intercept}
    for part in named.score.parts:
        yield from _part_rows(part)
    for label, threshold in named.thresholds:
        yield {"term": "threshold", "when": "total above", "value": label, "from": threshold}


def _part_rows(part: Term | Interaction) -> Iterator[dict[str, Any]]:
    bins, coefficients = cut(part)
    for cell in np.ndindex(*map(len, bins)):
        own = [each[at] for each, at in zip(bins, cell, strict=True)]
        row: dict[str, Any] = {"term": term_name(part)}
        for axis, each, suffix in zip(part.axes, own, _SUFFIXES, strict=False):
            described = {"feature": column_name(axis.feature)} | _describe(each)
            row |= {name + suffix: value for name, value in described.items()}
        for powers in product(*([0, 1] if each.kind == "range" else [0] for each in own)):
            digits = "".join(str(at) for at, power in enumerate(powers, start=1) if power)
            name = {"": "points", "1": "slope"}.get(digits, f"slope_{digits}")
            row[name] = float(coefficients[cell][powers]) + 0.0  # Adding 0 turns -0.0 into 0.0.
        yield row


def _describe(each: Bin) -> dict[str, Any]:
    low, high = (end if math.isfinite(end) else None for end in (each.low, each.high))
    return {"when": each.kind, "value": each.value, "from": low, "to": high}
