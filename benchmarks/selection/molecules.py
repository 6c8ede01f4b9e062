"""The bundled molecules, whole and cut to the sizes of the BoUTS paper's small tasks."""

from functools import cache

import numpy as np

from shapelab.config.loading import load_config
from shapelab.experiments.run import load_data
from shapelab.tables.dataset import Dataset

SMALL_SIZES = {
    "log_henry": 150,
    "log_solubility": 550,
    "boiling_point": 850,
    "logp": 1500,
    "melting_point": 2000,
}


@cache
def molecules() -> Dataset:
    return load_data(load_config("molecules"))


def cut_down(seed: int) -> Dataset:
    data, generator = molecules(), np.random.default_rng(seed)
    rows = [
        generator.choice(np.flatnonzero(data.tasks == task), size, replace=False)
        for task, size in SMALL_SIZES.items()
    ]
    return data.take(np.sort(np.concatenate(rows)))
