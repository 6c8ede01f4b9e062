"""False and missed selections on a problem whose true features are known."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from shapelab import BoUTS

UNIVERSAL = {0, 1, 2, 3}
_FIRST_OWN = 10


class Problem(NamedTuple):
    """Neighbouring columns have this `correlation`. Noise is Student's t, if it has `degrees`."""

    correlation: float = 0.0
    degrees: float | None = None
    classes: bool = False


PROBLEMS = {
    "independent": Problem(),
    "correlated": Problem(correlation=0.7),
    "heavy tails": Problem(degrees=2),
    "two classes": Problem(classes=True),
}


def draw(
    problem: Problem,
    seed: int,
    shuffled: bool = False,
    sizes: tuple[int, ...] = (150, 400, 1500),
    n_features: int = 300,
) -> tuple[np.ndarray, ...]:
    """X, y and each row's task. Shuffling keeps each task's targets and cuts their tie to X."""
    generator = np.random.default_rng(seed)
    tasks = np.repeat(np.arange(len(sizes)), sizes)
    X = generator.normal(size=(len(tasks), n_features))
    if rho := problem.correlation:
        X[:, 1:] *= np.sqrt(1 - rho**2)
        # The true features land at random places in the chain, so each has unrelated neighbours.
        X = lfilter([1], [1, -rho], X, axis=1)[:, generator.permutation(n_features)]
    terms = [X[:, 0], 1.2 * abs(X[:, 1]), 1.1 * np.sin(1.5 * X[:, 2]), np.tanh(2 * X[:, 3])]
    signs = generator.choice([-1, 1], (len(terms), len(sizes)))[:, tasks]
    noise = (
        generator.standard_t(problem.degrees, len(tasks))
        if problem.degrees
        else generator.normal(size=len(tasks))
    )
    y = (signs * terms).sum(axis=0) + 0.7 * X[np.arange(len(X)), _FIRST_OWN + tasks] + 0.3 * noise
    for task in range(len(sizes)):
        own = y[tasks == task]
        own = own > np.median(own) if problem.classes else own
        y[tasks == task] = generator.permutation(own) if shuffled else own
    return X, y.astype(bool) if problem.classes else y, tasks


def measure(seeds: range) -> pd.DataFrame:
    settings: list[tuple[str, float | str]] = [(name, "auto") for name in PROBLEMS]
    settings += [("independent", 2), ("independent", 12)]
    return pd.DataFrame([rates(name, penalty, seeds) for name, penalty in settings])


def rates(name: str, penalty: float | str, seeds: range) -> dict[str, Any]:
    def fits(shuffled: bool) -> Iterator[BoUTS]:
        return (BoUTS(penalty=penalty).fit(*draw(PROBLEMS[name], seed, shuffled)) for seed in seeds)

    shuffled = [
        [not model.universal_features_, *(not own for own in model.specific_features_.values())]
        for model in fits(shuffled=True)
    ]
    no_universal, *no_own = np.mean(shuffled, axis=0)
    found, false, own_found, own_false = np.mean([_hits(m) for m in fits(shuffled=False)], axis=0)
    return {
        "problem": name,
        "penalty": penalty,
        "runs": len(seeds),
        "shuffled: no universal": no_universal,
        "shuffled: no own, worst task": min(no_own),
        "universal found": found,
        "universal false": false,
        "own found": own_found,
        "own false": own_false,
    }


def _hits(model: BoUTS) -> tuple[float, ...]:
    """A true universal feature in one task's own set is missed, but is not false."""
    universal, specific = set(model.universal_features_), model.specific_features_.items()
    return (
        len(universal & UNIVERSAL),
        len(universal - UNIVERSAL),
        float(np.mean([_FIRST_OWN + task in {*own, *universal} for task, own in specific])),
        float(np.mean([len({*own} - UNIVERSAL - {_FIRST_OWN + task}) for task, own in specific])),
    )
