import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from shapelab import load_model

QUICK = "inner_folds: 2, bootstrap: 0, constraint_costs: false"
ALONE = ["--set", "baselines=null", "--set", f"evaluation={{{QUICK}, folds: 3}}"]


def accuracies(model):
    rows = pd.read_csv("out/scores.csv")
    return rows.query(f"model == '{model}' and metric == 'accuracy'")["value"]


def test_the_score_is_scikit_learns_nested_cross_validation(shapelab, example):
    grid = "sweep={alpha: [1e-3, 1, 0.03], n_knots: [3, 8]}"
    exact = ["--set", "model.loss=logistic", "--set", "model.tol=1e-11"]
    shapelab("sweep", "auto_mpg", *ALONE, *exact, "--set", grid, "--out", "out")
    section, data = example("auto_mpg")
    model = section.build().set_params(loss="logistic", tol=1e-11)
    outer, inner = (StratifiedKFold(n, shuffle=True, random_state=0) for n in (3, 2))
    # In this order, the first of several equal points is the simplest.
    points = {"alpha": [1, 0.03, 1e-3], "n_knots": [3, 8]}
    nested = cross_val_score(GridSearchCV(model, points, cv=inner), data.X, data.y, cv=outer)
    np.testing.assert_allclose(accuracies("lattice"), nested)

    search = GridSearchCV(model, points, cv=outer).fit(data.X, data.y)
    path = pd.read_csv("out/path.csv").sort_values(["alpha", "n_knots"], ascending=[False, True])
    np.testing.assert_allclose(path["accuracy"], search.cv_results_["mean_test_score"])
    assert path.loc[path["chosen"], list(points)].to_dict("records") == [search.best_params_]
    assert load_model("out/model.json").get_params() == search.best_estimator_.get_params()


def test_any_parameter_can_be_swept(shapelab):
    grid = "sweep={loss: [hinge, logistic], shapes: {weight: [de, cvx]}, knots.origin: [[1, 3]]}"
    shapelab("sweep", "auto_mpg", *ALONE, "--set", grid, "--out", "out")
    path = pd.read_csv("out/path.csv")
    assert path["shapes.weight"].tolist() == ["decreasing", "convex"] * 2
    assert json.loads(path["knots.origin"][0]) == [1, 3]


def test_without_a_sweep_section_alpha_is_swept(shapelab):
    shapelab("sweep", "auto_mpg", *ALONE, "--set", "model.loss=logistic")
    np.testing.assert_allclose(
        pd.read_csv("results/auto_mpg/path.csv")["alpha"], np.logspace(0, -5, 11)
    )


def test_baselines_share_the_folds(shapelab, example):
    listed = "baselines=[{kind: gaussian_svm, name: stiff, C: 0.5, gamma: 0.1}, "
    listed += "{kind: pegasos_stepwise, max_iter: 50}]"
    shapelab("train", "auto_mpg", *ALONE, "--set", listed, "--out", "out")
    _, data = example("auto_mpg")
    peer = make_pipeline(StandardScaler(), SVC(C=0.5, gamma=0.1))
    expected = cross_val_score(
        peer, data.X, data.y, cv=StratifiedKFold(3, shuffle=True, random_state=0)
    )
    np.testing.assert_allclose(accuracies("stiff"), expected)
    objectives = pd.read_csv("out/fits.csv").pivot(
        index="split", columns="model", values="objective"
    )
    assert (objectives["pegasos_stepwise"] > objectives["lattice"]).sum() == 3


@pytest.mark.parametrize("name", ["bowl", "logarithms"])
def test_a_simulations_terms_are_recovered(shapelab, name):
    shapelab("train", name, "--set", f"evaluation={{{QUICK}, folds: 2}}", "--out", "out")
    for _, curve in pd.read_csv("out/curves.csv").groupby("feature"):
        assert curve["value"].corr(curve["truth"]) > 0.9
    counts = pd.read_csv("out/histograms.csv").groupby("feature")["rows"].sum()
    assert counts.tolist() == [5000, 5000]
