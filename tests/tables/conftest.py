import pytest

from shapelab.tables.dataset import load_dataset
from shapelab.tables.spec import DataSpec


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setenv("SHAPELAB_CACHE", str(folder))
    return folder


@pytest.fixture
def announced():
    return []


@pytest.fixture
def load(write, tmp_path, announced):
    """Load a `data` section, by default the target `y` of `t.csv`, which `text` replaces."""

    def load_keys(text=None, *, classify=False, class_order=None, seed=0, n_jobs=1, **keys):
        if text is not None:
            write("t.csv", text)
        if not {"tasks", "simulation"} & set(keys):
            keys = {"path": "t.csv"} | ({} if "targets" in keys else {"target": "y"}) | keys
        return load_dataset(
            DataSpec.parse(keys, "config"),
            tmp_path,
            classify=classify,
            finite=bool(classify),
            class_order=class_order,
            seed=seed,
            n_jobs=n_jobs,
            announce=announced.append,
        )

    return load_keys
