"""What a rerun reuses, and what the cache may hold."""

import gzip
import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from shapelab.experiments.execution import keys
from shapelab.experiments.execution.encoding import Finished, decode, encode
from shapelab.experiments.execution.versions import versions
from shapelab.experiments.metrics import Prediction
from shapelab.tables.dataset import Dataset


def counts(output):
    """The jobs that were run or would be, and those that were cached."""
    run, cached = (re.search(rf"Jobs:.*?(\d+) {word}", output) for word in ("(would )?run", "cac"))
    return int(run[1]), int(cached[1])


def reversed_keys(content):
    if not isinstance(content, dict):
        return content
    return {key: reversed_keys(content[key]) for key in reversed(content)}


def test_a_rerun_fits_only_what_is_new(shapelab, study, results):
    def sweep(*options):
        return counts(shapelab("sweep", study, "--out", "out", *options))

    total = sum(sweep())
    first = results("out")
    study.write_text(yaml.dump(reversed_keys(yaml.safe_load(study.read_text())), sort_keys=False))
    assert sweep() == (0, total)
    assert results("out") == first
    assert not Path("out/earlier").exists()

    # A repeat is a job for the universal features and one for the single tasks'.
    assert sweep("--set", "stability.repeats=10") == (2 + 7, total)
    assert sweep("--set", "sweep.penalty=[20, 100, 200]", "--dry-run")[0] == 1


def test_a_dry_run_counts_what_the_run_then_does(shapelab, folds):
    planned = shapelab("sweep", folds, "--dry-run")
    assert "0 cached, 12 would run, then up to 4" in planned
    assert not Path("results").exists()
    assert counts(shapelab("sweep", folds)) == (16, 0)
    longer = ["--set", "sweep.prune=[0, 0.25, 10]"]
    assert counts(shapelab("sweep", folds, *longer, "--dry-run")) == (6, 12)
    assert counts(shapelab("sweep", folds, *longer)) == (6, 16)


def test_changed_data_seed_or_code_reuses_nothing(shapelab, folds, monkeypatch):
    shapelab("train", folds)
    assert counts(shapelab("train", folds, "--dry-run")) == (0, 4)
    assert counts(shapelab("train", folds, "--dry-run", "--set", "seed=1")) == (3, 0)
    for name in ("code", "numpy"):
        with monkeypatch.context() as patch:
            patch.setitem(versions(), name, "other")
            assert counts(shapelab("train", folds, "--dry-run")) == (3, 0)
    table = pd.read_csv("p.csv")
    table.loc[77, "d"] += 1e-9
    table.to_csv("p.csv", index=False)
    assert counts(shapelab("train", folds, "--dry-run")) == (3, 0)


def test_damaged_entries_are_fitted_again(shapelab, folds, results):
    shapelab("train", folds, "--out", "out")
    before = results("out")
    cut, flipped, swapped, whole = sorted(Path("out/cache").glob("*.json.gz"))
    cut.write_bytes(cut.read_bytes()[:-9])
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(whole.read_bytes())
    assert counts(shapelab("train", folds, "--out", "out")) == (3, 1)
    assert results("out") == before


def test_every_part_of_a_data_set_is_in_the_key():
    X = pd.DataFrame({"a": [1.0, 2.0], "b": pd.Categorical(["x", "y"])})
    data = Dataset(X, np.array([0.0, 1.0]), np.array(["t", "t"], object), np.arange(2))
    changes = [
        {},
        {"X": X.rename(columns={"a": "c"})},
        {"X": X.assign(b=pd.Categorical(["x", "z"]))},
        {"X": X.set_axis([1, 0])},
        {"tasks": np.array(["t", "u"], object)},
        *({name: np.zeros(2)} for name in ("y", "groups", "weights", "times", "sides")),
    ]
    found = [keys.Keys()(replace(data, **change)) for change in changes]
    assert len(set(found)) == len(changes)
    assert keys.Keys()(replace(data, X=X.copy(), hashes={"moved.csv": "0"})) == found[0]
    with pytest.raises(TypeError):
        keys.Keys()(partial(lambda: data))


def test_results_come_back_as_they_were():
    frame = pd.DataFrame({"name": ["a", "1"], "n": [1, 2], "x": [0.1, np.nan]})
    value = {None: {1, 2}, (0, "a"): Prediction(np.eye(2, dtype=np.float32)), "inf": [np.inf]}
    table, again = decode("k", encode("k", Finished([frame, value], 1.0, []))).result
    pd.testing.assert_frame_equal(table, frame)
    assert repr(again) == repr(value)


def test_format_1_opens():
    entry = (Path(__file__).parents[1] / "stored" / "job_format_1.json").read_bytes()
    found = decode("k", gzip.compress(entry))
    assert (found.result["fold"].values.tolist(), found.warnings) == ([1.0], ["slow"])


@pytest.mark.parametrize(
    "record", [["pathlib", "Path", ["x"]], ["shapelab.experiments.cache", "Cache", ["x"]]]
)
def test_an_entry_can_build_nothing_but_plain_records(record):
    content = json.loads(gzip.decompress(encode("k", Finished(0, 1.0, []))))
    entry = json.dumps(content | {"result": {"record": record}})
    assert decode("k", gzip.compress(entry.encode())) is None
