from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def tables(write):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 4)), columns=list("abcd")).round(3)
    table["y"] = table["a"] + table["b"] + rng.normal(size=120) / 3
    write("p.csv", table.to_csv(index=False))
    write("q.csv", table.assign(y=table["c"] - table["a"]).to_csv(index=False))


@pytest.fixture
def folds(tables, write):
    """A lattice model's config, with small jobs in every stage."""
    return write(
        "c.yaml",
        "data: {path: p.csv, target: y, features: [a, d]}\n"
        "model: {kind: lattice, alpha: 0.1, n_knots: 3}\nsweep: {prune: [0, 0.25]}\n"
        "evaluation: {folds: 2, inner_folds: 2, bootstrap: 2}\n",
    )


@pytest.fixture
def study(tables, write):
    """The same for a selector."""
    return write(
        "study.yaml",
        "data: {tasks: {p: {path: p.csv, target: y}, q: {path: q.csv, target: y}}}\n"
        "model: {kind: bouts, penalty: 20, n_universal_rounds: 2, n_specific_rounds: 0}\n"
        "sweep: {penalty: [20, 100], max_depth: [2]}\nstability: {repeats: 3}\n",
    )


@pytest.fixture
def results():
    """The bytes of a run's files, less the one that holds times."""

    def read(folder):
        files = (path for path in Path(folder).iterdir() if path.is_file())
        return {path.name: path.read_bytes() for path in files if path.name != "timings.csv"}

    return read
