"""From a config's `data` section to every task's rows, stacked."""

import hashlib
import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from shapelab.core.errors import InputError
from shapelab.tables.classes import Classes
from shapelab.tables.descriptors import descriptor_names
from shapelab.tables.features import read_features
from shapelab.tables.flags import expand_flags
from shapelab.tables.molecules import with_descriptors, without_empty_smiles
from shapelab.tables.notes import feature_notes, target_notes
from shapelab.tables.parts import Part, PartReader
from shapelab.tables.preparation import Preparation
from shapelab.tables.reading import read_table
from shapelab.tables.roles import choose_features, feature_name, require_columns
from shapelab.tables.row_roles import (
    by_part,
    check_sides,
    read_groups,
    read_sides,
    read_tasks,
    read_times,
    read_weights,
    without_weightless,
)
from shapelab.tables.sampling import keep_largest_tasks, sample_rows
from shapelab.tables.simulations import simulate
from shapelab.tables.spec import DataSpec, Simulation
from shapelab.tables.stacked import Dataset
from shapelab.tables.table import Table

__all__ = ["Dataset", "load_dataset"]


def load_dataset(
    spec: DataSpec,
    folder: Path,
    *,
    classify: bool | None = None,
    finite: bool = False,
    categorical: Collection[str] = (),
    class_order: Sequence[object] | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    announce: Callable[[str], None] = lambda message: None,
) -> Dataset:
    """Read and check every file, or draw the simulation. Paths are relative to `folder`.

    The model has its say through `classify` (None leaves it to each task), `finite` (it cannot take
    infinite features), `categorical` and `class_order`. `seed` draws a simulation or a sample.
    `n_jobs` workers compute descriptors, and `announce` is told before they start.
    """
    if spec.simulation is not None:
        _check_suits(spec.simulation, classify)
        return simulate(spec.simulation, seed)
    paths = {name: _locate(folder, name) for task in spec.files.values() for name in task.paths}
    tables = {name: read_table(path, spec.dialect) for name, path in paths.items()}
    notes = [note for table in tables.values() for note in table.notes]
    tables, features, preparation = _prepare(spec, tables, notes)
    frames = read_features(tables, features, {*spec.categorical, *categorical}, spec.log)

    reader = PartReader(spec, classify, class_order, finite, notes)
    parts = [part for name in spec.files for part in reader.read(name, tables, frames)]
    notes += target_notes(tables, parts)
    if spec.max_rows is not None:
        parts = _sample(spec, parts, spec.max_rows, seed, notes)
    if spec.smiles is not None:
        parts = with_descriptors(parts, reader, features, n_jobs, announce)
    notes += feature_notes(parts)

    y, tasks = np.concatenate([part.y for part in parts]), read_tasks(spec, parts)
    if (sides := read_sides(spec, parts)) is not None:
        check_sides(spec, parts, sides)
    weights = [read_weights(part.table, spec.weight) for part in parts if spec.weight is not None]
    return Dataset(
        _stack(parts, features).rename(columns=lambda column: feature_name(column, spec)),
        y,
        tasks,
        read_groups(spec, parts),
        _task_classes(parts, tasks),
        weights=np.concatenate(weights) if weights else None,
        times=read_times(spec, parts),
        sides=sides,
        preparation=preparation,
        hashes={name: _sha256(path) for name, path in paths.items()},
        notes=notes,
    )


def _locate(folder: Path, name: str) -> Path:
    """The path with no `..` in the middle, unless a link would make that another file."""
    path = folder / Path(name).expanduser()
    plain = Path(os.path.normpath(path))
    return plain if plain.resolve() == path.resolve() else path


def _check_suits(simulation: Simulation, classify: bool | None) -> None:
    if classify not in (None, simulation.classifies):
        gives = "two classes" if simulation.classifies else "several regression tasks"
        suited = "lattice" if simulation.classifies else "bouts"
        raise InputError(
            f"data.simulation: {simulation.kind!r} gives {gives}, which this model does not fit; "
            f"set model.kind to {suited!r}, or choose another simulation"
        )


def _prepare(
    spec: DataSpec, tables: dict[str, Table], notes: list[str]
) -> tuple[dict[str, Table], list[str], Preparation]:
    """The tables as the config's keys for whole files leave them, and their features."""
    require_columns(spec, tables, notes)
    if spec.weight is not None:
        tables = {key: without_weightless(each, spec.weight, notes) for key, each in tables.items()}
    descriptors = []
    if spec.smiles is not None:
        descriptors = descriptor_names()
        tables = {
            key: without_empty_smiles(table, spec.smiles, notes) for key, table in tables.items()
        }
    if spec.largest_tasks is not None:
        column, target = str(spec.task_column), str(spec.target)
        tables = keep_largest_tasks(tables, column, target, spec.largest_tasks, notes)
    flags = {}
    for column in spec.flags:
        if column not in spec.drop:
            tables, flags[column] = expand_flags(tables, column)
    features = choose_features(spec, tables, flags, descriptors, notes)
    return tables, features, Preparation.of(spec, features, flags, descriptors)


def _sample(
    spec: DataSpec, parts: list[Part], max_rows: int, seed: int, notes: list[str]
) -> list[Part]:
    kept = sample_rows(read_tasks(spec, parts), read_groups(spec, parts), max_rows, seed)
    if not kept.all():
        notes.append(
            f"data.max_rows: kept a random sample of at most {max_rows} rows per task, "
            f"{kept.sum()} of {len(kept)} in all"
        )
    return [part.take(own) for part, own in zip(parts, by_part(parts, kept), strict=True)]


def _stack(parts: list[Part], features: list[str]) -> pd.DataFrame:
    X = pd.concat([part.X for part in parts], ignore_index=True)[features]
    # Stacking loses the type of a categorical column that some part lacks.
    kinds = {
        name: kind for part in parts for name, kind in part.X.dtypes.items() if kind == "category"
    }
    for name, kind in kinds.items():
        X[name] = X[name].astype(kind).cat.remove_unused_categories()
    return X


def _task_classes(parts: list[Part], tasks: np.ndarray) -> dict[str, Classes]:
    """Tasks that are stacked in one column share its classes, and each needs two of them."""
    found = {}
    seen: dict[str, set[int]] = {}
    for part, own in zip(parts, by_part(parts, tasks), strict=True):
        if part.classes is not None:
            for task in pd.unique(own):
                found[task] = part.classes
                seen.setdefault(task, set()).update(np.unique(part.y[own == task]))
    for task, codes in seen.items():
        if len(codes) < 2:
            raise InputError(
                f"task {task!r} has one class only, {found[task].labels.tolist()[codes.pop()]!r}; "
                "add rows of another class, or leave the task out"
            )
    return found


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
