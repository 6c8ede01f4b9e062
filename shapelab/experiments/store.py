"""Write a run's folder without losing what was there."""

import platform
from importlib.metadata import version
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from shapelab import __version__
from shapelab.config.loading import ConfigFile
from shapelab.core.errors import InputError
from shapelab.core.model_file import add_preparation
from shapelab.core.run_folder import (
    RUN_FILE,
    Command,
    DataSummary,
    RunRecord,
    read_record,
    write_csv,
)
from shapelab.experiments.outcome import Outcome
from shapelab.tables.dataset import Dataset
from shapelab.tables.preparation import Preparation
from shapelab.tables.splitting import split_kind

_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "lightgbm")
_MODEL_FILE = "model.json"
_TABLES = (
    "scores",
    "fits",
    "terms",
    "features",
    "evaluated_features",
    "unusable_features",
    "substitutes",
    "limits",
    "curves",
    "levels",
    "histograms",
    "interactions",
    "heat_maps",
    "calibration",
    "constraints",
    "path",
    "choices",
    "models",
    "predictions",
    "target_correlations",
    "feature_correlations",
    "clusters",
    "tsne",
    "stability",
    "frequencies",
    "recovery",
    "warnings",
    "timings",
)


def describe_run(command: Command, source: ConfigFile, data: Dataset) -> RunRecord:
    summary = DataSummary(
        rows={task: int((data.tasks == task).sum()) for task in data.task_names},
        n_features=data.X.shape[1],
        n_target_values=data.classes.n_values if data.classes else len(set(data.y)),
        positive=data.classes.positive if data.classes else None,
        classes=[str(label) for label in data.classes.labels] if data.classes else None,
        sha256=data.hashes,
        notes=data.notes,
    )
    versions = {"shapelab": __version__, "python": platform.python_version()}
    return RunRecord(
        name=source.path.stem,
        command=command,
        config=source.config.model_dump(mode="json"),
        data=summary,
        splits=split_kind(data),
        versions=versions | {library: version(library) for library in _LIBRARIES},
    )


def prepare_folder(folder: Path) -> None:
    """Make sure, before any work, that results can go to `folder` and replace nobody's files."""
    try:
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        TemporaryDirectory(dir=existing).cleanup()
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror}; choose another --out"
        ) from None
    earlier = _earlier_run(folder)
    for name in [_MODEL_FILE, *(f"{table}.csv" for table in _TABLES)]:
        if (folder / name).exists() and (earlier is None or name not in earlier.files):
            raise InputError(
                f"{folder / name} was not written by shapelab, and a run could replace it; move "
                "it, or choose another --out"
            )


def store_run(
    folder: Path, record: RunRecord, outcome: Outcome, preparation: Preparation
) -> Path | None:
    """Write the run. If the folder held a different one, returns where that has been moved."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
        staged = Path(scratch)
        for name, table in outcome.tables.items():
            write_csv(table, staged / f"{name}.csv")
        outcome.model.save(staged / _MODEL_FILE)
        add_preparation(staged / _MODEL_FILE, preparation)
        record = record.model_copy(update={"files": sorted(path.name for path in staged.iterdir())})
        (staged / RUN_FILE).write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")

        earlier, archive = _earlier_run(folder), None
        if earlier is not None and earlier != record:
            archive = next(p for n in count(1) if not (p := folder / "earlier" / str(n)).exists())
            archive.mkdir(parents=True)
            _move([*earlier.files, RUN_FILE], folder, archive)
        # The record moves in first and out last, so it always owns the files beside it.
        _move([RUN_FILE, *record.files], staged, folder)
    return archive


def _earlier_run(folder: Path) -> RunRecord | None:
    return read_record(folder) if (folder / RUN_FILE).exists() else None


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).exists():
            (source / name).replace(target / name)
