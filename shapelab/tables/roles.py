"""Match the columns that a config names with those of its files, and choose the features."""

from shapelab.core.errors import InputError, listing, suggestion
from shapelab.tables.preparation import logged_name
from shapelab.tables.spec import DataSpec
from shapelab.tables.table import Table


def require_columns(spec: DataSpec, tables: dict[str, Table], notes: list[str]) -> None:
    """Check the columns that are not features. Adds a note on each file that can do without one."""
    for task, file in spec.files.items():
        key = f"tasks.{task}.target" if spec.tasks else "targets" if spec.targets else "target"
        for path in file.paths:
            tables[path].require(file.target, f"data.{key}")
    for key in ("task_column", "weight", "time", "split_column"):
        for table in tables.values():
            if (named := getattr(spec, key)) is not None:
                table.require(named, f"data.{key}")
    for key, column, effect in [
        ("id", spec.id, "each of its rows is a group of its own"),
        ("smiles", spec.smiles, "no descriptors are computed for it"),
    ]:
        if column is None:
            continue
        lacking = [table for table in tables.values() if column not in table.cells]
        for table in lacking:
            misspelt = column.casefold() in map(str.casefold, table.cells)
            if misspelt or len(lacking) == len(tables):
                table.require(column, f"data.{key}")
            notes.append(f"{table.path.name} has no column {column!r}, so {effect}")


def choose_features(
    spec: DataSpec,
    tables: dict[str, Table],
    flags: dict[str, list[str]],
    descriptors: list[str],
    notes: list[str],
) -> list[str]:
    """The features, in order. `flags` has the names that stand for each column of sets."""
    fitted = [tables[path] for path in dict.fromkeys(task.path for task in spec.files.values())]
    columns = [name for table in fitted for name in table.cells]
    known = dict.fromkeys(columns + descriptors)
    for key in ("features", "drop", "log", "flags", "categorical"):
        choices = dict.fromkeys(columns) if key in ("flags", "categorical") else known
        for name in getattr(spec, key) or []:
            if name not in choices:
                files = " or ".join(str(table.path) for table in fitted)
                raise InputError(
                    f"data.{key}: no column {name!r} in {files}; {suggestion(name, choices)}"
                )
    left_out = {*spec.drop, *spec.reserved}
    wanted = [
        name for name in (known if spec.features is None else spec.features) if name not in left_out
    ]
    expanded = dict.fromkeys(each for name in wanted for each in flags.get(name, [name]))
    if not (features := [name for name in expanded if name not in left_out]):
        raise InputError("no feature column is left; check data.features and data.drop")
    for name in spec.log:
        if name in expanded and (logged := feature_name(name, spec)) in features:
            raise InputError(f"data.log: there is already a column {logged!r}; rename or drop it")
    for task in spec.files.values():
        for name in tables[task.path].cells.columns.intersection([*features, spec.smiles]):
            tables[task.paths[-1]].require(name, "data.test_path")
    for table in fitted:
        computed = set(descriptors if spec.smiles in table.cells else [])
        _check_file(table, features, computed, notes)
    return features


def feature_name(column: str, spec: DataSpec) -> str:
    """A logged feature is renamed, so that a saved model is not fed the raw column by mistake."""
    return logged_name(column) if column in spec.log else column


def _check_file(table: Table, features: list[str], computed: set[str], notes: list[str]) -> None:
    if twice := [name for name in features if name in computed and name in table.cells]:
        raise InputError(
            f"{table.path}: {listing(twice)} would also be computed from data.smiles; rename "
            "the file's columns, or remove data.smiles to use them alone"
        )
    absent = [name for name in features if name not in table.cells and name not in computed]
    if len(absent) == len(features):
        raise InputError(
            f"{table.path} has none of the features ({listing(absent)}); add some, or leave its "
            "task out"
        )
    if absent:
        notes.append(f"{table.path.name} lacks {listing(absent)}, which count as blank there")
