"""Real signals, real workers and a real Dask cluster, all on this machine."""

import json
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

from shapelab.experiments.cache import Cache
from shapelab.experiments.lattices import fitting
from shapelab.report.run import open_run

LONG = ["--set", "evaluation.folds=24"]
# Left alone, Dask asks the routing table for this machine's outward address.
DASK = (
    "import distributed.utils; distributed.utils._get_ip = lambda *_, **__: '127.0.0.1';"
    "from distributed.cli.dask_{} import main; main()"
)
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def start(tmp_path):
    """Start Python in a process group of its own, which is ended after the test."""
    started = []

    def start_python(*arguments, cwd=tmp_path):
        with (tmp_path / "log").open("a") as log:
            command = [sys.executable, *map(str, arguments)]
            process = psutil.Popen(command, cwd=cwd, stdout=log, stderr=log, process_group=0)
        started.append(process)
        return process

    yield start_python
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def whole(shapelab, folds, results):
    shapelab("train", folds, *LONG, "--out", "whole")
    return results("whole")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, Path("log").read_text()
        time.sleep(0.01)


def count_jobs():
    return len(list(Path("out/cache").glob("*.json.gz")))


def wait_for_jobs(number):
    wait_until(lambda: count_jobs() >= number)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_run_outlives_a_worker_and_no_worker_outlives_the_run(
    shapelab, folds, start, whole, results
):
    arguments = ["train", folds, *LONG, "--out", "out"]
    run = start("-m", "shapelab", *arguments, "--jobs", 2)
    wait_for_jobs(2)
    first = run.children()
    next(own for own in first if "popen_loky" in " ".join(own.cmdline())).kill()
    wait_until(lambda: len({*first, *run.children()}) > len(first))
    wait_for_jobs(count_jobs() + 1)
    run.suspend()
    assert "another run is writing" in shapelab(*arguments, "--set", "seed=1", status=2)
    workers = {*first, *run.children()}
    run.kill()
    wait_until(lambda: not any(map(alive, workers)))

    assert "partial: it was stopped" in shapelab("report", "out", "--out", "report")
    assert " 0 cached" not in shapelab(*arguments).splitlines()[-2]
    assert results("out") == whole


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stores_a_partial_run_that_the_same_command_finishes(
    shapelab, folds, results, monkeypatch, number
):
    def signalling(*given, fit_path=fitting.fit_path):
        if count_jobs() == 1:
            os.kill(os.getpid(), number)
        return fit_path(*given)

    shapelab("train", folds, "--out", "whole")
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "fit_path", signalling)
        assert "stopped" in shapelab("train", folds, "--out", "out", status=130)
    stopped = open_run(Path("out"))
    assert set(stopped["scores"]["split"]) == {"1"}
    assert stopped["missing"]["n_jobs"].tolist() == [1, 1, 1]
    assert "Jobs: 3 run, 1 cached" in shapelab("train", folds, "--out", "out")
    assert results("out") == results("whole")


def test_a_cluster_that_loses_a_worker_gives_the_local_tables(
    shapelab, folds, start, whole, results, tmp_path, monkeypatch
):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    card = tmp_path / "scheduler.json"
    options = ["--port", 0, "--scheduler-file", card, *LOOPBACK]
    start("-c", DASK.format("scheduler"), *options, cwd=elsewhere)
    wait_until(lambda: card.exists() and card.read_text().endswith("}"))
    address = json.loads(card.read_text())["address"]
    options = [address, "--nthreads", 1, "--no-nanny", "--local-directory", elsewhere, *LOOPBACK]
    workers = [start("-c", DASK.format("worker"), *options, cwd=elsewhere) for _ in range(2)]
    arguments = ["train", folds, *LONG, "--out", "out", "--scheduler", address]

    def write_and_kill(cache, key, entry, write=Cache.write):
        write(cache, key, entry)
        if count_jobs() == 5:
            workers[0].kill()

    def noting(client, function, *given, submit=Client.submit, **options):
        sent.append((options["key"], repr((given, options)).count("DataFrame")))
        return submit(client, function, *given, **options)

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        sent = []
        monkeypatch.setattr(Cache, "write", write_and_kill)
        monkeypatch.setattr(Client, "submit", noting)
        shapelab(*arguments)
        assert results("out") == whole
        assert not alive(workers[0])
        tables = [key for key, n_frames in sent if n_frames]
        assert len(tables) == 1 and len(sent) > 24

        aged = "import shapelab; shapelab.__version__ = '0.0.1';"
        aged += "shapelab.experiments.execution.versions.versions.cache_clear()"
        client.run(exec, aged)
        assert "has shapelab version 0.0.1" in shapelab(*arguments, status=2)


def test_an_unreachable_scheduler_is_refused(shapelab, folds, monkeypatch):
    monkeypatch.setattr("shapelab.experiments.execution.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        output = shapelab("train", folds, "--scheduler", address, status=2)
    assert f"--scheduler {address}: cannot reach" in output
    assert not Path("results").exists()


COMPILING = """
import logging
from joblib import Parallel, delayed, parallel_config
from shapelab.experiments.execution.lifeline import tied_workers
import shapelab_kernel

logging.basicConfig(level=logging.INFO)
with parallel_config(**tied_workers()):
    print(sorted(Parallel(2)(delayed(shapelab_kernel.compiled)(n) for n in range(2))))
"""
KERNEL = """
import os, time
from shapelab.core.compiled import kernel, share_compilation

def double(x):
    return 2 * x

double.__module__ = "shapelab.core.compiled"
double = kernel(double)

def compiled(n):
    share_compilation()
    open(f"ready{n}", "w").close()
    while not os.path.exists(f"ready{1 - n}"):
        time.sleep(0.001)
    double(1)
    return len(double.stats.cache_misses)
"""


def test_one_worker_compiles_for_all_and_says_so(shapelab, start, write, monkeypatch, tmp_path):
    write("shapelab_kernel.py", KERNEL)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    assert start("-c", COMPILING).wait() == 0
    log = Path("log").read_text()
    assert "[0, 1]" in log and log.count("compiling") == 1
