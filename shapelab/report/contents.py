"""What a report holds, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shapelab.report import (
    classifier_plots,
    classifier_tables,
    feature_plots,
    feature_tables,
    selector_plots,
    selector_tables,
)
from shapelab.report.comparisons import Models, bootstrap_differences
from shapelab.report.plot import Plot
from shapelab.report.run import Run
from shapelab.report.table import Column, Table

# A string is a remark, which only the page shows.
Item = Table | Plot | str


def overview(runs: Sequence[Run]) -> Iterator[Item]:
    columns = [
        Column("Run", [run.label for run in runs]),
        Column("File prefix", [run.slug for run in runs]),
        Column("Command", [run.record.command for run in runs]),
        Column("Model", [run.kind for run in runs]),
        Column("Seed", [run.settings.seed for run in runs], "d"),
        Column("shapelab version", [run.record.versions.get("shapelab") for run in runs]),
    ]
    yield Table("runs", "Runs", columns)
    if classifiers := [run for run in runs if run.classifies]:
        yield classifier_tables.data(classifiers)
        yield classifier_tables.accuracy(classifiers)
        yield classifier_tables.accuracy_wide(classifiers)
        yield from classifier_plots.accuracy(classifiers)
    if selectors := [run for run in runs if not run.classifies]:
        yield feature_tables.tasks(selectors)
        yield feature_tables.universal_features(selectors)
        yield feature_tables.recovery(selectors)
        yield feature_tables.run_times(selectors)
        yield from feature_plots.run_times(selectors)


def of_run(run: Run) -> Iterator[Item]:
    if n_warnings := len(run["warnings"]):
        yield f"Warnings in this run: {n_warnings}. See its warnings.csv."
    for item in _classifier(run) if run.classifies else _selector(run):
        if isinstance(item, str):
            yield item
        else:
            # No slug has a hyphen, so no two runs or overview items can come to one name.
            yield replace(item, name=f"{run.slug}-{item.name}", title=f"{item.title}: {run.label}")


def _classifier(run: Run) -> Iterator[Item]:
    yield classifier_tables.differences(run)
    yield from classifier_plots.differences(run)
    yield from classifier_plots.path(run)
    yield classifier_tables.path(run)
    yield from classifier_plots.histograms(run)
    yield from classifier_plots.curves(run)
    yield from classifier_plots.surfaces(run)
    yield classifier_tables.terms(run)
    yield classifier_tables.solver(run)


def _selector(run: Run) -> Iterator[Item]:
    if feature_tables.selected_nothing(run):
        yield feature_tables.NOTHING_SELECTED
    yield from feature_plots.recovery(run)
    yield from feature_plots.features(run)
    yield feature_tables.features(run)
    yield feature_tables.unusable_features(run)
    yield from selector_plots.path(run)
    yield selector_tables.path(run)

    models, differences = Models.of(run), bootstrap_differences(run)
    yield from selector_plots.ablation(run, models)
    yield selector_tables.ablation(models)
    yield from selector_plots.methods(run, models)
    yield selector_tables.methods(run, models)
    yield from selector_plots.equal_universal(run, models)
    yield selector_tables.equal_universal(run, models)
    yield from selector_plots.refits(run, models)
    yield selector_tables.refits(models, "r2")
    yield selector_tables.refits(models, "nae")
    yield from selector_plots.differences(models, differences)
    yield selector_tables.differences(differences)
    yield selector_tables.scores(models.rows)

    yield from feature_plots.stability(run)
    yield feature_tables.stability(run, "universal")
    yield feature_tables.stability(run, "single_task")
    yield feature_tables.stability_tests(run)
    yield from feature_plots.frequencies(run)
    yield feature_tables.frequencies(run)
    yield from feature_plots.clusters(run)
    yield feature_tables.clusters(run)
    yield from feature_plots.target_correlations(run)
    yield feature_tables.target_correlations(run)
    yield from feature_plots.tsne(run)
