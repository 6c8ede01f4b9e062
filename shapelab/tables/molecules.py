"""Join descriptors to the rows of files with a SMILES column, and name the rows that have none."""

from collections.abc import Callable

from shapelab.core.errors import InputError, counted, listing
from shapelab.tables.descriptors import describe
from shapelab.tables.parts import Part, PartReader
from shapelab.tables.table import Table


def without_empty_smiles(table: Table, column: str, notes: list[str]) -> Table:
    """These rows go first, since the column may also be the id, which cannot be empty."""
    if column not in table.cells:
        return table
    empty = (table.cells[column] == "").to_numpy(bool)
    if empty.all():
        raise InputError(f"{table.path}: column {column!r} is empty; check data.smiles")
    if empty.any():
        notes.append(
            f"{table.path.name}: left out {counted(empty.sum())} whose {column!r} is empty: "
            f"rows {listing(table.cells.index[empty].tolist())}"
        )
    return table.subset(~empty)


def with_descriptors(
    parts: list[Part],
    reader: PartReader,
    features: list[str],
    n_jobs: int,
    announce: Callable[[str], None],
) -> list[Part]:
    """The parts with the descriptors among `features`, less the rows that RDKit cannot read."""
    column = reader.spec.smiles
    smiles = {
        at: part.table.cells[column] for at, part in enumerate(parts) if column in part.table.cells
    }
    described = describe((each for cells in smiles.values() for each in cells), n_jobs, announce)
    wanted = described[[name for name in described if name in features]]
    joined = list(parts)
    failures: dict[str, dict[int, str]] = {}
    for at, cells in smiles.items():
        part, readable = parts[at], cells.isin(described.index).to_numpy(bool)
        if not readable.any():
            way_out = f"RDKit can read no SMILES for {part.target!r}: check data.smiles"
            part.table.refuse(str(column), ~readable, way_out)
        if not readable.all():
            failures.setdefault(part.table.path.name, {}).update(cells[~readable].to_dict())
        joined[at] = reader.join(part.take(readable), wanted)
    for path, rows in failures.items():
        named = listing(f"row {number}: {rows[number][:60]}" for number in sorted(rows))
        reader.notes.append(
            f"{path}: left out {counted(len(rows))} whose SMILES RDKit cannot read: {named}"
        )
    return joined
