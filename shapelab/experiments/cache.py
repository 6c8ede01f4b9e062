"""The `cache` folder of a run: a file for each finished job, and the lock on the whole run."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from shapelab.core.errors import InputError


class Cache:
    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / "cache"
        self._drafts = self.folder / ".shapelab-drafts"

    def read(self, key: str) -> bytes | None:
        with suppress(OSError):
            return self._path(key).read_bytes()
        return None

    def write(self, key: str, entry: bytes) -> None:
        (draft := self.draft("entry")).write_bytes(entry)
        draft.replace(self._path(key))

    def draft(self, name: str) -> Path:
        """Where to write something before renaming it, so that it appears whole or not at all."""
        return self._drafts / name

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system releases the lock however its holder ends, so it is never stale."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.folder / ".shapelab-lock").acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"another run is writing to {self.folder.parent}; wait for it to end, or choose "
                "another --out"
            ) from None
        with held:
            shutil.rmtree(self._drafts, ignore_errors=True)
            self._drafts.mkdir()
            try:
                yield
            finally:
                shutil.rmtree(self._drafts, ignore_errors=True)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.json.gz"
