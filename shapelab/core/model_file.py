"""The JSON envelope of a saved model. Each estimator defines what goes inside."""

import json
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from shapelab import __version__
from shapelab.core.cells import plain
from shapelab.core.errors import InputError
from shapelab.core.validation import Checked

FORMAT = "shapelab-model"
FORMAT_VERSION = 1

FilePath = str | PathLike[str]


class Envelope(Checked):
    """`preparation` says how `shapelab train` made the model's features from a file."""

    format: str
    format_version: int
    written_by: str
    kind: Literal["lattice", "bouts", "select_then_shape"]
    model: dict[str, Any]
    preparation: dict[str, Any] | None = None


class StoredLabels(Checked):
    """Class or task labels, with the array type that makes them come back unchanged."""

    dtype: str
    values: list[bool | int | float | str]

    @classmethod
    def of(cls, labels: np.ndarray) -> Self:
        saved = labels.astype(str) if labels.dtype.kind in "MS" else labels
        values = list(map(plain, saved.tolist()))
        for value in values:
            if not isinstance(value, int | float | str):
                raise InputError(
                    f"the label {value!r} cannot be saved as JSON; fit on text or numbers"
                )
        return cls(dtype=labels.dtype.str, values=values)

    def array(self) -> np.ndarray:
        return np.array(self.values, dtype=self.dtype)

    @model_validator(mode="after")
    def _check_dtype(self) -> Self:
        try:
            self.array()
        except (TypeError, OverflowError):
            raise ValueError(f"the labels do not fit the type {self.dtype!r}") from None
        return self


def write_model(path: FilePath, kind: str, model: Checked) -> None:
    envelope = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"shapelab {__version__}",
        "kind": kind,
        "model": model.model_dump(mode="json"),
    }
    _write(path, envelope)


def add_preparation(path: FilePath, preparation: Checked) -> None:
    stored = preparation.model_dump(mode="json", exclude_defaults=True)
    _write(path, json.loads(Path(path).read_bytes()) | {"preparation": stored})


def _write(path: FilePath, envelope: dict[str, Any]) -> None:
    text = json.dumps(envelope, indent=1, allow_nan=False, ensure_ascii=False)
    Path(path).write_text(text + "\n", encoding="utf-8")


def read_model(path: FilePath) -> Envelope:
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a whole JSON file ({error}); use a file written by a model's save()"
        ) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path} is not a shapelab model; use a file written by a model's save()")
    if (version := content.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"{path} has model format {version!r}, but shapelab {__version__} reads format "
            f"{FORMAT_VERSION}; upgrade shapelab"
        )
    return Envelope.parse(content, str(path))
