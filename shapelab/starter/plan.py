"""Choose the `data` section for some files and targets, and check it by loading the data."""

import os
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from shapelab.core.errors import InputError
from shapelab.core.text import COMPRESSED
from shapelab.starter.columns import Column, describe_column
from shapelab.starter.trends import find_giveaways
from shapelab.tables.dataset import Dataset, load_dataset
from shapelab.tables.dialect import Dialect
from shapelab.tables.reading import read_table
from shapelab.tables.spec import DataSpec
from shapelab.tables.table import Table

_AFFIRMATIVE = ("yes", "y", "t", "positive", "pos", "present")


@dataclass(frozen=True)
class Plan:
    """`section` is the config's `data`. `data` is None where there are only molecules to load."""

    section: dict[str, Any]
    columns: dict[str, Column]
    data: Dataset | None

    @property
    def notes(self) -> list[str]:
        aside = [column for column in self.columns.values() if column.use in ("id", "drop")]
        notes = [f"set {column.name!r} aside: {column.about}" for column in aside]
        if self.data is None:
            return notes
        giveaways = [] if self.selects else find_giveaways(self.data.X, self.data.y)
        advice = "all but gives the target away; if it is not known in advance, add it to data.drop"
        return [*self.data.notes, *notes, *(f"{name!r} {advice}" for name in giveaways)]

    @property
    def selects(self) -> bool:
        """Several tasks, or hundreds of descriptors, call for BoUTS."""
        return bool({"tasks", "targets", "task_column", "smiles"} & set(self.section))


def file_stem(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).stem


def plan_data(files: list[Path], targets: list[str], given: dict[str, Any], folder: Path) -> Plan:
    """`given` holds the keys that the user has set, and `folder` is where the config will be."""
    reading = {key: value for key, value in given.items() if key in Dialect.model_fields}
    tables = [read_table(path, Dialect.parse(reading, "--set")) for path in dict.fromkeys(files)]
    section = _layout(tables, list(dict.fromkeys(targets)), folder) | given
    spec = DataSpec.parse(section, "--set")
    settled = {*spec.reserved, *spec.drop, *spec.flags}
    names = dict.fromkeys(name for table in tables for name in table.cells)
    tables = [_with_a_target(table, targets) for table in tables]
    columns = {
        name: Column(name, "coded", "category")
        if name in spec.categorical
        else describe_column([table for table in tables if name in table.cells], name)
        for name in names
        if name not in settled and name in (spec.features or names)
    }
    # The first of each kind gets the role. Without RDKit, molecules get it only if they must.
    alone = not any(column.is_feature for column in columns.values())
    for role in ("id", "smiles"):
        for name, column in columns.items():
            if column.use == role:
                if role not in section and (role == "id" or alone or find_spec("rdkit")):
                    section[role] = name
                else:
                    hint = "; with the chem extra, name it as data.smiles" * (role == "smiles")
                    columns[name] = replace(column, use="drop", about=column.about + hint)
    for key, use in [("drop", "drop"), ("categorical", "coded")]:
        found = [name for name, column in columns.items() if column.use == use]
        if listed := list(dict.fromkeys([*getattr(spec, key), *found])):
            section[key] = listed
    if "smiles" in section:
        section.setdefault("id", section["smiles"])
        return Plan(section, columns, None)  # Descriptors take minutes, which is for `train`.
    plan = Plan(section, columns, None)
    if alone and not spec.flags:
        reasons = "; ".join(f"{name!r} is {column.about}" for name, column in columns.items())
        raise InputError(f"{files[0]} has no column to predict from; add one. {reasons}")
    data = load_dataset(DataSpec.parse(section, "--set"), folder, finite=not plan.selects)
    if (label := _rare_event(data, spec)) is not None and not plan.selects:
        section["positive"] = label
        data = load_dataset(DataSpec.parse(section, "--set"), folder, finite=True)
    return replace(plan, data=data)


def _with_a_target(table: Table, targets: list[str]) -> Table:
    """A row of units or totals has no target, and should not count against a column."""
    known = np.any([~table.missing(name) for name in targets if name in table.cells], axis=0)
    return table.subset(known) if known.any() else table


def _rare_event(data: Dataset, spec: DataSpec) -> str | None:
    """Of two words such as "bad" and "good", the rarer, unless it is the positive class already."""
    labels = data.classes.labels.tolist() if data.classes else []
    if len(labels) != 2 or spec.positive or not isinstance(labels[1], str):
        return None
    return labels[0] if data.y.mean() > 0.5 and labels[1].lower() not in _AFFIRMATIVE else None


def _layout(tables: list[Table], targets: list[str], folder: Path) -> dict[str, Any]:
    """Every file gives a task for each of the targets that it has."""
    for target in targets:
        if not any(target in table.cells for table in tables):
            tables[0].require(target, "--target")
    if len(tables) == 1:
        named = {"target": targets[0]} if len(targets) == 1 else {"targets": targets}
        return {"path": _relative(tables[0].path, folder), **named}
    stems = [file_stem(table.path) for table in tables]
    tasks: dict[str, dict[str, str]] = {}
    for number, (stem, table) in enumerate(zip(stems, tables, strict=True), start=1):
        if not (own := [target for target in targets if target in table.cells]):
            table.require(targets[0], "--target")
        for target in own:
            name = f"{stem}_{number}" if stems.count(stem) > 1 else stem
            name += f"_{target}" * (len(own) > 1)
            tasks[name] = {"path": _relative(table.path, folder), "target": target}
    return {"tasks": tasks}


def _relative(path: Path, folder: Path) -> str:
    """A path that stays right when the project moves, unless the two share only the root."""
    place, folder = path.parent.resolve() / path.name, folder.resolve()
    if place.parts[:2] != folder.parts[:2]:
        return place.as_posix()
    return Path(os.path.relpath(place, folder)).as_posix()
