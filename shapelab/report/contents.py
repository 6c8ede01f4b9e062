"""What a report holds, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shapelab.report import (
    curve_plots,
    feature_plots,
    feature_tables,
    lattice_plots,
    lattice_tables,
    partial_runs,
    selector_plots,
    selector_tables,
    term_plots,
    term_tables,
)
from shapelab.report.comparisons import Models, bootstrap_differences
from shapelab.report.plot import Plot
from shapelab.report.run import Run, slugs
from shapelab.report.table import Column, Table

# A string is a remark, which only the page shows.
Item = Table | Plot | str

# With more tasks than this, their lattice models are shown side by side only.
_MOST_TASKS_IN_FULL = 8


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
    yield from (partial_runs.remark(run) for run in runs if run.record.partial)
    yield partial_runs.missing(runs)
    yield lattice_tables.data([run for run in runs if run.is_lattice])
    if lattices := [run for run in runs if run.is_lattice and not run["scores"].empty]:
        if classifiers := [run for run in lattices if run.classifies]:
            yield lattice_tables.accuracy(classifiers)
            yield lattice_tables.accuracy_wide(classifiers)
            yield from lattice_plots.accuracy(classifiers)
        yield lattice_tables.metrics(lattices)
    if selectors := [run for run in runs if not run.is_lattice]:
        yield feature_tables.tasks(selectors)
        yield feature_tables.universal_features(selectors)
        yield feature_tables.recovery(selectors)
        yield feature_tables.run_times(selectors)
        yield from feature_plots.run_times(selectors)


def of_run(run: Run) -> Iterator[Item]:
    if run.record.partial:
        yield partial_runs.remark(run)
    if n_warnings := len(run["warnings"]):
        yield f"Warnings in this run: {n_warnings}. See its warnings.csv."
    for item in _lattice(run) if run.is_lattice else _selector(run):
        if isinstance(item, str):
            yield item
        else:
            # No slug has a hyphen, so no two runs or overview items can come to one name.
            yield replace(item, name=f"{run.slug}-{item.name}", title=f"{item.title}: {run.label}")


def _lattice(run: Run) -> Iterator[Item]:
    yield from term_tables.flattened(run)
    yield lattice_tables.differences(run)
    yield from lattice_plots.differences(run)
    yield from lattice_plots.path(run)
    yield lattice_tables.path(run)
    yield from term_plots.importance(run)
    yield from curve_plots.curves(run)
    yield from term_plots.heat_maps(run)
    yield from term_plots.histograms(run)
    yield from term_plots.surfaces(run)
    yield term_tables.terms(run)
    yield term_tables.interactions(run)
    yield term_tables.levels(run)
    yield from lattice_plots.constraint_costs(run)
    yield term_tables.constraint_costs(run)
    yield from lattice_plots.calibration(run)
    if run["calibration"].empty and run.settings.model.loss == "hinge" and not run.record.partial:
        yield "This model gives no probabilities to check. For them, set model.calibrate to true."
    yield lattice_tables.solver(run)


def _explained(run: Run) -> Iterator[Item]:
    yield from term_tables.flattened(run)
    yield term_tables.retained(run)
    yield from curve_plots.universal_curves(run)
    if len(run.tasks) <= _MOST_TASKS_IN_FULL:
        for task, slug in zip(run.tasks, slugs(run.tasks), strict=True):
            own = run.of_task(task)
            for item in (*curve_plots.curves(own), *term_plots.heat_maps(own)):
                yield replace(item, name=f"{item.name}-{slug}", title=f"{item.title} of {task}")
    yield term_tables.terms(run)
    yield term_tables.interactions(run)
    yield term_tables.levels(run)
    yield term_tables.constraint_costs(run)
    yield lattice_tables.solver(run)


def _selector(run: Run) -> Iterator[Item]:
    if feature_tables.selected_nothing(run):
        yield feature_tables.NOTHING_SELECTED
    yield from feature_plots.recovery(run)
    yield from feature_plots.features(run)
    yield feature_tables.features(run)
    yield feature_tables.partly_shared(run)
    yield from feature_tables.limiting_task(run)
    yield feature_tables.limits(run)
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

    yield from _explained(run)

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
