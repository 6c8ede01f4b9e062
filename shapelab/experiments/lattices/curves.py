"""A final lattice model and its data as tables, from which a report draws its figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from shapelab.core.compiled import Floats
from shapelab.experiments.jobs import Job, Runner, derived_seed
from shapelab.experiments.lattices.constraints import declared_shape, describe_axis
from shapelab.experiments.lattices.effects import Effects
from shapelab.experiments.lattices.fitting import refit_lattice
from shapelab.experiments.lattices.probes import Probe
from shapelab.lattice.terms import Interaction
from shapelab.tables.dataset import Dataset

_BANDS = "Drawing bands"
_DRAWS_IN_A_JOB = 10
_HEAT_MAP_STEPS = (10, 10, 3)
_PLACES = ("first", "second", "third")

Cells = dict[tuple[int, str], np.ndarray]
"""For each of a model's scores and each feature: the grid, then the levels."""


def describe_model(
    model: Any, data: Dataset, n_draws: int, seed: int, runner: Runner
) -> dict[str, pd.DataFrame]:
    """The model must have been fitted on `data`, by `fit_lattices`."""
    task, effects = data.task_names[0], [Effects(score, data) for score in model._fitted]
    probes = {
        (at, str(feature)): Probe(term.axis, data.X[feature])
        for at, own in enumerate(effects)
        for feature, term in own.terms.items()
    }
    cells = {key: np.array([*p.grid(), *p.levels["cell"]], object) for key, p in probes.items()}
    seeds = [derived_seed(seed, "bootstrap", task, draw) for draw in range(n_draws)]
    jobs = {
        first: Job(
            f"bootstrap of {task} from draw {first + 1}",
            partial(_draw_curves, model, data, cells, seeds[first : first + _DRAWS_IN_A_JOB]),
        )
        for first in range(0, n_draws, _DRAWS_IN_A_JOB)
    }
    drawn = runner.attempt(_BANDS, jobs)
    # A band from some of the draws would not be the one that its caption describes.
    draws = [draw for batch in drawn.values() for draw in batch if len(drawn) == len(jobs)]

    parts, outputs = defaultdict(list), _output_names(model, data)
    for (at, feature), probe in probes.items():
        values = {"value": effects[at].curve(feature, cells[at, feature])}
        values |= _band([draw[at, feature] for draw in draws], len(values["value"]))
        term = _term(model, effects[at], probe, pd.DataFrame(values), data)
        for name, table in term.items():
            parts[name].append(_owned(table, task=task, output=outputs[at], feature=feature))
        if at == 0 and len(probe.numbers):
            parts["histograms"].append(_owned(_histogram(probe, data), task=task, feature=feature))
    for own, output in zip(effects, outputs, strict=True):
        for number, interaction in enumerate(own.interactions, start=1):
            for name, table in _interaction(model, own, interaction, data):
                parts[name].append(_owned(table, task=task, output=output, term=number))
    return {
        name: pd.concat(filled)
        for name, tables in parts.items()
        if (filled := [table for table in tables if len(table)])
    }


def postpone_bands(n_draws: int, runner: Runner) -> None:
    runner.postpone(_BANDS, len(range(0, n_draws, _DRAWS_IN_A_JOB)))


def _draw_curves(model: Any, data: Dataset, cells: Cells, seeds: list[int]) -> list[Cells]:
    """The Bayesian bootstrap, by group. Its weights are never 0, so no class or level is lost."""
    group_of_row, draws = np.unique(data.groups, return_inverse=True)[1], []
    for seed in seeds:
        drawn = np.random.default_rng(seed).exponential(size=group_of_row.max() + 1)[group_of_row]
        weights = drawn if data.weights is None else drawn * data.weights
        again = refit_lattice(model, replace(data, weights=weights))
        effects = [Effects(score, data) for score in again._fitted]
        draws.append({(at, f): effects[at].curve(f, own) for (at, f), own in cells.items()})
    return draws


def _band(draws: Sequence[Floats], size: int) -> dict[str, Floats]:
    if not draws:
        return dict.fromkeys(("low", "high"), np.full(size, np.nan))
    # The usual interpolation would make a band from few draws too narrow.
    low, high = np.quantile(draws, [0.025, 0.975], axis=0, method="weibull")
    return {"low": low, "high": high}


def _output_names(model: Any, data: Dataset) -> list[str]:
    if len(model._fitted) == 1 or data.classes is None:
        return [""]
    if model.multi_class == "ovr":
        return [f"{label} vs the rest" for label in data.classes.labels]
    return [f"{later} vs {earlier}" for earlier, later in combinations(data.classes.labels, 2)]


def _owned(table: pd.DataFrame, **owners: Any) -> pd.DataFrame:
    return pd.DataFrame(owners | {name: cells.array for name, cells in table.items()})


def _term(
    model: Any, effects: Effects, probe: Probe, values: pd.DataFrame, data: Dataset
) -> dict[str, pd.DataFrame]:
    axis, x = probe.axis, probe.grid()
    shape, declared = describe_axis(axis), declared_shape(model, axis)
    summary = {
        "shape": shape,
        "declared": declared or shape,
        "n_knots": pd.array([len(axis.knots) or None], "Int64"),
        "spread": effects.spread(axis.feature),
    }
    truth = data.true_terms[str(axis.feature)](x) if data.true_terms else np.nan
    curve = values[: len(x)].assign(knot=np.isin(x, axis.knots), truth=truth)
    levels = probe.levels.drop(columns="cell").join(values[len(x) :].reset_index(drop=True))
    return {"terms": pd.DataFrame(summary), "curves": _owned(curve, x=x), "levels": levels}


def class_names(data: Dataset) -> list[str]:
    """Two classes that were made by grouping labels are named in words."""
    if data.classes is None:
        return []
    if data.classes.positive is not None:
        return ["the other rows", data.classes.positive]
    return [str(label) for label in data.classes.labels]


def _histogram(probe: Probe, data: Dataset) -> pd.DataFrame:
    edges, numbers = probe.bin_edges(), probe.numbers
    y = data.y[probe.axis.ordinary(probe.column.to_numpy(float))]
    parts = {name: numbers[y == code] for code, name in enumerate(class_names(data))}
    bins = pd.DataFrame({"left": edges[:-1], "right": edges[1:]})
    return pd.concat(
        bins.assign(label=label, rows=np.histogram(own, edges)[0])
        for label, own in (parts or {"": numbers}).items()
    )


def _interaction(
    model: Any, effects: Effects, part: Interaction, data: Dataset
) -> Iterator[tuple[str, pd.DataFrame]]:
    features = [axis.feature for axis in part.axes]
    listed = [] if isinstance(model.interactions, int) else model.interactions
    signs = {sign for *_, sign in part.joint}
    summary = dict(zip(_PLACES, [*features, ""], strict=False)) | {
        "relation": " and ".join("reinforcing" if s > 0 else "offsetting" for s in sorted(signs)),
        "origin": "listed" if signs or set(features) in map(set, listed) else "found",
        "spread": effects.spread(part),
    }
    yield "interactions", pd.DataFrame([summary])

    steps = [
        Probe(axis, data.X[axis.feature]).steps(most)
        for axis, most in zip(part.axes, _HEAT_MAP_STEPS, strict=False)
    ]
    names = [*(np.array(own, object) for own, _ in steps), np.array([""], object)][:3]
    places = np.indices([len(own) for own in names]).reshape(3, -1)
    columns = {f: cells[at] for f, (_, cells), at in zip(features, steps, places, strict=False)}
    table: dict[str, Any] = dict(zip(("column", "row", "slice"), places, strict=True))
    table |= {f"{p}_label": own[at] for p, own, at in zip(_PLACES, names, places, strict=True)}
    table["value"] = effects.addition(part, columns)
    table["joint"] = table["value"] + sum(effects.curve(f, columns[f]) for f in features)
    yield "heat_maps", pd.DataFrame(table)
