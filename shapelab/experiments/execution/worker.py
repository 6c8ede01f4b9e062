"""Run one job, in whichever process it has been sent to."""

import threading
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from shapelab.core.compiled import share_compilation
from shapelab.core.errors import InputError
from shapelab.core.threads import one_thread
from shapelab.experiments.execution.encoding import Finished, encode

# Warning filters and BLAS limits belong to the process, and a Dask worker may have many threads.
_ONE_AT_A_TIME = threading.Lock()


class Failed(NamedTuple):
    reason: str
    bad_input: bool = False


Reply = tuple[str, bytes | Failed]
"""A job's key, and its cache entry if it has finished."""


def execute(key: str, run: Callable[[], Any]) -> Reply:
    # One BLAS or OpenMP thread a job: workers do not crowd the cores, and their number cannot
    # change any rounding.
    with _ONE_AT_A_TIME, one_thread(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        start = time.perf_counter()
        try:
            share_compilation()
            result = run()
            messages = list(dict.fromkeys(str(warning.message) for warning in caught))
            return key, encode(key, Finished(result, time.perf_counter() - start, messages))
        except InputError as error:
            return key, Failed(str(error), bad_input=True)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            return key, Failed(f"{type(error).__name__}: {error} ({where})")
