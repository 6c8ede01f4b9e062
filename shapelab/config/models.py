"""The `model` section of a config: a kind, then that estimator's own parameters."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, TypeAdapter, model_validator
from sklearn.base import BaseEstimator

from shapelab.core.errors import suggestion
from shapelab.core.validation import Checked
from shapelab.lattice.classifier import LatticeClassifier
from shapelab.lattice.declared import declare
from shapelab.lattice.regressor import LatticeRegressor
from shapelab.lattice.settings import ClassifierSettings, LatticeSettings, RegressorSettings
from shapelab.selection.selector import BoUTS
from shapelab.selection.settings import BoUTSSettings

CLASS_METRICS = ("accuracy", "balanced_accuracy", "auc", "log_loss")
NUMBER_METRICS = ("r2", "rmse", "mae")
QUANTILE_METRIC = "pinball_loss"

_CLASS_LOSSES = get_args(ClassifierSettings.model_fields["loss"].annotation)
_WEIGHTS_BY_LABEL = TypeAdapter(dict[str, Annotated[PositiveFloat, Field(allow_inf_nan=False)]])


class ModelConfig(Checked):
    """The one place that maps a kind to an estimator."""

    selects: ClassVar[bool] = False
    default_sweep: ClassVar[dict[str, list[Any]]]

    kind: str

    @property
    @abstractmethod
    def classifies(self) -> bool | None:
        """Whether the target must be classes or must be numbers; None if it may be either."""

    @abstractmethod
    def build(self) -> BaseEstimator: ...

    def at(self, point: dict[str, Any]) -> Self:
        """This model with some parameters changed. `shapes.age` changes one column's entry."""
        content = self.model_dump()
        for key, value in point.items():
            name, _, column = key.partition(".")
            content[name] = (content[name] or {}) | {column: value} if column else value
        return self.model_validate(content)

    def check_features(self, features: list[str]) -> None:
        """Raise an InputError if a parameter names a column that is not a feature."""


def _class_weight(given: Any) -> Any:
    if isinstance(given, dict):
        return _WEIGHTS_BY_LABEL.validate_python(given)
    if given not in (None, "balanced"):
        raise ValueError(f"use 'balanced' or a weight per label, as in {{fraud: 5}}, not {given!r}")
    return given


class LatticeConfig(ClassifierSettings, RegressorSettings, ModelConfig):
    """Both estimators' parameters. If none of them says which is meant, the target decides."""

    default_sweep: ClassVar = {"alpha": [10 ** (-half / 2) for half in range(11)]}

    loss: (
        Literal["logistic", "hinge", "squared", "huber", "quantile", "epsilon_insensitive"] | None
    ) = Field(default=None, description="By default logistic for classes, squared for numbers.")  # type: ignore[assignment]
    class_weight: Annotated[
        Literal["balanced"] | dict[str, float] | None, BeforeValidator(_class_weight)
    ] = None
    class_order: list[str] | None = Field(default=None, description="The labels, lowest first.")
    cv: int = Field(default=5, ge=2, description='The inner folds behind every "auto".')

    @model_validator(mode="after")
    def _check_one_estimator(self) -> Self:
        for_classes, for_numbers = self._own_keys(True), self._own_keys(False)
        if for_classes and for_numbers:
            raise ValueError(
                f"{for_classes[0]} is for classes, and {for_numbers[0]} is for numbers; remove one"
            )
        return self

    def _own_keys(self, classifies: bool) -> list[str]:
        """The keys that are set, and that only the classifier or only the regressor takes."""
        fields = (ClassifierSettings if classifies else RegressorSettings).model_fields
        keys = [
            repr(name)
            for name, field in fields.items()
            if name not in LatticeSettings.model_fields and getattr(self, name) != field.default
        ]
        own_loss = self.loss is not None and (self.loss in _CLASS_LOSSES) == classifies
        return [f"loss {self.loss!r}"] * own_loss + keys

    @property
    def classifies(self) -> bool | None:
        return True if self._own_keys(True) else False if self._own_keys(False) else None

    @property
    def metrics(self) -> tuple[str, ...]:
        """What the model is scored by. A sweep chooses by the first, unless told otherwise."""
        if self.classifies:
            return CLASS_METRICS
        return (QUANTILE_METRIC,) * (self.loss == "quantile") + NUMBER_METRICS

    def for_target(self, classifies: bool) -> Self:
        """With the default loss for that kind of target, if no loss is named."""
        return self.at({"loss": self.loss or ("logistic" if classifies else "squared")})

    def build(self) -> LatticeClassifier | LatticeRegressor:
        estimator = LatticeClassifier if self.classifies else LatticeRegressor
        names = estimator().get_params()
        return estimator(**self.for_target(bool(self.classifies)).model_dump(include=set(names)))

    def check_features(self, features: list[str]) -> None:
        declare(self, features)


class BoUTSConfig(BoUTSSettings, ModelConfig):
    selects = True
    default_sweep: ClassVar = {"penalty": np.exp(np.linspace(-4, 4, 20)).tolist()}

    @property
    def classifies(self) -> bool | None:
        return None

    def build(self) -> BoUTS:
        return BoUTS(**self.model_dump(exclude={"kind"}))


KINDS: dict[str, type[ModelConfig]] = {"lattice": LatticeConfig, "bouts": BoUTSConfig}


def parse_model(given: Any, seed: int) -> ModelConfig:
    """Validate a section by its kind. Its `random_state` defaults to the config's seed."""
    if not isinstance(given, dict) or "kind" not in given:
        raise ValueError(f"give a 'kind', as in {{kind: lattice}}; {suggestion('', KINDS)}")
    kind = given["kind"]
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}; {suggestion(kind, KINDS)}")
    return KINDS[kind].model_validate({"random_state": seed} | given)
