"""Write a run's folder so that a kill at any moment loses nothing, and nobody's files are lost."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from shapelab.config.loading import ConfigFile
from shapelab.core.errors import InputError
from shapelab.core.model_file import add_preparation
from shapelab.core.run_folder import (
    RUN_FILE,
    Command,
    DataSummary,
    RunRecord,
    read_record,
    write_csv,
)
from shapelab.experiments.cache import Cache
from shapelab.experiments.execution.versions import versions
from shapelab.experiments.outcome import Outcome
from shapelab.tables.dataset import Dataset
from shapelab.tables.preparation import Preparation
from shapelab.tables.splitting import split_kind

_MODEL_FILE = "model.json"
_OF_EVERY_RUN = [_MODEL_FILE, "scores.csv", "warnings.csv", "timings.csv", "missing.csv"]


def describe_run(command: Command, source: ConfigFile, data: Dataset) -> RunRecord:
    summary = DataSummary(
        rows={task: int((data.tasks == task).sum()) for task in data.task_names},
        n_features=data.X.shape[1],
        n_target_values=data.classes.n_values if data.classes else len(set(data.y)),
        positive=data.classes.positive if data.classes else None,
        classes=[str(label) for label in data.classes.labels] if data.classes else None,
        sha256=data.hashes,
        notes=data.notes,
    )
    return RunRecord(
        name=source.path.stem,
        command=command,
        config=source.config.model_dump(mode="json"),
        data=summary,
        splits=split_kind(data),
        versions=versions(),
    )


class RunFolder(ExitStack):
    """The runner's store. With each finished job, it also saves what `outcome` has gained.

    The folder is claimed for the first job, so a config that is refused leaves no trace, and an
    earlier run moves to `archive` only once this one has a result.

    `run.json` lists a file before the file is written and until it is removed, and says that the
    run is partial until all is in place.
    """

    def __init__(
        self, path: Path, record: RunRecord, outcome: Outcome, preparation: Preparation
    ) -> None:
        super().__init__()
        self.path = path
        self.archive: Path | None = None
        self._record, self._outcome, self._preparation = record, outcome, preparation
        self._cache = Cache(path)
        self._claimed = self._begun = self._holds_all = False
        self._on_disk: RunRecord | None = None
        self._saved: dict[str, Any] = {}

    def read(self, key: str) -> bytes | None:
        if not self._claimed:
            self._claim()
        return self._cache.read(key)

    def write(self, key: str, entry: bytes) -> None:
        self.save(whole=False)
        self._cache.write(key, entry)

    def save(self, whole: bool) -> None:
        """Bring the folder up to date. A part of a run never replaces the whole of it."""
        contents: dict[str, Any] = {f"{n}.csv": table for n, table in self._outcome.tables.items()}
        if self._outcome.model is not None:
            contents[_MODEL_FILE] = self._outcome.model
        new = [name for name in contents if self._saved.get(name) is not contents[name]]
        if not whole and (self._holds_all or (self._begun and not new)):
            return
        self._check_free(new)
        if self._on_disk and not self._on_disk.same_run(self._record):
            self._move_aside(self._on_disk)
        owned = set(self._on_disk.files if self._on_disk else [])
        if not self._holds_all:
            self._write_record(self._record, owned | set(contents), partial_run=True)
        self._begun = True
        for name in new:
            self._put(name, partial(self._write_content, contents[name]))
        self._saved = contents
        if whole:
            self._remove(list(owned - set(contents)))
            self._write_record(self._record, set(contents), partial_run=False)

    def _claim(self) -> None:
        try:
            self.enter_context(self._cache.locked())
        except OSError as error:
            raise InputError(
                f"cannot write to {self.path}: {error.strerror}; choose another --out"
            ) from None
        self._claimed = True
        if (self.path / RUN_FILE).exists():
            self._on_disk = read_record(self.path)
            self._holds_all = self._on_disk.same_run(self._record) and not self._on_disk.partial
        self._check_free(_OF_EVERY_RUN)

    def _check_free(self, names: list[str]) -> None:
        for name in names:
            if (self.path / name).exists() and not (self._on_disk and name in self._on_disk.files):
                raise InputError(
                    f"{self.path / name} was not written by shapelab, and the run would replace "
                    "it; move it, or choose another --out"
                )

    def _move_aside(self, earlier: RunRecord) -> None:
        """Nothing is removed until the copy is whole."""
        if present := [name for name in earlier.files if (self.path / name).exists()]:
            (draft := self._cache.draft("earlier")).mkdir()
            for name in [*present, RUN_FILE]:
                shutil.copy2(self.path / name, draft, follow_symlinks=False)
            (parent := self.path / "earlier").mkdir(exist_ok=True)
            self.archive = next(path for n in count(1) if not (path := parent / str(n)).exists())
            draft.rename(self.archive)
            self._write_record(earlier, set(earlier.files), partial_run=True)
            self._remove(present)
        self._on_disk = None

    def _remove(self, names: list[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)

    def _write_record(self, record: RunRecord, files: set[str], partial_run: bool) -> None:
        record = record.model_copy(update={"files": sorted(files), "partial": partial_run})
        text = record.model_dump_json(indent=2) + "\n"
        self._put(RUN_FILE, lambda draft: draft.write_text(text, encoding="utf-8"))
        self._on_disk = record

    def _write_content(self, content: Any, draft: Path) -> None:
        if draft.name == _MODEL_FILE:
            content.save(draft)
            add_preparation(draft, self._preparation)
        else:
            write_csv(content, draft)

    def _put(self, name: str, write: Callable[[Path], object]) -> None:
        write(draft := self._cache.draft(name))
        draft.replace(self.path / name)
