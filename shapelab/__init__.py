"""Multitask feature selection (BoUTS) and shape-constrained models (Lattice-SVM)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shapelab.explain.estimator import SelectThenShape
    from shapelab.lattice.classifier import LatticeClassifier
    from shapelab.lattice.regressor import LatticeRegressor
    from shapelab.loading import load_model
    from shapelab.selection.selector import BoUTS
    from shapelab.selection.stability import selection_stability

__version__ = "0.1.0"
__all__ = [
    "BoUTS",
    "LatticeClassifier",
    "LatticeRegressor",
    "SelectThenShape",
    "load_model",
    "selection_stability",
]

# Imported on first use, so that `shapelab --help` loads no numerical library.
_MODULES = {
    "BoUTS": "shapelab.selection.selector",
    "LatticeClassifier": "shapelab.lattice.classifier",
    "LatticeRegressor": "shapelab.lattice.regressor",
    "SelectThenShape": "shapelab.explain.estimator",
    "load_model": "shapelab.loading",
    "selection_stability": "shapelab.selection.stability",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'shapelab' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
