"""What the tables, the figures, the page and the terminal show."""

import html
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from shapelab.report import curve_plots, feature_plots, feature_tables, plot
from shapelab.report.build import write_report
from shapelab.report.run import open_run, open_runs
from shapelab.report.terminal import print_run


@pytest.fixture(scope="module")
def report(tmp_path_factory, classifier_run, selector_run):
    root = tmp_path_factory.mktemp("report")
    runs = [
        classifier_run(root / "a", "../<b>Loans"),
        selector_run(root / "b"),
        selector_run(root / "c", n_features=30, only=["scores", "features"]),
    ]
    write_report(open_runs(runs), root / "out")
    return root / "out"


def table(report, name):
    return pd.read_csv(report / "tables" / f"{name}.csv")


def cells(page):
    """The text of the cells that hold no markup."""
    return {html.unescape(cell) for cell in re.findall(r"<t[dh]\b[^>]*>([^<]*)</t[dh]>", page)}


def test_file_names(report):
    def own(prefix, names):
        return {f"{prefix}-{name}" for name in names.split()}

    shared = (
        "ablation clusters differences equal_universal features frequencies methods path "
        "target_correlations"
    )
    tables = {"runs", "data", "accuracy", "accuracy_wide", "metrics", "tasks", "universal_features"}
    tables |= {"recovery", "run_times"} | own("b_loans", "differences path terms solver")
    tables |= own("b_loans", "interactions levels constraints")
    tables |= own("wine", f"{shared} scores refits_r2 refits_nae unusable_features")
    tables |= own("wine", "stability_universal stability_single_task stability_tests")
    tables |= own("wine_2", "features scores")
    figures = {"accuracy", "run_times", "wine_2-features"}
    figures |= own("b_loans", "differences path histograms curves surfaces importance")
    figures |= own("b_loans", "interactions joint_effects three_way_1 constraints calibration")
    figures |= own("wine", f"{shared} recovery refits_all stability tsne")
    expected = {f"tables/{name}.{end}" for name in tables for end in ("md", "tex", "csv")}
    expected |= {f"figures/{name}.{end}" for name in figures for end in ("png", "pdf")}
    assert {path.relative_to(report).as_posix() for path in report.glob("*/*")} == expected


def test_published_figures_stand_beside_ours(report):
    accuracy = table(report, "accuracy").set_index("Model").drop(columns="Run")
    sd = np.std([0.9, 0.8, 0.85, 0.95], ddof=1)
    assert accuracy.loc["lattice"].tolist() == pytest.approx([0.875, sd, 0.9123, 0.021])
    assert accuracy.loc["tree"].dropna().to_dict() == {"Published": 0.7}
    wide = table(report, "accuracy_wide")
    assert wide["lattice"].tolist() == accuracy.loc["lattice"].tolist()
    assert table(report, "data").loc[0, ["Rows", "Published rows"]].tolist() == [100, 101]
    recovery = table(report, "recovery")[["Penalty", "Rate", "Published"]]
    assert recovery.to_numpy().tolist() == [[5, 0.25, 0.68], [10, 0.5, 0.68]]
    assert "nested" in (report / "tables/accuracy.md").read_text(encoding="utf-8")


def test_a_first_run_without_recovery_leaves_that_table_as_it_is(tmp_path, selector_run):
    without = selector_run(tmp_path / "a", only=["scores", "features"])
    found = feature_tables.recovery(open_runs([without, selector_run(tmp_path / "b")]))
    columns = {column.header: column.values for column in found.columns}
    assert (columns["Penalty"], columns["Rate"]) == ([5, 10], [0.25, 0.5])


def test_models_are_decoded_from_their_table_and_paired_with_their_like(report):
    scores = table(report, "wine-scores").set_index(["Task", "Model"])
    ablation = table(report, "wine-ablation").query("Task == '<b>'")
    assert ablation["Feature set"].tolist() == ["all", "selected", "universal"]
    assert ablation["Test R2"].tolist() == scores["Test R2"]["<b>"][["m1", "m2_all", "m3"]].tolist()

    pairs = table(report, "wine-differences").query("Task == '<b>'")
    assert dict(zip(pairs["Model"], pairs["Against"], strict=True)) == {
        **{"bouts": "m2_all", "m2_all": "m1", "m3": "m1"},
        **{"m4": "m1", "m5": "m2_all", "m6": "m3"},
    }
    for metric in ("R2", "NAE"):
        own = scores[f"Test {metric}"]["<b>"]
        expected = own[pairs["Model"]].to_numpy() - own[pairs["Against"]].to_numpy()
        np.testing.assert_allclose(pairs[f"{metric} difference"], expected)


def test_summaries(report):
    assert table(report, "b_loans-differences")["Difference"].item() == pytest.approx(-0.0625)
    assert table(report, "b_loans-path")["Outer folds"].tolist() == [1, 3]
    assert table(report, "run_times")["Seconds"].tolist() == [3]
    assert list(table(report, "universal_features")) == ["Feature", "wine", "wine (2)"]
    universal = table(report, "wine-stability_universal").loc[0, ["Stability", "Note"]]
    assert universal.tolist() == ["undefined", "no repeat selects a feature"]


def test_importance_is_a_share_of_all_terms_and_a_flattened_term_is_pointed_out(report):
    assert table(report, "b_loans-terms")["Importance"].tolist() == pytest.approx([1 / 6, 2 / 6])
    assert table(report, "b_loans-terms")["Found from"].tolist() == ["auto", "auto"]
    pairs = table(report, "b_loans-interactions")
    assert pairs["Features"].tolist() == ["<b> x a_b%", "<b> x a_b% x $x$"]
    assert pairs["Importance"].tolist() == pytest.approx([1 / 6, 2 / 6])
    page = (report / "report.html").read_text(encoding="utf-8")
    assert "shape of &lt;b&gt; (convex) has flattened its term" in page


def test_names_stay_text(report, awkward):
    page = (report / "report.html").read_text(encoding="utf-8")
    assert set(awkward) <= cells(page)
    assert "<b>" not in page
    markdown = (report / "tables/wine-features.md").read_text(encoding="utf-8")
    assert set(awkward) <= cells(MarkdownIt().enable("table").render(markdown))
    assert r"\$x\$" in markdown
    assert "'=1+1" in table(report, "wine-features")["Feature"].tolist()
    latex = (report / "tables/wine-features.tex").read_text(encoding="utf-8")
    for escaped in (r"\textless{}b\textgreater{}", r"a\_b\%", r"\$x\$", r"a\textbar{}b"):
        assert escaped in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_latex_table_compiles(report, tmp_path):
    inputs = "".join(rf"\input{{{path}}}\clearpage" for path in report.glob("tables/*.tex"))
    (tmp_path / "all.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}"
        rf"\begin{{document}}{inputs}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]


def test_the_page_loads_nothing_and_no_file_has_a_path_or_a_date(report):
    page = (report / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'src="([^,"]*)', page)) == {"data:image/png;base64"}
    assert all((report / link).is_file() for link in re.findall(r'href="([^#"]+)"', page))
    for path in report.rglob("*.*"):
        for unwanted in (b"/private", str(report.parent).encode(), b"CreationDate"):
            assert unwanted not in path.read_bytes(), path


def test_figures_of_many_features_keep_the_largest_and_say_so(
    tmp_path, classifier_run, selector_run
):
    with plot.paper_style():
        (curves,) = curve_plots.curves(open_run(classifier_run(tmp_path / "a", n_features=200)))
        (gains,) = feature_plots.features(open_run(selector_run(tmp_path / "b", n_features=60)))
    assert "20 of 200" in curves.note
    assert curves.figure.axes[-1].get_title().endswith("_191")
    assert "40 of 60" in gains.note
    assert len(gains.figure.axes[0].get_yticks()) == 40


def printed(folder):
    console = Console(width=80)
    with console.capture() as capture:
        print_run(folder, console)
    return capture.get()


def test_the_terminal_shows_a_classifier(tmp_path, classifier_run, awkward):
    output = printed(classifier_run(tmp_path / "run", "\x1b[2Jloans", n_features=8))
    assert 'A higher score, and so "increasing", points to y = $x$.' in output
    assert re.search(r"lattice +0\.8750 +0\.0645 +0\.9123 +0\.0210", output)
    assert re.search(r"Chosen point\n.*\n.*\n +2 +0\.001 +0\.9000", output)
    assert re.search(r"optimal +1 +2\.0e-06", output)
    assert all(name in output for name in awkward)
    assert "\x1b[2J" not in output


def test_the_terminal_keeps_a_large_selection_short(tmp_path, selector_run):
    output = printed(selector_run(tmp_path / "run", n_tasks=10, n_features=5))
    for text in ("mean of 10", "undefined", "no repeat selects", "68%", "constant and so not"):
        assert text in output
    assert output.count("\n") < 100
