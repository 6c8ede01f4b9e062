"""How a lattice fit grows with threads and rows, and how near its kernels are to the machine."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.speed import machine, simulated
from benchmarks.speed.figures import Figure, peak_bytes, rounded, timed
from shapelab.lattice.design import encoding
from shapelab.lattice.solvers.passes import Passes, Sample


def figures() -> Iterator[Figure]:
    simulated.classifier(8).fit(*simulated.table(500, 8))
    X, y = simulated.table(1_000_000, 20)
    one, two = (simulated.classifier(20, n_jobs=n_jobs) for n_jobs in (1, 2))

    def against_two_threads(X: np.ndarray, y: np.ndarray) -> tuple[float, Figure]:
        # A virtual machine is slow to hand out memory for the first time, so even long fits repeat.
        rounds = [[timed(partial(model.fit, X, y))[0] for model in (one, two)] for _ in range(3)]
        alone, shared = np.min(rounds, axis=0).tolist()
        same = np.array_equal(one.decision_function(X), two.decision_function(X))
        detail = f"{rounded(shared)} s against {rounded(alone)} s; identical scores: {same}"
        case = f"{len(X):,} x 20, two threads against one"
        return alone, Figure(case, alone / shared, detail, at_least=1.6)

    seconds, threads = against_two_threads(X, y)
    yield threads

    small = timed(partial(one.fit, X[:100_000], y[:100_000]))[0]
    yield _growth("1,000,000 rows against 100,000", seconds, small)
    X, y = simulated.table(10_000_000, 20)
    large, threads = against_two_threads(X, y)
    yield threads
    yield _growth("10,000,000 rows against 1,000,000", large, seconds)
    peak = peak_bytes(partial(one.fit, X, y))
    detail = f"{peak / 1e9:.2f} GB beside {X.nbytes / 1e9:.2f} GB"
    yield Figure("10,000,000 x 20, extra memory over input", peak / X.nbytes, detail, at_most=1.5)
    del X, y
    yield from _kernels()


def _growth(case: str, large: float, small: float) -> Figure:
    return Figure(case, large / small, f"{rounded(large)} s against {rounded(small)} s", at_most=12)


def _kernels(n_rows: int = 1_000_000, n_cells: int = 20) -> Iterator[Figure]:
    rng, size = np.random.default_rng(0), simulated.N_KNOTS * n_cells + 1
    cells = encoding.Cells(np.empty((n_cells, n_rows), np.uint64), np.empty((0, n_rows)))
    for at, words in enumerate(cells.words):
        nodes = rng.integers(simulated.N_KNOTS - 1, size=n_rows)
        encoding.pack(at * simulated.N_KNOTS, nodes, rng.random(n_rows), words)

    passes = Passes(Sample(cells, *np.ones((2, n_rows)), np.zeros(n_rows, np.uint8)), size, 1)
    seconds = timed(partial(passes.aim, np.ones(size)))[0]
    rate = cells.words.nbytes / seconds
    share = 100 * rate / machine.bytes_per_second()
    yield Figure("scores, as a share of reading", share, f"{rounded(rate / 1e9)} GB/s", "%")

    rows, in_band = np.arange(n_rows), 1.0 * (rng.random(n_rows) < 0.05)
    gradient = partial(encoding.add_rows, cells, rows, np.ones(n_rows), np.zeros(size))
    hessian = partial(encoding.add_outer_products, cells, in_band, 0, size, np.zeros((size, size)))
    for name, work, n_additions in (
        ("gradient", gradient, 2 * n_cells * n_rows),
        ("Hessian", hessian, n_cells * (2 * n_cells + 1) * in_band.sum()),
    ):
        rate = n_additions / timed(work)[0]
        share, detail = 100 * rate / machine.updates_per_second(), f"{rate / 1e9:.2f} billion/s"
        yield Figure(f"{name}, as a share of scattered additions", share, detail, "%")
