"""Open stored runs, and check their tables before anything is built on them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from shapelab.core.errors import InputError, listing
from shapelab.core.run_folder import RUN_FILE, RunRecord, read_csv, read_record
from shapelab.core.text import open_text

_LONGEST_SLUG = 60
_WAY_OUT = "restore it, or repeat the train or sweep command that wrote the folder"

# The columns that are read: text, then numbers, then numbers that may be blank.
_COLUMNS = {
    "scores": ("model task split metric", "", "value"),
    "warnings": ("job message", "", ""),
    "missing": ("stage job parameters reason", "", "n_jobs"),
    "timings": ("job selector", "seconds", ""),
    "fits": ("model split status", "", "gap n_iter"),
    "terms": ("task output feature shape declared", "spread", "n_knots"),
    "curves": ("task output feature", "x value knot", "low high truth"),
    "levels": ("task output feature level kind", "value rows", "low high"),
    "histograms": ("task feature label", "left right rows", ""),
    "interactions": ("task output first second third relation origin", "term spread", ""),
    "heat_maps": (
        "task output first_label second_label third_label",
        "term column row slice value joint",
        "",
    ),
    "calibration": ("label", "rows predicted observed", "low high"),
    "constraints": (
        "task feature constraint metric",
        "rows flattened",
        "constrained free cost low high",
    ),
    "choices": ("split", "point", ""),
    "features": ("task feature role", "order", "gain_share"),
    "unusable_features": ("task feature reason", "", ""),
    "substitutes": ("feature substitute", "correlation", ""),
    "limits": ("task", "blocks weakest_share limiting", ""),
    "models": ("model task selector refit feature_set", "n_features", "n_universal"),
    "predictions": ("model task group", "row weight target prediction", "error"),
    "target_correlations": ("first second", "n_shared", "spearman"),
    "feature_correlations": ("first second", "", "correlation"),
    "clusters": ("feature role", "cluster", ""),
    "tsne": ("task", "x y", ""),
    "stability": (
        "selection task penalty note",
        "",
        "rows mean_size stability variance low high p_value cohens_d cluster_stability "
        "cluster_low cluster_high",
    ),
    "frequencies": ("selection task feature", "frequency", ""),
    "recovery": ("selector parameters", "repeats rate low high", "penalty"),
}
_SELECTOR_PATH = ("selector task", "point n_universal n_features chosen", "explained_variance")
# The columns that tell a table's rows apart.
_KEYS = {
    "scores": "model task split metric",
    "terms": "task output feature",
    "interactions": "task output term",
    "heat_maps": "task output term column row slice",
    "constraints": "task feature metric",
    "features": "task feature",
    "models": "model task",
    "predictions": "model task row",
    "target_correlations": "first second",
    "feature_correlations": "first second",
    "clusters": "feature",
    "frequencies": "selection task feature",
}


class Published(BaseModel):
    rows: int | None = None
    features: int | None = None
    classes: str | int | None = None
    accuracy: dict[str, float] = {}
    accuracy_sd: dict[str, float] = {}
    recovery: dict[str, float] = {}


class _Model(BaseModel):
    kind: str
    loss: str | None = None
    multi_class: str | None = None
    quantile: float | None = None


class _Evaluation(BaseModel):
    folds: int = 0
    metric: str | None = None
    bootstrap: int = 0


class _Stability(BaseModel):
    repeats: int


class Settings(BaseModel):
    """The part of a run's config that the report reads."""

    seed: int = 0
    model: _Model
    evaluation: _Evaluation = _Evaluation()
    stability: _Stability | None = None
    published: Published | None = None

    @property
    def metric(self) -> str:
        """The metric on which a lattice model is swept and compared."""
        return self.evaluation.metric or "accuracy"

    @property
    def path_columns(self) -> tuple[str, str, str]:
        if self.model.kind != "lattice":
            return _SELECTOR_PATH
        return "", "point chosen", f"{self.metric} {self.metric}_sd"


@dataclass(frozen=True)
class Run:
    """`label` is shown and `slug` starts file names. A table that was not stored has no rows."""

    label: str
    slug: str
    record: RunRecord
    settings: Settings
    tables: dict[str, pd.DataFrame]

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    @property
    def kind(self) -> str:
        return self.settings.model.kind

    @property
    def is_lattice(self) -> bool:
        return self.kind == "lattice"

    @property
    def classifies(self) -> bool:
        return self.record.data.classes is not None

    @property
    def published(self) -> Published:
        return self.settings.published or Published()

    @property
    def tasks(self) -> list[str]:
        return list(self.record.data.rows)

    @property
    def path_parameters(self) -> list[str]:
        fixed = " ".join(self.settings.path_columns).split()
        return [column for column in self["path"] if column not in fixed]

    def of_task(self, task: str) -> "Run":
        own = {
            name: rows[rows["task"] == task] if "task" in rows else rows
            for name, rows in self.tables.items()
        }
        return replace(self, tables=own)


def open_runs(folders: Sequence[Path]) -> list[Run]:
    """Open each folder once. Runs that share a name are numbered in the order given."""
    distinct = {folder.resolve(): folder for folder in folders}
    runs = [open_run(folder) for folder in distinct.values()]
    labels = _numbered((run.label for run in runs), "{} ({})")
    return [
        replace(run, label=label, slug=slug)
        for run, label, slug in zip(runs, labels, slugs(run.slug for run in runs), strict=True)
    ]


def open_run(folder: Path) -> Run:
    if not (folder / RUN_FILE).is_file():
        raise InputError(
            f"{folder} is not a run, as there is no {folder / RUN_FILE}; give a folder that "
            "shapelab train or shapelab sweep wrote"
        )
    record = read_record(folder)
    try:
        settings = Settings.model_validate(record.config)
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise _damaged(folder / RUN_FILE, f"the config's {key} is missing or wrong") from None

    if record.partial:
        present = [name for name in record.files if (folder / name).exists()]
        record = record.model_copy(update={"files": present})
    tables = {}
    for name, columns in (_COLUMNS | {"path": settings.path_columns}).items():
        file = folder / f"{name}.csv"
        table = _read(file) if file.name in record.files else pd.DataFrame()
        tables[name] = _checked(table, file, *(group.split() for group in columns))
    if tables["scores"].empty and not record.partial:
        raise _damaged(folder / "scores.csv", "it has no rows")
    label = f"{record.name} (partial)" if record.partial else record.name
    return Run(label, slugs([record.name])[0], record, settings, tables)


def slugs(names: Iterable[str]) -> list[str]:
    """Distinct names of a-z, 0-9 and `_`, which are safe on any file system."""
    plain = (unicodedata.normalize("NFKD", name).encode("ascii", "ignore") for name in names)
    words = ("_".join(re.findall("[a-z0-9]+", name.decode().lower())) for name in plain)
    return _numbered((name[:_LONGEST_SLUG] or "run" for name in words), "{}_{}")


def _numbered(names: Iterable[str], pattern: str) -> list[str]:
    taken: list[str] = []
    for name in names:
        choices = (pattern.format(name, n) if n > 1 else name for n in count(1))
        taken.append(next(choice for choice in choices if choice not in taken))
    return taken


def _read(file: Path) -> pd.DataFrame:
    if not file.exists():
        raise InputError(f"{file} is missing; {_WAY_OUT}")
    with open_text(file) as opened:
        text = opened.read()
    # A file cut in the middle of a number would still parse.
    if not text.endswith("\n"):
        raise _damaged(file, "it is cut short")
    try:
        return read_csv(file) if text.strip() else pd.DataFrame()
    except ValueError:
        raise _damaged(file, "it is not a CSV table") from None


def _checked(
    table: pd.DataFrame, file: Path, text: list[str], numbers: list[str], optional: list[str]
) -> pd.DataFrame:
    if table.columns.empty:
        kinds = dict.fromkeys(text, str) | dict.fromkeys(numbers + optional, float)
        return pd.DataFrame({column: np.empty(0, kind) for column, kind in kinds.items()})
    if absent := [column for column in text + numbers + optional if column not in table]:
        raise _damaged(file, f"it lacks the columns {listing(absent)}")
    if not isinstance(table.index, pd.RangeIndex):
        raise _damaged(file, "its rows have more cells than its header")
    kinds = table.dtypes
    for column in text:
        if kinds[column] != "str" or table[column].hasnans:
            table[column] = table[column].astype(object).fillna("").astype(str)
    for column in numbers + optional:
        if kinds[column].kind in "biuf" and np.isfinite(cells := table[column].to_numpy()).all():
            table[column] = cells.astype(float)
            continue
        values = pd.to_numeric(table[column], errors="coerce").astype(float)
        bad = ~np.isfinite(values) if column in numbers else values.isna() & table[column].notna()
        if bad.any():
            raise _damaged(file, f"column {column!r}, row {bad.argmax() + 2} is not a number")
        table[column] = values
    if (key := _KEYS.get(file.stem)) and (repeated := table.duplicated(key.split())).any():
        raise _damaged(file, f"row {repeated.argmax() + 2} repeats an earlier one")
    return table


def _damaged(file: Path, fault: str) -> InputError:
    return InputError(f"{file} is damaged: {fault}; {_WAY_OUT}")
