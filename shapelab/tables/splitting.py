"""Divide a data set's rows at random, by time or as given, never parting the rows of one group."""

import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from shapelab.core.compiled import Floats, Ints
from shapelab.core.errors import InputError, counted
from shapelab.tables.dataset import Dataset

SIDES = ("train", "validation", "test")
# R2 is undefined on fewer rows.
_FEWEST_ROWS = 2
_MORE_OF_A_CLASS = "add rows of that class, or merge it with another"

Fold = tuple[Ints, Ints]
"""The positions of the training rows and of the held-out rows."""


def split_kind(data: Dataset) -> Literal["given", "time", "groups", "random"]:
    if data.sides is not None:
        return "given"
    if data.times is not None:
        return "time"
    return "groups" if shares_groups(data) else "random"


def shares_groups(data: Dataset) -> bool:
    return len(np.unique(data.groups)) < len(data.groups)


def final_rows(data: Dataset) -> Dataset:
    """The rows that the saved model learns from: all but the user's own test rows."""
    return data if data.sides is None else data.take(data.sides != "test")


def make_folds(data: Dataset, n_folds: int, seed: int, key: str = "evaluation.folds") -> list[Fold]:
    """One task's folds. `key` is the config key behind `n_folds`, for messages.

    The user's own test rows make a single fold. Once they are taken out, so do validation rows.
    """
    for side in ("test", "validation"):
        if data.sides is not None and (held := data.sides == side).any():
            given = np.flatnonzero(~held), np.flatnonzero(held)
            return _with_every_class(data, [given], f"move some of its {side} rows to training")
    if data.times is not None:
        return time_folds(data, n_folds, key)
    return _with_every_class(data, _random_folds(data, n_folds, seed, key), _MORE_OF_A_CLASS)


def time_folds(data: Dataset, n_folds: int, key: str) -> list[Fold]:
    """Cut the later half of the rows into periods, and predict each from all rows before it.

    Rows of one time stay together. An id that occurs in a period is left out of its training rows.
    """
    assert data.times is not None
    period = _periods(data.times, 0.5 + np.arange(n_folds) / (2 * n_folds))
    if period.max() < n_folds:
        raise InputError(
            f"{key} is {n_folds}, but data.time leaves only {counted(period.max(), 'period')} "
            "after the first; use fewer folds, or a finer time column"
        )
    folds = []
    for number in range(1, n_folds + 1):
        train = (period < number) & ~np.isin(data.groups, data.groups[period == number])
        if train.sum() < _FEWEST_ROWS:
            raise InputError(
                f"data.time: period {number} has {counted(train.sum(), 'earlier row')} of other "
                "ids to learn from; add earlier rows or, to predict known ids, remove data.id"
            )
        folds.append((np.flatnonzero(train), np.flatnonzero(period == number)))
    return _with_every_class(data, folds, "add earlier rows of that class, or remove data.time")


def _periods(times: Floats, shares: Floats) -> Ints:
    """Each row's period, from 0. The cuts come as near to these shares of rows as ties allow."""
    _, moment, counts = np.unique(times, return_inverse=True, return_counts=True)
    before = np.cumsum(counts)[:-1] / len(times)
    cuts: list[int] = []
    for at, share in enumerate(shares[: len(before)]):
        # Each cut leaves room for those still to come.
        first = cuts[-1] + 1 if cuts else 0
        last = max(len(before) - (len(shares) - at), first)
        cuts.append(first + int(np.abs(before[first : last + 1] - share).argmin()))
    return np.searchsorted(cuts, moment)


def _random_folds(data: Dataset, n_folds: int, seed: int, key: str) -> list[Fold]:
    grouped = shares_groups(data)
    if data.classes is None:
        splitter = GroupKFold if grouped else KFold
        owner, size = "the data", len(np.unique(data.groups))
        needed = n_folds if grouped else _FEWEST_ROWS * n_folds
    else:
        splitter = StratifiedGroupKFold if grouped else StratifiedKFold
        codes = range(len(data.classes.labels))
        sizes = [len(np.unique(data.groups[data.y == code])) for code in codes]
        # Among many classes, a rare one need not be in every fold.
        owner, pick = ("the rarer class", min) if len(sizes) == 2 else ("the largest class", max)
        size, needed = pick(sizes), n_folds
    if size < needed:
        available = counted(size, "id" if grouped else "row")
        raise InputError(
            f"{key} is {n_folds}, but {owner} has only {available}, and the folds need {needed}; "
            "use fewer folds or more data"
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        folds = splitter(n_folds, shuffle=True, random_state=seed)
        return list(folds.split(data.y, data.y, data.groups if grouped else None))


def _with_every_class(data: Dataset, folds: list[Fold], way_out: str) -> list[Fold]:
    labels = [] if data.classes is None else data.classes.labels.tolist()
    for train, _ in folds:
        for code in np.setdiff1d(np.arange(len(labels)), data.y[train]):
            raise InputError(
                f"a split leaves no row of the class {labels[int(code)]!r} to learn from; {way_out}"
            )
    return folds


def holdout_split(data: Dataset, shares: Sequence[float], seed: int) -> dict[str, Dataset]:
    """The three `SIDES` of any number of tasks: as given, in time order, or at random.

    If only test rows are given, the others are divided in the ratio of the first two shares.
    """
    if data.sides is None:
        side = _draw_sides(data, np.array(shares), seed)
    else:
        side = np.select([data.sides == name for name in SIDES], range(len(SIDES)))
        if "validation" not in data.sides:
            ratio = np.array(shares[:2]) / sum(shares[:2])
            side[side == 0] = _draw_sides(data.take(side == 0), ratio, seed)
    return _sides(data, side)


def _draw_sides(data: Dataset, shares: Floats, seed: int) -> Ints:
    """Each row's side, or -1 for a row whose id also occurs on a later side."""
    if data.times is None:
        return _random_sides(data, shares, seed)
    side = _periods(data.times, np.cumsum(shares)[:-1])
    latest = np.zeros(data.groups.max() + 1, np.int64)
    np.maximum.at(latest, data.groups, side)
    return np.where(side == latest[data.groups], side, -1)


def _sides(data: Dataset, side: Ints) -> dict[str, Dataset]:
    for task in data.task_names:
        own = side[data.tasks == task]
        for at, name in enumerate(SIDES):
            if (size := np.sum(own == at)) < _FEWEST_ROWS:
                how = {"given": "the given split", "time": "data.time, data.id or evaluation.split"}
                raise InputError(
                    f"task {task!r} has {len(own)} rows, of which {size} fall in the {name} set, "
                    f"and each set needs {_FEWEST_ROWS}; add rows, change "
                    f"{how.get(split_kind(data), 'evaluation.split')} or leave the task out"
                )
    return {name: data.take(side == at) for at, name in enumerate(SIDES)}


def overlap_split(data: Dataset, shares: Sequence[float], seed: int) -> dict[str, Dataset]:
    """The BoUTS paper's split of tasks that share ids, into the three `SIDES`.

    Groups that occur in the same set of tasks form a stratum, and each stratum is divided at random
    in the given shares. So every task gets those shares, and no group is on two sides.
    """
    return _sides(data, _random_sides(data, np.array(shares), seed))


def _random_sides(data: Dataset, wanted: Floats, seed: int) -> Ints:
    names, task_of_row = np.unique(data.tasks, return_inverse=True)
    group_of_row = np.unique(data.groups, return_inverse=True)[1]
    sizes = np.zeros((group_of_row.max() + 1, len(names)))
    np.add.at(sizes, (group_of_row, task_of_row), 1)
    patterns, stratum_of_group = np.unique(sizes > 0, axis=0, return_inverse=True)

    generator = np.random.default_rng(seed)
    side_of_group = np.empty(len(sizes), dtype=np.int64)
    placed = np.zeros((len(wanted), len(names)))
    for stratum in np.argsort(-patterns.sum(axis=1), kind="stable"):
        groups = generator.permutation(np.flatnonzero(stratum_of_group.ravel() == stratum))
        sides = np.repeat(np.arange(len(wanted)), (wanted * len(groups) + 1e-9).astype(int))
        side_of_group[groups[: len(sides)]] = sides
        np.add.at(placed, sides, sizes[groups[: len(sides)]])
        # What rounding leaves over goes where its tasks are shortest. Otherwise many small strata
        # would all round the same way.
        for group in groups[len(sides) :]:
            shortfall = np.outer(wanted, placed.sum(axis=0) + sizes[group]) - placed
            side_of_group[group] = np.argmax(shortfall @ (sizes[group] / sizes.sum(axis=0)))
            placed[side_of_group[group]] += sizes[group]

    return side_of_group[group_of_row]
