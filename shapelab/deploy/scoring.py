"""Score a file block by block, with a row of output for each row of input."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shapelab.core.errors import InputError, counted, listing
from shapelab.deploy.inputs import FeatureReader
from shapelab.deploy.predictions import Columns, Details, LatticePredictions, TreePredictions
from shapelab.deploy.saved import SavedModel, feature_levels
from shapelab.explain.stored import column_name
from shapelab.selection.selector import BoUTS
from shapelab.tables.dialect import Dialect
from shapelab.tables.preparation import Preparation
from shapelab.tables.reading import read_blocks, totals_notes
from shapelab.tables.table import Table

# Types that can hold a blank, and that are the same in every block.
_TYPES = {"b": "boolean", "i": "Int64", "u": "Int64", "f": "float64"}


class Scorer:
    """`keep` names columns to copy, beside the id. `by_row` lets a task column pick the task."""

    def __init__(
        self,
        model: SavedModel,
        details: Details,
        keep: list[str],
        by_row: bool,
        n_jobs: int,
        announce: Callable[[str], None],
    ) -> None:
        self.model, self.keep, self.notes = model, keep, dict.fromkeys(model.meaning)
        self.preparation = made = model.preparation or Preparation()
        self.task_column = made.task_column if by_row else None
        self.predictors: dict[Any, Callable[[pd.DataFrame], Columns]] = {}
        logged = {task: made.predicts_logarithm(task) for task in model.tasks}
        if (stored := model.selector) is None or details != Details():
            levels = feature_levels(model.scores())
            for task in model.tasks:
                own = LatticePredictions(model.lattices[task], logged[task], details)
                self.predictors[task] = own
                if own.lacks_probability:
                    self._note("the hinge gives no `probability`; train with model.calibrate: true")
        else:
            trees = BoUTS._restore(stored)
            fits = zip(stored.task_labels.values, stored.tasks, strict=True)
            used = {at for task, fit in fits if task in model.tasks for at in fit.entered}
            levels = {stored.features[at]: stored.levels.get(at) for at in sorted(used)}
            for task in model.tasks:
                self.predictors[task] = TreePredictions(trees, stored.features, task, logged[task])
        named = {column_name(feature): known for feature, known in levels.items()}
        self.reader = FeatureReader(named, made, model.tasks == [None], n_jobs, announce)

    def score_file(self, path: Path, dialect: Dialect) -> Iterator[pd.DataFrame]:
        """Once the blocks have run out, `notes` says what the user should know of them."""
        n_rows, first, last = 0, None, 0
        for table in read_blocks(path, dialect):
            self.notes |= dict.fromkeys(table.notes)
            n_rows += len(table.cells)
            first, last = first or table.cells.index[0], table.cells.index[-1]
            yield self._score(table)
        if n_empty := last - (first or 0) + 1 - n_rows:
            self._note(
                f"{path.name}: passed over {counted(n_empty, 'empty row')}, with no row of output"
            )
        self.notes |= dict.fromkeys(totals_notes(table) + self.reader.notes())

    def _score(self, table: Table) -> pd.DataFrame:
        for name in self.keep:
            table.require(name, "--keep")
        by_row = self.task_column in table.cells
        ids = [self.preparation.id, self.task_column if by_row else None]
        kept = dict.fromkeys([*(name for name in ids if name in table.cells), *self.keep])
        X = self.reader.read(table)
        results = {task: self._predict(task, X) for task in self.predictors}
        if by_row:
            parts = [self._own_rows(table, results)]
        else:
            parts = [own.add_suffix(self.model.suffix(task)) for task, own in results.items()]
        block = pd.concat([table.cells[list(kept)], *parts], axis="columns").sort_index()
        if twice := [name for name, count in Counter(block.columns).items() if count > 1]:
            raise InputError(f"the output would have {listing(twice)} twice; rename that column")
        return block

    def _predict(self, task: Any, X: pd.DataFrame) -> pd.DataFrame:
        # A block with no row to score still needs its columns, which a blank row gives.
        rows = X if len(X) else X.reindex([0])
        with np.errstate(over="ignore", invalid="ignore"):
            columns = self.predictors[task](rows)
        typed = {
            name: pd.Series(values, rows.index, _TYPES.get(values.dtype.kind, "string"))
            for name, values in columns.items()
        }
        return pd.DataFrame(typed).iloc[: len(X)]

    def _own_rows(self, table: Table, results: dict[Any, pd.DataFrame]) -> pd.DataFrame:
        column, names = str(self.task_column), list(map(str, results))
        table.refuse(
            column,
            ~table.cells[column].isin(names).to_numpy(bool),
            f"the model has no such task: correct it to one of {listing(names)}, or pass --task",
        )
        tasks = table.cells[column]
        return pd.concat(own[tasks[own.index] == str(task)] for task, own in results.items())

    def _note(self, message: str) -> None:
        self.notes[message] = None
