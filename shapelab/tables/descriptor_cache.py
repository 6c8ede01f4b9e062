"""Descriptors on disk, found again by SMILES.

Each batch is a file of its own that is never edited, so runs can share the folder without locks.
"""

import hashlib
import json
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
from platformdirs import user_cache_path

from shapelab.core.compiled import Floats

# Raise this when the same RDKit would give other values for a SMILES.
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class DescriptorCache:
    rdkit_version: str
    names: list[str]

    @property
    def folder(self) -> Path:
        root = Path(os.environ.get("SHAPELAB_CACHE") or user_cache_path("shapelab")).expanduser()
        return root / f"descriptors-{_FORMAT_VERSION}" / f"rdkit-{self.rdkit_version}"

    def read(self, wanted: Collection[str]) -> dict[str, Floats]:
        """The rows that the cache has for the `wanted` SMILES."""
        found: dict[str, Floats] = {}
        with suppress(OSError):
            for path in self.folder.glob("*.npz"):
                # The archive's checksums catch damage, which surfaces as many kinds of error.
                with suppress(Exception), path.open("rb") as file, np.load(file) as batch:
                    names, smiles = json.loads(batch["labels"].item())
                    if names == self.names and any(each in wanted for each in smiles):
                        rows = zip(smiles, batch["values"], strict=True)
                        found |= {each: row for each, row in rows if each in wanted}
        return found

    def write(self, rows: dict[str, Floats]) -> None:
        """Store a batch if the folder allows it. Readers see the whole file or none of it."""
        labels = json.dumps([self.names, list(rows)])
        draft = self.folder / f"{uuid4().hex}.draft"
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    np.savez_compressed(file, labels=labels, values=np.array(list(rows.values())))
                draft.replace(self.folder / f"{hashlib.sha256(labels.encode()).hexdigest()}.npz")
            finally:
                draft.unlink(missing_ok=True)
