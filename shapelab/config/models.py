"""The `model` section of a config: a kind, then that estimator's own parameters."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator

from shapelab.core.errors import suggestion
from shapelab.core.validation import Checked
from shapelab.lattice.classifier import LatticeClassifier
from shapelab.lattice.declared import declare
from shapelab.lattice.settings import ClassifierSettings
from shapelab.selection.selector import BoUTS
from shapelab.selection.settings import BoUTSSettings

# The parameters that map column names to values.
BY_COLUMN = ("shapes", "knots")


class ModelConfig(Checked):
    """The one place that maps a kind to an estimator."""

    estimator: ClassVar[type[BaseEstimator]]
    classifies: ClassVar[bool | None]
    selects: ClassVar[bool] = False
    default_sweep: ClassVar[dict[str, list[Any]]]

    kind: str

    def build(self) -> BaseEstimator:
        return self.estimator(**self.model_dump(exclude={"kind"}))

    def at(self, point: dict[str, Any]) -> Self:
        """This model with some parameters changed. `shapes.age` changes one column's entry."""
        content = self.model_dump()
        for key, value in point.items():
            name, _, column = key.partition(".")
            content[name] = (content[name] or {}) | {column: value} if column else value
        return self.model_validate(content)

    def check_features(self, features: list[str]) -> None:
        """Raise an InputError if a parameter names a column that is not a feature."""


class LatticeConfig(ClassifierSettings, ModelConfig):
    estimator = LatticeClassifier
    classifies = True
    default_sweep: ClassVar = {"alpha": [10 ** (-half / 2) for half in range(11)]}

    class_weight: Literal["balanced"] | None = None

    def check_features(self, features: list[str]) -> None:
        declare(self, features)


class BoUTSConfig(BoUTSSettings, ModelConfig):
    estimator = BoUTS
    selects = True
    classifies = False
    default_sweep: ClassVar = {"penalty": np.exp(np.linspace(-4, 4, 20)).tolist()}


KINDS: dict[str, type[ModelConfig]] = {"lattice": LatticeConfig, "bouts": BoUTSConfig}


def parse_model(given: Any, seed: int) -> ModelConfig:
    """Validate a section by its kind. Its `random_state` defaults to the config's seed."""
    if not isinstance(given, dict) or "kind" not in given:
        raise ValueError(f"give a 'kind', as in {{kind: lattice}}; {suggestion('', KINDS)}")
    kind = given["kind"]
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}; {suggestion(kind, KINDS)}")
    return KINDS[kind].model_validate({"random_state": seed} | given)
