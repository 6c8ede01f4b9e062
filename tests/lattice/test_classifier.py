import numpy as np
import pandas as pd
import pytest
from lattice_oracle import random_problem

from shapelab import LatticeClassifier, load_model


@pytest.fixture
def table():
    X, y, _ = random_problem(0, n_rows=200)
    return pd.DataFrame(X, columns=["age", "income", "grade", "debt", "year"]), y


def test_terms_are_centred_and_add_up_to_the_score(table):
    X, y = table
    model = LatticeClassifier(shapes={"income": "concave", "year": "linear"}).fit(X, y)
    parts = np.array([term(X[name]) for name, term in model.terms_.items()])
    np.testing.assert_allclose(parts.mean(axis=1), 0, atol=1e-12)
    np.testing.assert_allclose(parts.sum(axis=0) + model.intercept_, model.decision_function(X))


def test_knots_are_quantiles_on_the_original_scale():
    X = np.column_stack([np.arange(101.0), np.arange(101) > 97, np.full(101, 7.0)])
    terms = LatticeClassifier(alpha=0.01).fit(X, X[:, 0] > 40).terms_
    assert terms[0].knots.tolist() == list(range(0, 101, 10))
    assert terms[1].knots.tolist() == [0, 1]
    assert terms[2]([-1e9, 7, 1e9]).tolist() == [0, 0, 0]


@pytest.mark.parametrize("shape", ["linear", "convex"])
def test_a_column_that_varies_by_rounding_alone_has_no_effect(shape):
    y = np.arange(50) % 2
    X = np.where(y, 0.1 + 0.2, 0.3)[:, None]
    model = LatticeClassifier(default_shape=shape, alpha=0.01).fit(X, y)
    assert model.predict_proba([[0.0], [1.0]])[:, 1] == pytest.approx(0.5)


def test_units_do_not_matter(table):
    X, y = table
    model = LatticeClassifier(shapes={0: "linear", 1: "concave"})
    expected = model.fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.fit(1e6 * X - 5, y).decision_function(1e6 * X - 5), expected)


def test_flipping_the_labels_and_shapes_negates_the_score(table):
    X, y = table
    model = LatticeClassifier(shapes={"income": "ccv in", "grade": "de"}).fit(X, y)
    mirror = LatticeClassifier(shapes={"income": "decreasing convex", 2: "Increasing"}).fit(
        X, 1 - y
    )
    np.testing.assert_allclose(model.decision_function(X), -mirror.decision_function(X), atol=1e-9)


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["bad", "good"]),
        np.array(["bad", "güt"], dtype=object),
        np.array([b"n", b"y"]),
        np.array([False, True]),
        np.array([-1, 7], dtype=np.int8),
        np.array([0.5, 1.5]),
        np.array([3, "three"], dtype=object),
        np.array(["2020-01-01", "2021-01-01"], dtype="datetime64[D]"),
    ],
    ids=str,
)
def test_labels_come_back_unchanged(table, classes, tmp_path):
    X, y = table
    LatticeClassifier(alpha=0.01).fit(X, classes[y]).save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    expected = classes[LatticeClassifier(alpha=0.01).fit(X, y).predict(X)]
    np.testing.assert_array_equal(model.predict(X), expected, strict=True)
    assert model.positive_class_ == classes[1]


def test_columns_are_matched_by_name(table):
    X, y = table
    model = LatticeClassifier(alpha=0.01).fit(X, y)
    shuffled = X.iloc[:, ::-1].assign(comment="unused")
    np.testing.assert_array_equal(model.decision_function(shuffled), model.decision_function(X))
    with pytest.raises(ValueError, match=r"lacks columns .*'debt'"):
        model.predict(X.drop(columns="debt"))


def test_a_constant_hinge_fit_warns_and_class_weights_mend_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    y = X[:, 0] + 2 * rng.normal(size=1000) > 3
    with pytest.warns(UserWarning, match="class_weight='balanced'"):
        LatticeClassifier(loss="hinge", alpha=0.01).fit(X, y)
    model = LatticeClassifier(loss="hinge", alpha=0.01, class_weight="balanced").fit(X, y)
    assert model.predict(X)[y].mean() > 0.6


def test_the_hinge_offers_no_probabilities():
    assert not hasattr(LatticeClassifier(loss="hinge", alpha=0.01), "predict_proba")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"shapes": {"age": "incresing"}}, "shapes.age: .*did you mean 'increasing'"),
        ({"shapes": {"age": "convex concave"}}, "unknown shape"),
        ({"shapes": {"incme": "linear"}}, "did you mean 'income'"),
        ({"shapes": {5: "linear"}}, "position from 0 to 4"),
        ({"shapes": {0: "linear", "age": "free"}}, "both name and position"),
        ({"knots": {"age": [2, 1]}}, "knots.age: .*rising"),
        ({"knots": {"age": [0, np.nan]}}, "finite"),
        ({"alpha": 0}, "alpha: should be greater than 0"),
        ({"solver": "pegasos"}, "needs loss 'hinge'"),
        ({"class_weight": {2: 1.0}}, "2 is not in y"),
    ],
)
def test_bad_parameters(table, parameters, message):
    with pytest.raises(ValueError, match=message):
        LatticeClassifier(**parameters).fit(*table)
