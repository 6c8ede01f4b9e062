"""How often a selector finds exactly a simulation's universal features (Appendix H)."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from shapelab.config.sweep import Point
from shapelab.experiments.jobs import Job, Runner, derived_seed
from shapelab.experiments.selectors.methods import Choice, Method
from shapelab.experiments.selectors.refits import describe_parameters
from shapelab.tables.simulations import simulate
from shapelab.tables.spec import Simulation

_DRAWS_PER_JOB = 20


def study_recovery(
    methods: list[Method], simulation: Simulation, repeats: int, seed: int, runner: Runner
) -> pd.DataFrame:
    """Every selector sees the same draws, at every point of its path."""
    seeds = [derived_seed(seed, "recovery", repeat) for repeat in range(repeats)]
    paths = [(method, method.path(simulate(simulation, seed))[0]) for method in methods]
    jobs = [
        Job(
            f"recovery from draw {at + 1}",
            partial(_count, paths, simulation, seeds[at:][:_DRAWS_PER_JOB]),
        )
        for at in range(0, repeats, _DRAWS_PER_JOB)
    ]
    counts = np.sum(runner.run("Drawing simulations", jobs), axis=0).tolist()
    points = [(method.name, point) for method, path in paths for point in path]
    rows = []
    for (name, point), count in zip(points, counts, strict=True):
        low, high = binomtest(count, repeats).proportion_ci(method="wilson")
        rows.append(
            (
                name,
                describe_parameters(point),
                penalty if isinstance(penalty := point.get("penalty"), int | float) else None,
                repeats,
                count / repeats,
                low,
                high,
            )
        )
    columns = ["selector", "parameters", "penalty", "repeats", "rate", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def _count(
    paths: list[tuple[Method, list[Point]]], simulation: Simulation, seeds: list[int]
) -> list[int]:
    hits = []
    for seed in seeds:
        data = simulate(simulation, seed)
        for method, path in paths:
            prepared = method.prepare(data)
            for point in path:
                choice = Choice.of(method.name, point, method.select(prepared, point), data)
                hits.append(set(choice.universal) == set(data.true_universal or []))
    return np.reshape(hits, (len(seeds), -1)).sum(axis=0).tolist()
