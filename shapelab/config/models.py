"""The `model` section of a config: a kind, then that estimator's own parameters."""

from typing import Any, ClassVar, Literal

from sklearn.base import BaseEstimator

from shapelab.core.errors import suggestion
from shapelab.core.validation import Checked
from shapelab.lattice.classifier import LatticeClassifier
from shapelab.lattice.settings import LatticeSettings
from shapelab.selection.selector import BoUTS
from shapelab.selection.settings import BoUTSSettings


class ModelConfig(Checked):
    """The one place that maps a kind to an estimator."""

    estimator: ClassVar[type[BaseEstimator]]
    classifies: ClassVar[bool]

    kind: str

    def build(self) -> BaseEstimator:
        return self.estimator(**self.model_dump(exclude={"kind"}))

    def check_features(self, features: list[str]) -> None:
        """Raise an InputError if a parameter names a column that is not a feature."""


class LatticeConfig(LatticeSettings, ModelConfig):
    estimator = LatticeClassifier
    classifies = True

    class_weight: Literal["balanced"] | None = None

    def check_features(self, features: list[str]) -> None:
        self.per_feature(features)


class BoUTSConfig(BoUTSSettings, ModelConfig):
    estimator = BoUTS
    classifies = False


KINDS: dict[str, type[ModelConfig]] = {"lattice": LatticeConfig, "bouts": BoUTSConfig}


def parse_model(given: Any, seed: int) -> ModelConfig:
    """Validate a section by its kind. Its `random_state` defaults to the config's seed."""
    if not isinstance(given, dict) or "kind" not in given:
        raise ValueError(f"give a 'kind', as in {{kind: lattice}}; {suggestion('', KINDS)}")
    kind = given["kind"]
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}; {suggestion(kind, KINDS)}")
    return KINDS[kind].model_validate({"random_state": seed} | given)
