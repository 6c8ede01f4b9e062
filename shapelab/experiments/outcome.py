"""What a protocol hands over to be stored."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd


class Score(NamedTuple):
    """A row of `scores.csv`."""

    model: str
    task: str
    split: str
    metric: str
    value: float


@dataclass
class Outcome:
    """Tables by file name without the ending, and the final model, as far as a run has come.

    A table that is here may have been saved, so a protocol replaces it and never edits it.
    """

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    model: Any = None


def point_cells(point: dict[str, Any]) -> dict[str, Any]:
    """A grid point as a row of `path.csv`, with lists and mappings as JSON."""
    return {
        key: json.dumps(value) if isinstance(value, list | dict) else value
        for key, value in point.items()
    }
