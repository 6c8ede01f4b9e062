import pickle

import numpy as np
import pytest

from shapelab.core.errors import InputError
from shapelab.tables.simulations import simulate
from shapelab.tables.spec import DataSpec


@pytest.mark.parametrize(
    ("kind", "plane", "low", "high"),
    [
        ("bowl", lambda a, b: (a - 0.5) ** 2 + (b - 0.5) ** 2, 0, 0.5),
        (
            "logarithms",
            lambda a, b: np.log((4 * a + 0.05) * (b + 0.05)),
            np.log(0.05 * 0.05),
            np.log(4.05 * 1.05),
        ),
    ],
)
def test_labels_follow_the_rescaled_plane(load, kind, plane, low, high):
    data = load(simulation={"kind": kind, "rows": 100_000}, classify=True)
    data = pickle.loads(pickle.dumps(data))
    f = plane(data.X["x1"], data.X["x2"]).to_numpy()
    terms = [term(data.X[name].to_numpy()) for name, term in data.true_terms.items()]
    np.testing.assert_allclose(sum(terms), f, atol=1e-12)
    for rows in np.split(np.argsort(f), 10):
        assert data.y[rows].mean() == pytest.approx((f[rows].mean() - low) / (high - low), abs=0.02)
    assert data.classes.labels.tolist() == [-1, 1]
    assert data.true_universal is None


@pytest.mark.parametrize("balanced", [True, False])
def test_the_middle_column_matters_only_with_each_tasks_own(load, balanced):
    data = load(simulation={"kind": "conditional", "balanced": balanced, "spread": 0.05})
    sizes = []
    for task, own, noise in [("first", "x1", "x3"), ("second", "x3", "x1")]:
        rows = data.task(task)
        signs = np.sign(rows.X[[own, "x2"]])
        np.testing.assert_array_equal(rows.y, np.where(signs[own] != signs["x2"], 1, -1))
        assert rows.X[noise].std() == pytest.approx(0.05, rel=0.1)
        sizes += signs.value_counts().tolist()
    assert len(sizes) == 8
    assert all(500 <= size <= 1000 for size in sizes)
    assert len(set(sizes)) == 1 if balanced else len(set(sizes)) > 4
    assert (data.true_universal, data.true_terms, data.classes) == (["x2"], {}, None)


@pytest.mark.parametrize("kind", ["bowl", "conditional"])
def test_the_seed_decides_the_rows(load, kind):
    spec = DataSpec(simulation={"kind": kind})
    data = load(simulation={"kind": kind}, classify=spec.simulation.classifies, seed=3)
    assert data.X.equals(simulate(spec.simulation, 3).X)
    assert not data.X.equals(simulate(spec.simulation, 4).X)
    assert spec.files == {}
    assert DataSpec(**spec.model_dump()) == spec


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"simulation": {"kind": "bowl"}}, "gives two classes.*'lattice'"),
        ({"simulation": {"kind": "conditional"}, "classify": True}, "regression tasks.*'bouts'"),
        ({"simulation": {"kind": "bowls"}}, "did you mean 'bowl'"),
        ({"simulation": "bowl"}, "write {kind: NAME}"),
        ({"simulation": {"kind": "bowl", "spread": 1}}, "unknown key 'spread'"),
        ({"simulation": {"kind": "conditional", "spread": 0}}, "simulation.spread: .*greater"),
        ({"simulation": {"kind": "bowl"}, "path": "t.csv"}, "'path' is for files"),
    ],
)
def test_a_bad_simulation_names_the_fault(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(**keys)
