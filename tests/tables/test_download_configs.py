"""The configs whose data is not bundled, on small made-up files of the same layout."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.io import savemat

from shapelab.config.loading import examples
from shapelab.tables.dataset import load_dataset
from shapelab.tables.spec import DataSpec


@pytest.fixture
def configs(tmp_path):
    for name in ("configs", "downloads"):
        (tmp_path / name).mkdir()
    return tmp_path / "configs"


def data_section(name):
    return DataSpec(**yaml.safe_load(examples()[name].read_bytes())["data"])


def test_sarcos(configs):
    spec, matrix = data_section("sarcos"), np.random.default_rng(0).normal(size=(5, 28))
    savemat(configs / spec.path, {"sarcos_inv": matrix})
    data = load_dataset(spec, configs, classify=False)
    np.testing.assert_array_equal(data.task("torque_7").X, matrix[:, :21])
    np.testing.assert_array_equal(data.y, matrix[:, 21:].T.ravel())
    assert data.groups.tolist() == list(range(5)) * 7


def test_rentals(configs):
    spec = data_section("rentals")
    table = pd.DataFrame({"state": [f"S{n:02}" for n in range(12) for _ in range(n + 1)]})
    table[spec.drop], table[spec.flags] = "café; $900", "p,q"
    table[["price", "square_feet", "bedrooms"]] = 900, 50, 2
    table.to_csv(configs / spec.path, sep=";", index=False, encoding="cp1252")
    data = load_dataset(spec, configs, classify=False)
    assert data.task_names == [f"S{n:02}" for n in range(2, 12)]
    assert [name for name in data.X if "=" not in name] == ["log(square_feet)", "bedrooms"]
    np.testing.assert_allclose(data.y, np.log(900))


def test_seven_tables(configs):
    spec = data_section("seven_tables")
    for task, file in spec.files.items():
        table = pd.DataFrame({file.target: [1, 2], "area": [3, 4], "volume": [5, None]})
        if task.startswith("molecule"):
            table["smiles"] = ["C", "CC"]
        table.to_csv(configs / file.path)
    data = load_dataset(spec, configs, classify=False)
    assert (len(data.task_names), list(data.X)) == (7, ["area", "volume"])
    assert pd.factorize(data.groups)[0].tolist() == [0, 1] * 4 + [2, 3, 4, 5, 6, 7]
