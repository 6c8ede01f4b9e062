"""A finished job as compressed JSON. Folders get passed around, so reading one runs no code."""

import gzip
import json
import sys
import zlib
from base64 import b64decode, b64encode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shapelab.explain.estimator import restore_lattice
from shapelab.lattice.estimator import LatticeEstimator
from shapelab.lattice.stored import StoredLattice
from shapelab.selection.selector import BoUTS
from shapelab.selection.stored import StoredSelector

_FORMAT = {"format": "shapelab-job", "format_version": 1}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "dict": dict}


class Finished(NamedTuple):
    result: Any
    seconds: float
    warnings: list[str]


def encode(key: str, job: Finished) -> bytes:
    content = _FORMAT | {"key": key} | job._asdict() | {"result": _plain(job.result)}
    return gzip.compress(json.dumps(content).encode(), compresslevel=1, mtime=0)


def decode(key: str, entry: bytes) -> Finished | None:
    """None if the entry is another job's or is damaged, which gzip's checksum shows."""
    try:
        content = json.loads(gzip.decompress(entry))
        if any(content[name] != value for name, value in (_FORMAT | {"key": key}).items()):
            return None
        result = _restored(content["result"])
        return Finished(result, float(content["seconds"]), list(map(str, content["warnings"])))
    except (OSError, EOFError, zlib.error, ValueError, TypeError, LookupError, RecursionError):
        return None


def stored_model(model: Any) -> dict[str, Any] | None:
    """What a model file would hold, or None before the fit."""
    fitted = any(name in vars(model) for name in ("status_", "tasks_"))
    return model._stored().model_dump(mode="json") if fitted else None


def _plain(value: Any) -> Any:
    """Whatever JSON has no type for becomes a mapping with one key, which names the type."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return list(map(_plain, value))
    if _is_record(kind := type(value)):
        return {"record": [kind.__module__, kind.__name__, _plain(list(value))]}
    if isinstance(value, dict):
        return {"dict": [[_plain(key), _plain(each)] for key, each in value.items()]}
    if isinstance(value, tuple | set):
        return {kind.__name__: _plain(list(value))}
    if isinstance(value, np.ndarray):
        cells = value.ravel().tolist() if value.dtype == object else None
        content = b64encode(value.tobytes()).decode() if cells is None else _plain(cells)
        return {"array": [value.dtype.str, value.shape, content]}
    if isinstance(value, pd.DataFrame):
        return {"frame": _plain({name: cells.to_numpy() for name, cells in value.items()})}
    if isinstance(value, LatticeEstimator | BoUTS):
        return {"bouts" if isinstance(value, BoUTS) else "lattice": stored_model(value)}
    raise TypeError(f"a job's result cannot hold a {kind.__name__}")


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_restored, value))
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "lattice":
        return restore_lattice(StoredLattice.model_validate(content))
    if kind == "bouts":
        return BoUTS._restore(StoredSelector.model_validate(content))
    content = _restored(content)
    if kind == "record":
        module, name, cells = content
        if not _is_record(record := vars(sys.modules[module])[name]):
            raise TypeError(f"{name} is not a record")
        return record(*cells)
    if kind == "array":
        dtype, shape, cells = content
        if isinstance(cells, list):
            return np.array(cells, object).reshape(shape)
        return np.frombuffer(b64decode(cells), dtype).reshape(shape).copy()
    return pd.DataFrame(content) if kind == "frame" else _COLLECTIONS[kind](content)


def _is_record(kind: object) -> bool:
    """Whether it is one of shapelab's named tuples, whose constructors only store their fields."""
    named = isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")
    return named and kind.__module__.startswith("shapelab.")
