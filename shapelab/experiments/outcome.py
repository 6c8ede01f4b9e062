"""What a protocol hands over to be stored."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd


class Score(NamedTuple):
    """A row of `scores.csv`."""

    model: str
    task: str
    split: str
    metric: str
    value: float


@dataclass(frozen=True)
class Outcome:
    """Tables by file name without the ending, and the final model."""

    tables: dict[str, pd.DataFrame]
    model: Any
