"""Lattice models against their peers, on one thread."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

from benchmarks.accuracy.models import fit_ebm, fit_lattice, fit_pygam
from benchmarks.accuracy.tables import TABLES
from benchmarks.speed import simulated
from benchmarks.speed.figures import Figure, rounded, timed
from shapelab import LatticeClassifier
from shapelab.lattice.path import fit_path

_PATH = np.geomspace(1e-1, 1e-5, 20)


def figures() -> Iterator[Figure]:
    simulated.classifier(8).fit(*simulated.table(500, 8))
    yield from _against_boosting_and_liblinear(1_000_000, (8, 2.5, 10))
    yield from _against_boosting_and_liblinear(10_000, (None, None, None))
    yield _against_clarabel(10_000, 20, 15)
    yield _against_clarabel(1000, 8, 3)
    yield _path(1_000_000, at_most=5)
    yield _path(10_000, at_most=5)
    yield from _against_additive_models("crashes")
    yield from _against_additive_models("wages")


def _times(ours: float, theirs: float) -> str:
    return f"{rounded(ours)} s against {rounded(theirs)} s"


def _against_boosting_and_liblinear(
    n_rows: int, targets: tuple[float | None, ...]
) -> Iterator[Figure]:
    from lightgbm import LGBMClassifier

    (X, y), (X_test, y_test) = simulated.table(n_rows, 20), simulated.table(100_000, 20, seed=1)
    seconds, model = timed(lambda: simulated.classifier(20).fit(X, y))

    def figure(peer: str, theirs: float, accuracy: float, target: float | None) -> Figure:
        scores = f"test accuracy {model.score(X_test, y_test):.4f} against {accuracy:.4f}"
        detail = f"{_times(seconds, theirs)}; {scores}"
        return Figure(f"{n_rows:,} x 20, {peer}", theirs / seconds, detail, at_least=target)

    trees = LGBMClassifier(monotone_constraints=simulated.directions(20), n_jobs=1, verbosity=-1)
    theirs = timed(lambda: trees.fit(X, y))[0]
    yield figure("monotone LightGBM", theirs, trees.score(X_test, y_test), targets[0])

    svm = LinearSVC(loss="hinge", C=1 / (simulated.ALPHA * n_rows), random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        theirs = timed(partial(svm.fit, simulated.basis(model, X), y))[0]
    unfinished = ", stopped by its step limit" * int(svm.n_iter_ >= svm.max_iter)
    accuracy = svm.score(simulated.basis(model, X_test), y_test)
    peer = f"LinearSVC on the ready basis, unconstrained{unfinished}"
    yield figure(peer, theirs, accuracy, targets[1])

    ours, theirs = (timed(partial(each.predict, X))[0] for each in (model, trees))
    case = f"{n_rows:,} x 20, prediction, LightGBM"
    yield Figure(case, theirs / ours, _times(ours, theirs), at_least=targets[2])


def _against_clarabel(n_rows: int, n_features: int, target: float) -> Figure:
    from clarabel import DefaultSolver

    X, y = simulated.table(n_rows, n_features)
    ours, model = timed(lambda: simulated.classifier(n_features).fit(X, y))
    problem = simulated.conic_problem(model, X, y)
    theirs, solution = timed(lambda: DefaultSolver(*problem).solve())
    detail = (
        f"{_times(ours, theirs)}; objective {model.objective_:.6f} against {solution.obj_val:.6f}"
    )
    return Figure(f"{n_rows:,} x {n_features}, Clarabel", theirs / ours, detail, at_least=target)


def _path(n_rows: int, at_most: float) -> Figure:
    X, y = simulated.table(n_rows, 20)
    single = timed(lambda: simulated.classifier(20).fit(X, y))[0]
    models = [simulated.classifier(20, alpha=alpha) for alpha in _PATH]
    whole = timed(lambda: list(fit_path(models, X, y)))[0]
    detail = f"{_times(whole, single)}; largest gap {max(model.gap_ for model in models):.1e}"
    case = f"{n_rows:,} x 20, 20 alphas from 0.1 to 1e-5, in single fits"
    return Figure(case, whole / single, detail, unit="", at_most=at_most)


def _against_additive_models(name: str) -> Iterator[Figure]:
    """A numeric target is cut at its median."""
    (X, y), directions = TABLES[name].read(), TABLES[name].directions
    y = y if pd.api.types.is_bool_dtype(y) else y > y.median()
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    fits = {
        "alpha 1e-4": partial(fit_lattice, alpha=1e-4),
        "all auto": fit_lattice,
        "pyGAM": fit_pygam,
        "additive EBM": fit_ebm,
    }
    LatticeClassifier().fit(X[:500], y[:500])
    seconds, aucs = {}, {}
    for label, fit in fits.items():
        seconds[label], score = timed(partial(fit, X, y, directions))
        aucs[label] = roc_auc_score(y_test, score(X_test))
    for ours, target in (("alpha 1e-4", 10), ("all auto", 1)):
        for peer in ("pyGAM", "additive EBM"):
            scores = f"test AUC {aucs[ours]:.4f} against {aucs[peer]:.4f}"
            yield Figure(
                f"{name}, {len(X):,} x {X.shape[1]}, logistic, {ours}, {peer}",
                seconds[peer] / seconds[ours],
                f"{_times(seconds[ours], seconds[peer])}; {scores}",
                at_least=target,
            )
