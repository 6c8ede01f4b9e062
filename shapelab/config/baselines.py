"""The `baselines` section of a config: the models to compare with, on the same splits."""

from typing import Any

from pydantic import Field, SerializeAsAny, model_serializer

from shapelab.baselines.classifiers import CLASSIFIERS
from shapelab.baselines.refit import REFITS
from shapelab.baselines.selectors import SELECTORS
from shapelab.core.errors import suggestion
from shapelab.core.validation import Checked


class StepwisePegasos(Checked):
    """The config's own lattice model, fitted as the paper prints it."""

    max_iter: int = Field(default=1000, ge=1)


class Refit(Checked):
    """A further regressor for the selected features. It has no parameters."""


_FOR_LATTICES: dict[str, type[Checked]] = {**CLASSIFIERS, "pegasos_stepwise": StepwisePegasos}
# LightGBM is always refitted.
_FOR_SELECTORS: dict[str, type[Checked]] = {
    **SELECTORS,
    **{kind: Refit for kind in REFITS if kind != "lightgbm"},
}
BASELINES = _FOR_LATTICES | _FOR_SELECTORS


class Baseline(Checked):
    kind: str
    name: str
    settings: SerializeAsAny[Checked]

    @model_serializer
    def _as_written(self) -> dict[str, Any]:
        return {"kind": self.kind, "name": self.name, **self.settings.model_dump(mode="json")}


def parse_baseline(given: Any, selects: bool) -> Baseline:
    """Validate a kind, or a mapping of `kind`, an optional `name` and the parameters."""
    keys = dict(given) if isinstance(given, dict) else {"kind": given}
    kinds = _FOR_SELECTORS if selects else _FOR_LATTICES
    kind = keys.pop("kind", None)
    if not isinstance(kind, str) or kind not in kinds:
        family = "a selector" if selects else "a lattice model"
        raise ValueError(f"{kind!r} is not a baseline for {family}; {suggestion(kind, kinds)}")
    name = keys.pop("name", kind)
    return Baseline(kind=kind, name=name, settings=kinds[kind].model_validate(keys))
