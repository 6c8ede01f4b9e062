"""Name a job by what it computes: its function, the content of its arguments, and the versions."""

import hashlib
from dataclasses import fields, is_dataclass
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel
from sklearn.base import BaseEstimator

from shapelab.experiments.execution.encoding import stored_model
from shapelab.experiments.execution.versions import versions
from shapelab.tables.dataset import Dataset

# Where the rows came from, which changes no result.
_PROVENANCE = ("hashes", "notes", "preparation")


class Keys:
    """Reads an argument that many jobs share once, so nothing may change while this is in use."""

    def __init__(self) -> None:
        # Holding each value keeps its id from being given to another.
        self._digests: dict[int, tuple[object, str]] = {}
        self._versions = repr(versions())

    def __call__(self, value: object) -> str:
        return _digest(self._versions + self._text(value))

    def _text(self, value: Any) -> str:
        if value is None or isinstance(value, str | int | float | np.generic):
            return repr(value)
        if isinstance(value, list | tuple):
            return f"{type(value).__name__}({','.join(map(self._text, value))})"
        if isinstance(value, set | frozenset):
            return f"set({','.join(sorted(map(self._text, value)))})"
        if isinstance(value, dict):
            return f"dict({','.join(map(self._text, value.items()))})"
        if isinstance(value, partial):
            return "call" + self._text((value.func, value.args, value.keywords))
        if isinstance(value, MethodType):
            return "method" + self._text((value.__func__, value.__self__))
        # A lambda or a nested function has no name of its own, and may hold hidden arguments.
        if isinstance(value, FunctionType | type) and "<" not in value.__qualname__:
            return f"{value.__module__}.{value.__qualname__}"
        if id(value) not in self._digests:
            self._digests[id(value)] = (
                value,
                _digest(self._text(type(value)) + self._content(value)),
            )
        return self._digests[id(value)][1]

    def _content(self, value: Any) -> str:
        if isinstance(value, np.ndarray):
            return _array(value)
        if isinstance(value, pd.DataFrame):
            columns = [(name, _column(cells)) for name, cells in value.items()]
            return _array(value.index.to_numpy()) + repr(columns)
        if isinstance(value, BaseEstimator):
            return self._text((value.get_params(deep=False), stored_model(value)))
        if isinstance(value, BaseModel):
            return self._text(dict(value))
        if is_dataclass(value):
            skipped = _PROVENANCE if isinstance(value, Dataset) else ()
            names = [
                each.name for each in fields(value) if each.compare and each.name not in skipped
            ]
            return self._text([getattr(value, name) for name in names])
        raise TypeError(f"a job's key cannot be made from {value!r}")


def _column(cells: pd.Series) -> str:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = cells.cat.categories.tolist(), cells.cat.ordered
        return repr(levels) + _array(cells.cat.codes.to_numpy())
    return _array(cells.to_numpy())


def _array(values: np.ndarray) -> str:
    content = repr(values.tolist()).encode() if values.dtype == object else values.tobytes()
    return f"{values.dtype.str}{values.shape}{hashlib.sha256(content).hexdigest()}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
