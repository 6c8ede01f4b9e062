"""Failing jobs, a full disk, and a folder that is written only in part."""

import resource
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from shapelab.cli import progress
from shapelab.config.loading import load_config
from shapelab.core.run_folder import read_record
from shapelab.experiments.execution.pools import Pool
from shapelab.experiments.execution.worker import Failed
from shapelab.experiments.jobs import Stage, Watcher
from shapelab.experiments.lattices import fitting
from shapelab.experiments.outcome import Outcome
from shapelab.experiments.run import load_data, run_experiment
from shapelab.experiments.store import RunFolder, describe_run
from shapelab.report import contents
from shapelab.report.run import open_run

TREE = ["--set", "baselines=[tree]"]


def test_a_failing_job_is_named_and_the_others_go_on(shapelab, folds, monkeypatch, results):
    def fragile(models, *rows, fit_path=fitting.fit_path):
        return 1 / 0 if models[0].prune else fit_path(models, *rows)

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "fit_path", fragile)
        output = shapelab("sweep", folds, *TREE, "--out", "out", status=1)
    (line,) = (own for own in output.splitlines() if "path 2 on fold 1, inner fold 1" in own)
    assert "prune=0.25" in line and "ZeroDivisionError" in line
    assert output.index(line) < output.index("Fitting baselines")
    assert "Jobs: 8 run" in output and "6 jobs failed" in output
    assert set(pd.read_csv("out/scores.csv")["model"]) == {"tree"}

    without_figures(monkeypatch)
    assert "partial: some of its jobs failed" in shapelab("report", "out", "--out", "report")
    missing = pd.read_csv("report/tables/missing.csv").groupby("Stage", sort=False)["Jobs"].sum()
    assert missing.tolist() == [6, 2, 1, 1]
    assert "c (partial)" in Path("report/tables/metrics.md").read_text()

    assert "Jobs: 10 run, 8 cached" in shapelab("sweep", folds, *TREE, "--out", "out")
    shapelab("sweep", folds, *TREE, "--out", "fresh")
    assert results("out") == results("fresh")


class Spoiling(Pool):
    """Gives the stored replies of a whole run, but fails the first job of one batch."""

    def __init__(self, cache, batch):
        super().__init__()
        self.cache, self.batch, self.batches = cache, batch, count()

    def run(self, calls):
        spoilt = next(iter(calls)) if next(self.batches) == self.batch else None
        for key in calls:
            stored = self.cache / f"{key}.json.gz"
            yield key, Failed("spoilt") if key == spoilt else stored.read_bytes()


@pytest.mark.parametrize("name", ["folds", "study"])
def test_a_failure_in_any_stage_leaves_a_run_to_report(shapelab, request, monkeypatch, name):
    config = str(request.getfixturevalue(name))
    shapelab("sweep", config, "--out", "whole")
    data = load_data(source := load_config(config))
    monkeypatch.setattr("shapelab.report.intervals.N_RESAMPLES", 2)
    without_figures(monkeypatch)
    for batch in count():
        pool, folder = Spoiling(Path("whole/cache"), batch), Path(str(batch))
        if run_experiment("sweep", source, data, folder, pool, Watcher()).whole:
            break
        run = open_run(folder)
        assert (run["missing"]["reason"] == "spoilt").sum() == 1
        shown = [*contents.overview([run]), *contents.of_run(run)]
        assert sum("is partial" in item for item in shown if isinstance(item, str)) == 2
    assert batch >= 4


def without_figures(monkeypatch):
    for module in ("curve", "feature", "lattice", "selector", "term"):
        monkeypatch.setattr(contents, f"{module}_plots", NoFigures())


class NoFigures:
    def __getattr__(self, name):
        return lambda *_: []


def test_a_job_fails_only_if_it_keeps_taking_workers_down():
    class Fragile(Pool):
        def _replies(self, calls):
            for in_flight in iter(lambda: dict(zip(range(3), calls, strict=False)), {}):
                keys = [key for key, _ in in_flight.values()]
                if "fatal" in keys or next(accidents, None):
                    raise RuntimeError("a worker died")
                yield from ((key, b"done") for key in keys)

    accidents = iter([False, True])
    replies = list(Fragile().run(dict.fromkeys([*"abcdef", "fatal", *"ghij"])))
    assert sorted(key for key, reply in replies if reply == b"done") == list("abcdefghij")
    assert [key for key, reply in replies if reply != b"done"] == ["fatal"]


def test_a_full_disk_stops_the_run_and_loses_nothing(shapelab, folds, results):
    shapelab("train", folds, "--out", "whole")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        assert "cannot write to out" in shapelab("train", folds, "--out", "out", status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert open_run(Path("out")).record.partial
    assert len(list(Path("out/cache").glob("*.json.gz"))) > 1
    shapelab("train", folds, "--out", "out")
    assert results("out") == results("whole")


def test_a_stop_at_any_change_to_the_folder_loses_and_mixes_nothing(
    study, tmp_path, monkeypatch, results
):
    data = load_data(source := load_config(str(study)))

    def store(folder, command, names):
        outcome = Outcome()
        with RunFolder(folder, describe_run(command, source, data), outcome, None) as run:
            for name in names:
                outcome.tables[name] = pd.DataFrame({command: [1]})
                run.read(name)
                run.write(name, b"entry")
            run.save(whole=True)

    def stopping(change):
        def changed(*arguments, **options):
            if next(changes) == last:
                raise KeyboardInterrupt
            return change(*arguments, **options)

        return changed

    store(tmp_path / "new", "sweep", ["scores", "path"])
    for last in count():
        folder, changes = tmp_path / str(last), count()
        store(folder, "train", ["scores", "terms"])
        old = results(folder)
        with monkeypatch.context() as patch:
            for name in ("replace", "rename", "unlink"):
                patch.setattr(Path, name, stopping(getattr(Path, name)))
            try:
                store(folder, "sweep", ["scores", "path"])
                break
            except KeyboardInterrupt:
                pass
        command = read_record(folder).command
        assert all(list(pd.read_csv(path)) == [command] for path in folder.glob("*.csv"))
        store(folder, "sweep", ["scores", "path"])
        assert results(folder) == results(tmp_path / "new")
        assert results(folder / "earlier" / "1") == old
    assert last > 8


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_estimates_the_time_left_from_the_jobs_that_ran(monkeypatch, capsys, terminal):
    for name, value in {"TTY_COMPATIBLE": str(int(terminal)), "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    stage = Stage("Repeating", total=100, cached=90)
    with progress.watching() as watcher:
        for now in (1000, 1060):
            monkeypatch.setattr(progress, "monotonic", lambda now=now: now)
            watcher.progressed(stage)
            stage.computed += 1
    shown = capsys.readouterr().err
    assert "about 0:09:00 left" in shown
    assert ("\x1b[" in shown) == terminal
