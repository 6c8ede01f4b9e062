import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shapelab import BoUTS, LatticeClassifier, load_model

STORED = Path(__file__).parent / "stored"
X = np.random.default_rng(0).normal(size=(200, 3))
FRAME = pd.DataFrame(X, columns=["a", "0", 'q"é'])


def lattice(X):
    shapes, knots = {0: "convex", 1: "linear"}, {2: np.array([-1.0, 0.5, 1.0])}
    model = LatticeClassifier(shapes=shapes, knots=knots, class_weight={True: 2.0})
    return model.fit(X, np.sum(np.asarray(X) ** 3, axis=1) > 0)


def selector(X):
    return BoUTS(penalty=2).fit(X, np.asarray(X)[:, :2] ** 2)


@pytest.mark.parametrize("table", [X, FRAME], ids=["array", "frame"])
@pytest.mark.parametrize(("fit", "method"), [(lattice, "decision_function"), (selector, "predict")])
def test_a_model_reloads_whole(tmp_path, table, fit, method):
    model = fit(table)
    model.save(tmp_path / "first.json")
    loaded = load_model(tmp_path / "first.json")
    assert (getattr(loaded, method)(10 * table) == getattr(model, method)(10 * table)).all()
    assert set(vars(loaded)) == set(vars(model))
    loaded.save(tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


def test_format_1_lattice_opens():
    model = load_model(STORED / "lattice_format_1.json")
    rows = pd.DataFrame({"dose": [-1, 0.5, 5], "age": [10, 30, 90]})
    assert model.decision_function(rows).tolist() == [-3.25, 0.25, 3.75]
    assert model.predict(rows).tolist() == ["well", "ill", "ill"]
    assert model.shapes == {"dose": "concave increasing", 1: "increasing"}


def test_format_1_lattice_with_levels_codes_a_pair_and_ordered_classes_opens():
    """These are the results that the model gave when it was saved."""
    model = load_model(STORED / "lattice_mixed_format_1.json")
    rows = pd.DataFrame({"dose": [0.5, 7, -9, np.nan], "site": ["p", "q", "new", None]})
    scores = [-1.330701722, 11.141199949, 0.033497964, -0.440314581]
    assert model.decision_function(rows) == pytest.approx(scores, abs=1e-9)
    assert model.predict(rows).tolist() == ["mild", "grave", "bad", "bad"]


def test_format_1_selector_opens():
    model = load_model(STORED / "bouts_format_1.json")
    rows = pd.DataFrame({"mass": [0, 3, np.nan], "area": 0})
    assert model.predict(rows, tasks="logp").tolist() == [9, 12, 9]
    assert model.universal_features_ == ["mass"]
    assert model.unusable_features_ == {"logp": {"area": "constant"}}


def test_format_1_selector_with_levels_classes_and_blanks_opens():
    """Its amount was 10 at sites p and r, plus 4 for a blank dose. Either one made a row ill."""
    model = load_model(STORED / "bouts_mixed_format_1.json")
    rows = pd.DataFrame({"site": ["p", "q", "s", "r"], "dose": [1, 1, np.nan, np.nan]})
    assert model.predict(rows, "amount") == pytest.approx([10, 0, 4, 14])
    assert model.predict(rows, "ill").tolist() == [True, False, True, True]
    assert model.predict(rows, "cause").tolist() == ["site", "none", "dose", "site"]
    assert model.predict_proba(rows, "cause").sum(axis=1) == pytest.approx(1)
    assert model.near_substitutes_ == {"site": {}, "dose": {}}


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("lattice", '"format_version": 1', '"format_version": 2', "upgrade shapelab"),
        ("lattice", "shapelab-model", "other", "not a shapelab model"),
        ("lattice", '"n_iter": 7', '"n_iter": ', "not a whole JSON file"),
        ("lattice", "[0.0, 1.0, 3.0]", "[0.0, 4.0, 3.0]", "axes.0: the knots must rise"),
        ("lattice", '"intercept": 0.25', '"intercept": NaN', "intercept: should be a finite"),
        ("bouts", '"left": [1, 0, 0]', '"left": [2, 0, 0]', "two later nodes"),
        ("bouts", '"feature": [0, -1, -1]', '"feature": [9, -1, -1]', "does not list"),
    ],
)
def test_a_damaged_file_is_refused(write, kind, old, new, message):
    text = (STORED / f"{kind}_format_1.json").read_text()
    assert json.loads(text)["kind"] == kind
    with pytest.raises(ValueError, match=message):
        load_model(write("model.json", text.replace(old, new)))
