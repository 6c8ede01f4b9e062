"""Keep part of the data: the largest tasks, or a random sample of each task."""

from collections import Counter

import numpy as np
import pandas as pd

from shapelab.core.compiled import Ints, Mask
from shapelab.core.errors import InputError, counted
from shapelab.tables.table import Table


def keep_largest_tasks(
    tables: dict[str, Table], column: str, target: str, n_tasks: int, notes: list[str]
) -> dict[str, Table]:
    """The rows of the tasks that have the target most often in the first table.

    Names decide a tie.
    """
    table = next(iter(tables.values()))
    unnamed = table.missing(column)
    if unnamed.any():
        notes.append(
            f"{table.path.name}: {column!r} is missing in {counted(unnamed.sum())}, left out"
        )
    sizes = Counter(table.cells[column][~unnamed & ~table.missing(target)])
    if not sizes:
        raise InputError(f"{table.path}: no row has both {column!r} and {target!r}; fill them in")
    largest = sorted(sizes, key=lambda task: (-sizes[task], task))[:n_tasks]
    kept = {
        key: each.subset(each.cells[column].isin(largest).to_numpy(bool))
        for key, each in tables.items()
    }
    n_others = sum(len(tables[key].cells) - len(kept[key].cells) for key in kept) - unnamed.sum()
    if len(sizes) != n_tasks or n_others:
        notes.append(
            f"{table.path.name}: kept the {len(largest)} largest of {len(sizes)} tasks, and left "
            f"out {counted(n_others)} of the others"
        )
    return kept


def sample_rows(tasks: np.ndarray, groups: Ints, max_rows: int, seed: int) -> Mask:
    """Each task's first `max_rows` rows, in one random order of the groups.

    As the order is shared, tasks tend to keep the same groups, and a larger sample holds a smaller.
    """
    generator = np.random.default_rng(seed)
    place = generator.permutation(groups.max() + 1)[groups]
    order = np.lexsort((generator.random(len(groups)), place))
    earlier = pd.Series(order).groupby(tasks[order]).cumcount().to_numpy()
    kept = np.empty(len(groups), dtype=bool)
    kept[order] = earlier < max_rows
    return kept
