"""`shapelab report`, as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

import matplotlib
import pandas as pd
import pytest

from shapelab.report.run import slugs


@pytest.fixture
def run(tmp_path, selector_run):
    """A run that is quick to report, as it has no figure."""
    return selector_run(tmp_path / "run", only=["scores", "unusable_features"])


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def test_a_trained_run_is_reported_in_its_own_folder(shapelab):
    shapelab(
        "train", "bowl", "--set", "evaluation={folds: 2, bootstrap: 2}", "--set", "model.n_knots=9"
    )
    assert "report.html" in shapelab("report", "results/bowl")
    stored = pd.read_csv("results/bowl/scores.csv").query("metric == 'accuracy'")["value"]
    shown = pd.read_csv("results/bowl/tables/accuracy.csv")["Accuracy"]
    assert shown[0] == pytest.approx(stored.mean())
    assert Path("results/bowl/figures/bowl-surfaces.pdf").exists()


def test_output_repeats_whatever_the_users_matplotlib_settings(shapelab, selector_run):
    selector_run(Path("run"), only=["scores", "predictions"])
    shapelab("report", "run", "--out", "one")
    with matplotlib.rc_context({"font.size": 20, "text.usetex": True}):
        shapelab("report", "run", "./run/../run", "--out", "two")
    assert Path("figures/wine-differences.pdf") in files("one")
    assert files("one") == files("two")


def test_stale_files_go_and_the_users_stay(shapelab, run, selector_run, write):
    other = selector_run(Path("other"), "other", only=["scores"])
    shapelab("report", run, other, "--out", "out")
    mine = [write("out/tables/notes.md", "mine"), write("out/tables/other-scores.tex", "mine")]
    shapelab("report", run, "--out", "out")
    shapelab("report", run, "--out", "fresh")
    assert files("out") == files("fresh") | {Path("tables", p.name): b"mine" for p in mine}


@pytest.mark.parametrize("name", ["report.html", "tables/runs.md", "report.json"])
@pytest.mark.parametrize("reported_before", [False, True])
def test_a_users_file_is_never_replaced(shapelab, run, write, name, reported_before):
    if reported_before:
        shapelab("report", run, "--out", "out")
    write(f"out/{name}", "mine")
    before = files("out")
    assert name in shapelab("report", run, "--out", "out", status=2)
    assert files("out") == before


def test_the_list_of_files_cannot_reach_outside_the_report(shapelab, run):
    shapelab("report", run)
    listed = json.loads((run / "report.json").read_text())
    listed["files"]["../page.html"] = listed["files"]["report.html"]
    (run / "report.json").write_text(json.dumps(listed))
    Path("page.html").write_bytes((run / "report.html").read_bytes())
    assert "report.json" in shapelab("report", run, status=2)
    assert Path("page.html").exists()


def test_a_report_that_failed_halfway_can_be_repeated(shapelab, run, write):
    obstacle = write("out/tables", "a file")
    assert "choose another --out" in shapelab("report", run, "--out", "out", status=2)
    obstacle.unlink()
    shapelab("report", run, "--out", "out")
    assert Path("out/tables/wine-scores.md").exists()


HEADER = "model,task,split,metric,value\n"


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("", "cut short"),
        (HEADER + "m,t,test,r2,0.", "cut short"),
        (HEADER, "no rows"),
        ("model,task\nm,t\n", "lacks the columns 'split'"),
        (HEADER + "m,t,test,r2,high\n", "row 2 is not a number"),
        (HEADER + "m,t,test,r2,1,2\n", "more cells"),
        (HEADER + 'm,"t\n', "not a CSV table"),
        (HEADER + "m,t,test,r2,1\n" * 2, "row 3 repeats"),
    ],
)
def test_a_damaged_table_is_named(shapelab, run, content, fault):
    (run / "scores.csv").write_text(content)
    output = shapelab("report", run, status=2)
    assert all(text in output for text in ("scores.csv", fault, "repeat the train or sweep"))
    assert not (run / "tables").exists()


def test_a_missing_run_table_or_setting_is_named(shapelab, run):
    assert "nowhere is not a run" in shapelab("report", run, "nowhere", status=2)
    (run / "unusable_features.csv").unlink()
    assert "unusable_features.csv is missing" in shapelab("report", run, status=2)
    record = run / "run.json"
    record.write_text(record.read_text(encoding="utf-8").replace('"kind"', '"k"'), encoding="utf-8")
    assert "model.kind" in shapelab("report", run, status=2)


def test_tables_without_rows_are_left_out(shapelab, selector_run):
    run = selector_run(Path("run"))
    for path in set(run.glob("*.csv")) - {run / "scores.csv"}:
        path.write_bytes(path.read_bytes().splitlines(keepends=True)[0])
    shapelab("report", run)
    assert {path.stem for path in run.glob("*/*")} == {"runs", "tasks", "wine-scores"}
    assert "No feature earned its penalty" in (run / "report.html").read_text(encoding="utf-8")


def test_format_1_is_reported(shapelab, monkeypatch):
    monkeypatch.setattr("shapelab.report.plot.Plot.render", lambda plot: {"png": b""})
    sample = Path(__file__).parents[1] / "stored" / "run_format_1"
    shapelab("report", sample, "--out", "out")
    stored = pd.read_csv(sample / "scores.csv").query("metric == 'r2'")["value"]
    assert pd.read_csv("out/tables/metrics.csv")["R2"].item() == pytest.approx(stored.mean())
    assert Path("out/figures/sample-curves.png").exists()


def test_a_report_of_format_1_is_replaced(shapelab, run, write):
    sample = Path(__file__).parents[1] / "stored" / "report_format_1.json"
    write("out/report.json", sample.read_bytes())
    stale = write("out/tables/old.md", "old")
    shapelab("report", run, "--out", "out")
    assert not stale.exists()


def test_file_prefixes_are_safe_and_distinct():
    given = ["a", "A", "a_2", "../..", "日本", "Café-x", "x" * 300]
    assert slugs(given) == ["a", "a_2", "a_2_2", "run", "run_2", "cafe_x", "x" * 60]


def test_the_terminal_summary_does_not_load_matplotlib():
    code = "import sys, shapelab.report.terminal; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
