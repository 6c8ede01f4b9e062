"""From a block of a new file to the features that a model was fitted on."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError, counted, listing, suggestion
from shapelab.deploy.levels import other_spellings
from shapelab.tables.descriptors import describe
from shapelab.tables.flags import read_sets
from shapelab.tables.kinds import counts_as, folded
from shapelab.tables.notes import named_counts
from shapelab.tables.preparation import Preparation
from shapelab.tables.table import Table

_STRAY = "correct it, or list the word in data.missing if it means a blank"
_EXAMPLES = 3


@dataclass
class FeatureReader:
    """`levels` has each feature's known levels, or None for a number.

    Infinity is refused if the model needs `finite` numbers, and is otherwise a blank.
    A file may hold a prepared feature, such as `log(area)`, in place of the column behind it.
    """

    levels: dict[str, list[str] | None]
    preparation: Preparation
    finite: bool
    n_jobs: int
    announce: Callable[[str], None]
    _unseen: Counter[str] = field(default_factory=Counter)
    _blanks: Counter[str] = field(default_factory=Counter)
    _examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _n_unreadable: int = 0

    def read(self, table: Table) -> pd.DataFrame:
        """The rows that can be scored, which are all but those with no readable molecule."""
        sources = {name: self._sources(table, name) for name in self.levels}
        self._require(table, [each[-1] for each in sources.values()])
        computed = pd.DataFrame()
        smiles = self.preparation.smiles
        if any(each[-1] == smiles for each in sources.values()):
            described = describe(table.cells[smiles], self.n_jobs, self.announce)
            readable = table.cells[smiles].isin(described.index).to_numpy(bool)
            self._n_unreadable += int(np.sum(~readable))
            table = table.subset(readable)
            computed = described.loc[table.cells[smiles]]
        columns = {
            name: self._numbers(table, name, computed)
            if known is None
            else self._labels(table, name)
            for name, known in self.levels.items()
        }
        features = pd.DataFrame(columns, index=table.cells.index)
        self._blanks += Counter(features.isna().sum().to_dict())
        return features

    def notes(self) -> list[str]:
        notes = [
            f"column {name!r} has levels that the model has not seen in {counted(count)}, such as "
            f"{listing(self._examples[name])}"
            for name, count in self._unseen.items()
        ]
        if self._blanks:
            notes.append(f"blank cells: {named_counts(self._blanks)}")
        if self._n_unreadable:
            notes.append(f"no prediction for {counted(self._n_unreadable)} with no readable SMILES")
        return notes

    def _sources(self, table: Table, name: str) -> list[str]:
        """The feature, what it is made from, and so on to a column that the file should have."""
        made = self.preparation
        if name in made.flags and made.flags[name][0] in table.cells:
            return [name, made.flags[name][0]]
        if name in made.logs and made.logs[name] in table.cells:
            return [name, made.logs[name]]
        if name in table.cells:
            return [name]
        if name in made.logs and made.logs[name] in made.descriptors:
            return [name, made.logs[name], str(made.smiles)]
        if name in made.descriptors:
            return [name, str(made.smiles)]
        return [name, made.logs.get(name) or made.flags.get(name, (name,))[0]]

    def _require(self, table: Table, columns: list[str]) -> None:
        if absent := [name for name in dict.fromkeys(columns) if name not in table.cells]:
            spare = [name for name in table.cells if name not in columns]
            way_out = "add them, or rename the file's own"
            if (hint := suggestion(absent[0], spare)).endswith("?"):
                way_out = f"for {absent[0]!r}, {hint}"
            if table.lacks_header:
                way_out = "if its first row is data, list the column names in data.columns"
            raise InputError(f"{table.path} lacks the model's columns {listing(absent)}; {way_out}")

    def _numbers(self, table: Table, name: str, computed: pd.DataFrame) -> Floats:
        made, sources = self.preparation, self._sources(table, name)
        column = sources[-1]
        if name in made.flags and column != name:
            member = made.flags[name][1]
            return np.array([member in members for members in read_sets(table, column)], float)
        if column == made.smiles:
            if sources[-2] not in computed:
                raise InputError(
                    f"this RDKit has no descriptor {sources[-2]!r}; install the version with which "
                    "the model was trained"
                )
            values = computed[sources[-2]].to_numpy()
        else:
            values = table.numbers(column, _STRAY)
        if self.finite:
            table.refuse(column, np.isinf(values), "this model needs a finite number or a blank")
        values = np.where(np.isinf(values), np.nan, values)
        if name in made.logs and column != name:
            table.refuse(
                column, values <= 0, "the model takes its logarithm, so it must be above 0"
            )
            return np.log(values)
        return values

    def _labels(self, table: Table, name: str) -> pd.Categorical:
        levels = self.levels[name] or []
        spelt = other_spellings(levels) | {level.strip(): level for level in levels}
        spelt |= {level: level for level in levels}
        twins = {folded(level): level for level in levels}
        cells, blank = table.cells[name], table.missing(name)
        for cell in cells[~blank].unique():
            twin = None if cell in spelt else twins.get(folded(cell))
            if twin is not None and counts_as([table], name, cell, twin):
                spelt[cell] = twin
        known = cells.astype(object).map(spelt)
        if (unseen := known.isna() & ~blank).any():
            self._unseen[name] += int(unseen.sum())
            examples = [*self._examples[name], *cells[unseen].unique()[:_EXAMPLES]]
            self._examples[name] = list(dict.fromkeys(examples))[:_EXAMPLES]
        return pd.Categorical(known.astype(object).mask(unseen, cells.astype(object)))
