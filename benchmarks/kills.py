"""Kill a run at random moments, repeat its command, and compare with a run that was left alone."""

import argparse
import random
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from typer.testing import CliRunner

from shapelab.cli.app import app
from shapelab.report.run import open_run

_KEYS = [
    "data.max_rows=150",
    "model={kind: bouts, n_universal_rounds: 3, n_specific_rounds: 3, penalty: 2}",
    "baselines=null",
    "data.features=[alcohol, density, sulphates, chlorides]",
    "stability.repeats=8",
]
_COMMAND = ["train", "wine", *(word for key in _KEYS for word in ("--set", key))]
# Starting workers takes most of such a run's time.
_EVERY_NTH_HAS_WORKERS = 7


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kills", description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, tally = random.Random(options.seed), Counter[str]()
    with TemporaryDirectory() as scratch:
        whole = _finish(Path(scratch, "whole"))
        other = _finish(Path(scratch, "other"), "--set", "seed=1")
        n_jobs = _count_jobs(Path(scratch, "whole"))
        while tally["kills"] < options.kills:
            folder = Path(scratch, str(tally.total()))
            # Half of the runs must first move an earlier, different run out of their way.
            if occupied := chance.random() < 0.5:
                shutil.copytree(Path(scratch, "other"), folder)
            workers = 2 if tally["kills"] % _EVERY_NTH_HAS_WORKERS == 0 else 1
            # One kill in five is aimed at the end, where the tables are written.
            after = _count_jobs(folder) + min(chance.randint(0, n_jobs + 8), n_jobs)
            left = _kill(folder, workers, after, chance.uniform(0, 0.15))
            if left is None:
                tally["runs that ended before the kill"] += 1
                continue
            tally["kills"] += 1
            tally["kills with two workers"] += workers == 2
            tally["processes left behind"] += left
            if (folder / "run.json").exists():
                tally["partial runs that open"] += open_run(folder).record.partial
            tally["identical after the rerun"] += _finish(folder) == whole
            if occupied:
                tally["earlier runs"] += 1
                tally["earlier runs kept whole"] += _files(folder / "earlier" / "1") == other
    for name, number in tally.items():
        print(f"{name}: {number}")
    kept = tally["earlier runs kept whole"] == tally["earlier runs"]
    identical = tally["identical after the rerun"] == tally["kills"]
    sys.exit(not (kept and identical) or tally["processes left behind"] > 0)


def _kill(folder: Path, workers: int, after: int, delay: float) -> int | None:
    """SIGKILL the main process `delay` seconds after the cache has `after` jobs.

    Returns how many of its processes live on, or None if it had already ended.
    """
    # A fork has its libraries loaded already, so no kill is wasted on their import.
    run = get_context("fork").Process(target=_finish, args=[folder, "--jobs", str(workers)])
    run.start()
    while _count_jobs(folder) < after and run.is_alive():
        time.sleep(0.005)
    time.sleep(delay)
    children = psutil.Process(run.pid).children(recursive=True) if run.is_alive() else []
    run.kill()
    run.join()
    if run.exitcode == 0:
        return None
    assert run.exitcode == -signal.SIGKILL
    deadline = time.monotonic() + 20
    while (left := list(filter(_alive, children))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in left:
        process.kill()
    return len(left)


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _finish(folder: Path, *options: str) -> dict[str, bytes]:
    result = CliRunner().invoke(app, [*_COMMAND, "--out", str(folder), *options])
    assert result.exit_code == 0, result.output
    return _files(folder)


def _files(folder: Path) -> dict[str, bytes]:
    paths = [path for path in folder.iterdir() if path.is_file() and path.name != "timings.csv"]
    return {path.name: path.read_bytes() for path in paths}


def _count_jobs(folder: Path) -> int:
    return len(list(folder.glob("cache/*.json.gz")))


if __name__ == "__main__":
    main()
