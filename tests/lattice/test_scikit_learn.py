import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from table_oracle import random_table

from shapelab import LatticeClassifier, LatticeRegressor
from shapelab.lattice.settings import ClassifierSettings, RegressorSettings


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        LatticeClassifier(cv=2, tol=1e-12),
        LatticeClassifier(loss="hinge", calibrate=True, alpha=0.01, cv=2, tol=1e-12),
        LatticeClassifier(loss="hinge", solver="pegasos", alpha=0.01, max_iter=100),
        LatticeRegressor(cv=2, tol=1e-12),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_config_has_the_estimators_parameters_and_defaults():
    assert dict(ClassifierSettings()) == LatticeClassifier().get_params()
    assert dict(RegressorSettings()) == LatticeRegressor().get_params()


@pytest.mark.parametrize("estimator", [LatticeClassifier, LatticeRegressor])
def test_grid_search_in_a_pipeline(estimator):
    X, _ = random_table(np.random.default_rng(0), 200)
    pipeline = make_pipeline(FunctionTransformer(), estimator(shapes={"debt": "increasing"}))
    name = f"{estimator.__name__.lower()}__alpha"
    search = GridSearchCV(pipeline, {name: np.array([100, 0.01])}, cv=3)
    assert search.fit(X, X["age"] > 0).best_params_ == {name: 0.01}
