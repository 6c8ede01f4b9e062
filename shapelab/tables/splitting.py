"""Divide a data set's rows, never parting the rows of one group."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from shapelab.core.compiled import Ints
from shapelab.core.errors import InputError
from shapelab.tables.dataset import Dataset

SIDES = ("train", "validation", "test")
# R2 is undefined on fewer rows.
_FEWEST_ROWS = 2


def stratified_folds(data: Dataset, n_folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """The training and test rows of each fold, with the classes in even proportion."""
    grouped = len(np.unique(data.groups)) < len(data.groups)
    rarest = min(len(np.unique(data.groups[data.y == label])) for label in (0, 1))
    if rarest < n_folds:
        raise InputError(
            f"evaluation.folds is {n_folds}, but the rarer class has only {rarest} "
            f"{'id' if grouped else 'row'}(s); use fewer folds or more data"
        )
    if grouped:
        splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
        return list(splitter.split(data.y, data.y, data.groups))
    return list(StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(data.y, data.y))


def overlap_split(data: Dataset, shares: Sequence[float], seed: int) -> dict[str, Dataset]:
    """The BoUTS paper's split of tasks that share ids, into the three `SIDES`.

    Groups that occur in the same set of tasks form a stratum, and each stratum is divided at random
    in the given shares. So every task gets those shares, and no group is on two sides.
    """
    names, task_of_row = np.unique(data.tasks, return_inverse=True)
    group_of_row = np.unique(data.groups, return_inverse=True)[1]
    sizes = np.zeros((group_of_row.max() + 1, len(names)))
    np.add.at(sizes, (group_of_row, task_of_row), 1)
    patterns, stratum_of_group = np.unique(sizes > 0, axis=0, return_inverse=True)

    generator, wanted = np.random.default_rng(seed), np.array(shares)
    side_of_group = np.empty(len(sizes), dtype=np.int64)
    placed = np.zeros((len(SIDES), len(names)))
    for stratum in np.argsort(-patterns.sum(axis=1), kind="stable"):
        groups = generator.permutation(np.flatnonzero(stratum_of_group.ravel() == stratum))
        sides = np.repeat(np.arange(len(SIDES)), (wanted * len(groups) + 1e-9).astype(int))
        side_of_group[groups[: len(sides)]] = sides
        np.add.at(placed, sides, sizes[groups[: len(sides)]])
        # What rounding leaves over goes where its tasks are shortest. Otherwise many small strata
        # would all round the same way.
        for group in groups[len(sides) :]:
            shortfall = np.outer(wanted, placed.sum(axis=0) + sizes[group]) - placed
            side_of_group[group] = np.argmax(shortfall @ (sizes[group] / sizes.sum(axis=0)))
            placed[side_of_group[group]] += sizes[group]

    for side, task in np.argwhere(placed < _FEWEST_ROWS):
        raise InputError(
            f"task {names[task]!r} has {sizes[:, task].sum():.0f} rows, of which "
            f"{placed[side, task]:.0f} fall in the {SIDES[side]} set, and each set needs "
            f"{_FEWEST_ROWS}; add rows, change evaluation.split or leave the task out"
        )
    return {name: data.take(side_of_group[group_of_row] == at) for at, name in enumerate(SIDES)}
