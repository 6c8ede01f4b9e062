"""The look-ahead on the BoUTS paper's Appendix H, where features matter only in pairs."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from shapelab import BoUTS
from shapelab.tables.simulations import simulate
from shapelab.tables.spec import ConditionalSimulation

_OWN = {"first": ["x1"], "second": ["x3"]}


def measure(seeds: range) -> pd.DataFrame:
    cases = product((True, False), (0, 50), (False, True))
    return pd.DataFrame([rates(*case, seeds) for case in cases])


def rates(balanced: bool, n_noise: int, look_ahead: bool, seeds: range) -> dict[str, Any]:
    hits = []
    for seed in seeds:
        data = simulate(ConditionalSimulation(kind="conditional", balanced=balanced), seed)
        noise = np.random.default_rng([seed, 1]).normal(size=(len(data.y), n_noise))
        X = data.X.join(pd.DataFrame(noise).add_prefix("noise"))
        model = BoUTS(look_ahead=look_ahead).fit(X, data.y, data.tasks)
        right = model.universal_features_ == data.true_universal
        hits.append((right, right and model.specific_features_ == _OWN))
    universal, everything = np.mean(hits, axis=0)
    return {
        "clusters": "equal" if balanced else "unequal",
        "noise columns": n_noise,
        "look-ahead": look_ahead,
        "runs": len(seeds),
        "exact universal set": universal,
        "every set exact": everything,
    }
