"""From a config's `data` section to every task's rows, stacked."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from shapelab.core.compiled import Ints
from shapelab.core.errors import InputError
from shapelab.tables.descriptors import descriptor_names
from shapelab.tables.flags import expand_flags
from shapelab.tables.molecules import with_descriptors, without_empty_smiles
from shapelab.tables.parts import Part, PartReader
from shapelab.tables.reading import read_table
from shapelab.tables.roles import choose_features, feature_name, require_columns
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
    classify: bool,
    allow_blanks: bool,
    seed: int = 0,
    n_jobs: int = 1,
    announce: Callable[[str], None] = lambda message: None,
) -> Dataset:
    """Read and check every file, or draw the simulation. Paths are relative to `folder`.

    `seed` draws a simulation or a sample. `n_jobs` workers compute descriptors, and `announce` is
    told before they start.
    """
    if spec.simulation is not None:
        _check_suits(spec.simulation, classify)
        return simulate(spec.simulation, seed)
    paths = {file.path: folder / Path(file.path).expanduser() for file in spec.files.values()}
    tables = {name: read_table(path, spec.columns, spec.encoding) for name, path in paths.items()}
    notes = [note for table in tables.values() for note in table.notes]
    tables, features = _prepare(spec, tables, notes)
    frames = {name: _numbers(table, features) for name, table in tables.items()}

    reader = PartReader(spec, classify, allow_blanks, notes)
    parts, classes = [], None
    for file in spec.files.values():
        part, classes = reader.read(tables[file.path], frames[file.path], file.target)
        parts.append(part)
    if spec.max_rows is not None:
        parts = _sample(spec, parts, spec.max_rows, seed, notes)
    if spec.smiles is not None:
        parts = with_descriptors(parts, reader, features, n_jobs, announce)

    X = pd.concat([part.X for part in parts], ignore_index=True)[features]
    return Dataset(
        X.rename(columns=lambda column: feature_name(column, spec)),
        np.concatenate([part.y for part in parts]),
        _tasks(spec, parts),
        _groups(spec, parts),
        classes,
        {name: _sha256(path) for name, path in paths.items()},
        notes,
    )


def _check_suits(simulation: Simulation, classify: bool) -> None:
    if simulation.classifies != classify:
        gives = "two classes" if simulation.classifies else "several regression tasks"
        suited = "lattice" if simulation.classifies else "bouts"
        raise InputError(
            f"data.simulation: {simulation.kind!r} gives {gives}, which this model does not fit; "
            f"set model.kind to {suited!r}, or choose another simulation"
        )


def _prepare(
    spec: DataSpec, tables: dict[str, Table], notes: list[str]
) -> tuple[dict[str, Table], list[str]]:
    """The tables as the config's keys for whole files leave them, and the features."""
    require_columns(spec, tables, notes)
    descriptors = []
    if spec.smiles is not None:
        descriptors = descriptor_names()
        tables = {
            key: without_empty_smiles(table, spec.smiles, notes) for key, table in tables.items()
        }
    if spec.largest_tasks is not None:
        ((key, table),) = tables.items()
        column, target = str(spec.task_column), str(spec.target)
        tables = {key: keep_largest_tasks(table, column, target, spec.largest_tasks, notes)}
    flags = {}
    for column in spec.flags:
        if column not in spec.drop:
            tables, flags[column] = expand_flags(tables, column)
    return tables, choose_features(spec, list(tables.values()), flags, descriptors, notes)


def _numbers(table: Table, features: list[str]) -> pd.DataFrame:
    way_out = "correct it, code the column as numbers, or list it in data.flags or data.drop"
    own = {name: table.numbers(name, way_out) for name in features if name in table.cells}
    return pd.DataFrame(own, index=table.cells.index)


def _sample(
    spec: DataSpec, parts: list[Part], max_rows: int, seed: int, notes: list[str]
) -> list[Part]:
    kept = sample_rows(_tasks(spec, parts), _groups(spec, parts), max_rows, seed)
    if not kept.all():
        notes.append(
            f"data.max_rows: kept a random sample of at most {max_rows} rows per task, "
            f"{kept.sum()} of {len(kept)} in all"
        )
    ends = np.cumsum([len(part.y) for part in parts])
    return [part.take(own) for part, own in zip(parts, np.split(kept, ends[:-1]), strict=True)]


def _tasks(spec: DataSpec, parts: list[Part]) -> np.ndarray:
    if spec.task_column is not None:
        return parts[0].table.names(spec.task_column)
    return np.repeat(np.array(list(spec.files), object), [len(part.y) for part in parts])


def _groups(spec: DataSpec, parts: list[Part]) -> Ints:
    """Without an id, a row that serves several tasks is still one group."""
    files = list(dict.fromkeys(part.table.path for part in parts))
    ids = [
        part.table.names(spec.id)
        if spec.id is not None and spec.id in part.table.cells
        else part.X.index.to_numpy() + (files.index(part.table.path) << 40)
        for part in parts
    ]
    return pd.factorize(np.concatenate(ids), sort=True)[0]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
