"""The stored form of a run: `run.json`, and the files that it lists."""

import json
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from shapelab.core.csv_text import guarded_csv
from shapelab.core.errors import InputError
from shapelab.core.text import open_text
from shapelab.core.validation import Checked

FORMAT = "shapelab-run"
FORMAT_VERSION = 1
RUN_FILE = "run.json"

Command = Literal["train", "sweep"]

_TEXT_COLUMNS = (
    "model",
    "task",
    "split",
    "feature",
    "substitute",
    "first",
    "second",
    "selector",
    "parameters",
    "note",
    "job",
    "message",
    "stage",
    "reason",
    "third",
    "output",
    "label",
    "level",
    "first_label",
    "second_label",
    "third_label",
)


class DataSummary(Checked):
    """`rows` is by task and `sha256` is by file.

    `classes` names a lattice classifier's classes in order. Of two, `positive` describes the later.
    """

    rows: dict[str, int]
    n_features: int
    n_target_values: int
    positive: str | None
    classes: list[str] | None = None
    sha256: dict[str, str]
    notes: list[str]


class RunRecord(Checked):
    """A `partial` run has failed jobs, was stopped or is still going. It may lack listed files."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    name: str
    command: Command
    config: dict[str, Any]
    data: DataSummary
    splits: Literal["random", "groups", "time", "given"] = "random"
    versions: dict[str, str]
    partial: bool = False
    files: list[str] = Field(default_factory=list)

    def same_run(self, other: "RunRecord") -> bool:
        progress = {"partial", "files"}
        return self.model_dump(exclude=progress) == other.model_dump(exclude=progress)


def read_record(folder: Path) -> RunRecord:
    path = folder / RUN_FILE
    with open_text(path) as file:
        text = file.read()
    try:
        content = json.loads(text)
    except ValueError:
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path} is not the record of a shapelab run; use another folder")
    if (version := content.get("format_version")) != FORMAT_VERSION:
        raise InputError(f"{path} has the newer format {version!r}; upgrade shapelab")
    record = RunRecord.parse(content, str(path))
    if any(Path(name).name != name or name in ("", "..") for name in record.files):
        raise InputError(f"{path} lists a file outside its folder; use another folder")
    return record


def write_csv(table: pd.DataFrame, path: Path) -> None:
    path.write_bytes(guarded_csv(table).encode())


def read_csv(path: Path) -> pd.DataFrame:
    """A table written by `write_csv`. Names stay text, even `NA` or `010`."""
    names = dict.fromkeys(_TEXT_COLUMNS, lambda cell: cell.removeprefix("'"))
    with open_text(path) as file:
        return pd.read_csv(file, converters=names, keep_default_na=False, na_values=[""])
