"""Run jobs on a Dask cluster that shares no files with this machine."""

import logging
import pickle
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np
from joblib import delayed
from joblib._dask import DaskDistributedBackend

from shapelab.core.errors import InputError, JobError
from shapelab.experiments.execution.keys import Keys
from shapelab.experiments.execution.pools import Call, Pool, unordered
from shapelab.experiments.execution.versions import versions
from shapelab.experiments.execution.worker import Failed, Reply, execute
from shapelab.tables.dataset import Dataset

_LOG = logging.getLogger("shapelab")
_CONNECT_SECONDS = 4
# Far more than there may be workers yet, so that those that join later find work.
_JOBS_IN_FLIGHT = 1024
_LARGEST_ARRAY_IN_A_JOB = 2**16
_SAME_ENVIRONMENT = "install the same shapelab and libraries on every worker"


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask; in the shapelab clone, run pip install ".[cluster]"'
        ) from None
    # Dask would print tracebacks beside the messages here.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"--scheduler {address}: cannot reach a Dask scheduler there ({error}); start one with "
            "`dask scheduler`, and give the address that it prints, as in tcp://HOST:8786"
        ) from None
    # A table is sent as part of a task on purpose: see `Cluster._table`.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        _check_workers(client)
        yield Cluster(client)


def _check_workers(client: Any) -> None:
    if not (threads := client.nthreads()):
        _LOG.info("the scheduler has no workers yet; jobs will wait for them")
    elif max(threads.values()) > 1:
        _LOG.info("a worker runs one job at a time; to use all cores, start them with --nthreads 1")
    for worker, theirs in client.run(versions, on_error="return").items():
        if isinstance(theirs, BaseException):
            raise InputError(
                f"the worker {worker} lacks shapelab {versions()['shapelab']} ({theirs}); "
                + _SAME_ENVIRONMENT
            )
        if fault := _difference(theirs, versions()):
            raise InputError(f"the worker {worker} has {fault}")


def _difference(theirs: dict[str, str], ours: dict[str, str]) -> str | None:
    for name, own in ours.items():
        if (other := theirs.get(name)) != own:
            label = "shapelab code" if name == "code" else name
            return f"{label} version {other}, but the run has {own}; {_SAME_ENVIRONMENT}"
    return None


class Cluster(Pool):
    def __init__(self, client: Any) -> None:
        super().__init__(n_workers=-1)
        self._client = client
        self._tables: dict[str, Any] = {}

    def _replies(self, calls: Iterable[tuple[str, Call]]) -> Generator[Reply, None, None]:
        if self._client.status != "running":
            raise JobError(
                "the connection to the scheduler was lost. The finished jobs are kept; start it "
                "again, and repeat the command"
            )
        keys, tasks = Keys(), []
        # joblib would pack them on Dask's event loop, where no table can be submitted.
        for key, call in calls:
            packer = _Packer(packed := BytesIO())
            packer.dump(call)
            tables = [self._table(keys(table), table) for table in packer.tables]
            tasks.append(delayed(_unpack_and_run)(key, versions(), packed.getvalue(), *tables))
        backend = _Backend(client=self._client)
        return unordered(-1, backend=backend, pre_dispatch=_JOBS_IN_FLIGHT)(tasks)

    def _table(self, digest: str, table: object) -> Any:
        """As a task's result, not scattered: the scheduler can then replace a lost copy."""
        if digest not in self._tables:
            content = pickle.dumps(table, pickle.HIGHEST_PROTOCOL)
            self._tables[digest] = self._client.submit(bytes, content, key=f"table-{digest}")
        return self._tables[digest]


class _Packer(pickle.Pickler):
    """Pickles a job with a number in place of each of its `tables`: data sets and large arrays."""

    def __init__(self, file: BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.tables: list[object] = []

    def persistent_id(self, value: object) -> int | None:
        large = isinstance(value, np.ndarray) and value.nbytes > _LARGEST_ARRAY_IN_A_JOB
        if not (large or isinstance(value, Dataset)):
            return None
        if not any(value is table for table in self.tables):
            self.tables.append(value)
        return [value is table for table in self.tables].index(True)


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, tables: Iterable[bytes]) -> None:
        super().__init__(BytesIO(packed))
        self.tables = list(map(pickle.loads, tables))

    def persistent_load(self, number: int) -> object:
        return self.tables[number]


def _unpack_and_run(key: str, wanted: dict[str, str], packed: bytes, *tables: bytes) -> Reply:
    # This worker may have joined after the others were checked.
    if fault := _difference(versions(), wanted):
        return key, Failed(f"its worker has {fault}")
    return execute(key, _Unpacker(packed, tables).load())


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        # Told of a single worker, joblib would run the jobs in this process.
        return 2

    def submit(self, func: Any, callback: Any = None) -> Any:
        # joblib would wait for ever for a task that Dask has given up on.
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise out if isinstance(out, Exception) else RuntimeError(repr(out))
        return super().retrieve_result_callback(out)
