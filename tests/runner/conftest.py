from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def study(write):
    """A config of many small jobs of most kinds, on a table of two tasks."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 4)), columns=list("abcd")).round(3)
    table["y"] = table["a"] + table["b"] + rng.normal(size=120) / 3
    write("p.csv", table.to_csv(index=False))
    write("q.csv", table.assign(y=table["c"] - table["a"]).to_csv(index=False))
    return write(
        "study.yaml",
        "data: {tasks: {p: {path: p.csv, target: y}, q: {path: q.csv, target: y}}}\n"
        "model: {kind: bouts, penalty: 3, n_universal_rounds: 3, n_specific_rounds: 3}\n"
        "explain: {alpha: 1e-3, n_knots: 3, default_shape: free, shapes: {a: linear, b: in}}\n"
        "sweep: {penalty: [3, 100], max_depth: [2]}\nstability: {repeats: 3}\n",
    )


@pytest.fixture
def results():
    """The bytes of a run's files, less the one that holds times."""

    def read(folder):
        files = (path for path in Path(folder).iterdir() if path.is_file())
        return {path.name: path.read_bytes() for path in files if path.name != "timings.csv"}

    return read
