"""How often the shape `auto` is the true one. Run `python -m benchmarks.shapes`."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from shapelab import LatticeClassifier, LatticeRegressor

Curve = Callable[[np.ndarray], np.ndarray]

# On [0, 1]. Each has its shape, and no tighter one.
_RISING: dict[str, Curve] = {
    "convex increasing": lambda x: np.exp(3 * x),
    "concave increasing": lambda x: np.log1p(15 * x),
    "s-shaped increasing": lambda x: np.tanh(6 * (x - 0.45)),
    "increasing": lambda x: np.tanh(15 * (x - 0.2)) + np.tanh(15 * (x - 0.75)),
    "convex": lambda x: (x - 0.45) ** 2,
    "peak": lambda x: np.exp(-(((x - 0.55) / 0.15) ** 2)),
}
_MIRRORED = {
    "convex increasing": "concave decreasing",
    "concave increasing": "convex decreasing",
    "s-shaped increasing": "s-shaped decreasing",
    "increasing": "decreasing",
    "convex": "concave",
    "peak": "valley",
}
CURVES: dict[str, Curve] = {
    "linear": lambda x: x,
    "free": lambda x: np.sin(4 * np.pi * x),
} | _RISING
SHAPES = [*CURVES, *_MIRRORED.values()]


def simulate(
    seed: int, n_rows: int, correlation: float, n_features: int = 7
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """Uniform features, their terms' sum, and their shapes. Each term has a spread of 0.7."""
    rng, score = np.random.default_rng(seed), np.zeros(n_rows)
    shared, own = rng.normal(size=(n_rows, 1)), rng.normal(size=(n_rows, n_features))
    X = ndtr(np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own)
    shapes = rng.choice(SHAPES, n_features, replace=False).tolist()
    unmirrored = {mirror: name for name, mirror in _MIRRORED.items()}
    for x, shape in zip(X.T, shapes, strict=True):
        term = -CURVES[unmirrored[shape]](x) if shape in unmirrored else CURVES[shape](x)
        score += 0.7 * (term - term.mean()) / term.std()
    return pd.DataFrame(X), score, shapes


def found_shapes(seed: int, n_rows: int, target: str, correlation: float) -> pd.DataFrame:
    X, score, shapes = simulate(seed, n_rows, correlation)
    rng = np.random.default_rng([seed, 1])
    model: LatticeClassifier | LatticeRegressor
    if target == "two classes":
        model, y = LatticeClassifier(default_shape="auto"), rng.random(n_rows) < expit(score)
    else:
        noise = {"noise 1": 1.0, "noise 0.1": 0.1}[target] * rng.normal(size=n_rows)
        model, y = LatticeRegressor(default_shape="auto"), score + noise
    found = [shape.partition(" at ")[0] for shape in model.fit(X, y).shapes_.values()]
    return pd.DataFrame({"true": shapes, "found": found})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shapes", description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[1000, 1020], metavar=("FROM", "TO"))
    parser.add_argument("--rows", type=int, default=5000)
    options = parser.parse_args()
    for target in ("noise 1", "noise 0.1", "two classes"):
        for correlation in (0.0, 0.5):
            table = pd.concat(
                found_shapes(seed, options.rows, target, correlation)
                for seed in range(*options.seeds)
            )
            wrong = table[table["true"] != table["found"]].value_counts()
            print(
                f"{target:12} correlation {correlation}: {len(table) - wrong.sum()} of "
                f"{len(table)} right; commonest misses {wrong.head(3).to_dict()}",
                flush=True,
            )


if __name__ == "__main__":
    main()
