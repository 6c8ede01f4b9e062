"""The sections of a config, and the rules between them."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from shapelab.config.baselines import Baseline, parse_baseline
from shapelab.config.explain import ExplainConfig
from shapelab.config.models import ModelConfig, parse_model
from shapelab.config.studies import (
    CrossValidation,
    Holdout,
    Published,
    RecoveryStudy,
    StabilityStudy,
    TsneMap,
)
from shapelab.config.sweep import Grid, parse_grid
from shapelab.core.validation import Checked
from shapelab.tables.spec import DataSpec


def _parse_baseline(given: Any, info: ValidationInfo) -> Baseline:
    return parse_baseline(given, info.data["model"].selects)


class Config(Checked):
    # Later sections are validated in the light of earlier ones. If `model` has a fault, that is
    # reported, and the sections that depend on it are passed over.
    seed: int = Field(default=0, ge=0, lt=2**31)
    data: DataSpec
    model: SerializeAsAny[ModelConfig]
    evaluation: CrossValidation | Holdout = Field(default=None, validate_default=True)
    baselines: list[Annotated[Baseline, BeforeValidator(_parse_baseline)]] = Field(default=[])
    sweep: Grid | None = None
    explain: ExplainConfig | None = None
    stability: StabilityStudy | None = None
    recovery: RecoveryStudy | None = None
    tsne: TsneMap | None = None
    published: Published | None = None

    @field_validator("model", mode="before")
    @classmethod
    def _parse_model(cls, given: Any, info: ValidationInfo) -> ModelConfig:
        return parse_model(given, info.data.get("seed", 0))

    @field_validator("explain", mode="before")
    @classmethod
    def _seed_explain(cls, given: Any, info: ValidationInfo) -> Any:
        seeded = {"random_state": info.data.get("seed", 0)}
        return seeded | given if isinstance(given, dict) else given

    @field_validator("evaluation", mode="before")
    @classmethod
    def _parse_evaluation(cls, given: Any, info: ValidationInfo) -> CrossValidation | Holdout:
        if "model" not in info.data:
            return CrossValidation()
        protocol = Holdout if info.data["model"].selects else CrossValidation
        return protocol.model_validate(given or {})

    @field_validator("baselines", mode="before")
    @classmethod
    def _list_baselines(cls, given: Any, info: ValidationInfo) -> Any:
        if "model" not in info.data or given is None:
            return []
        return [given] if isinstance(given, str) else given

    @field_validator("sweep", mode="before")
    @classmethod
    def _parse_sweep(cls, given: Any, info: ValidationInfo) -> Grid | None:
        if "model" not in info.data or given is None:
            return None
        return parse_grid(given, info.data["model"])

    @model_validator(mode="after")
    def _check_sections_suit_model(self) -> Self:
        data, kind = self.data, self.model.kind
        if not self.model.selects:
            if len(data.files) > 1 or data.task_column:
                raise ValueError(f"data: kind {kind!r} fits one task; give one 'path' and 'target'")
            for section in ("explain", "stability", "recovery", "tsne"):
                if getattr(self, section):
                    raise ValueError(f"{section}: kind {kind!r} selects no features; remove this")
        if self.recovery and not data.simulation:
            raise ValueError("recovery: only a simulation has known features; give data.simulation")
        names = [kind, "lightgbm", "lattice"] if self.model.selects else [kind]
        for baseline in self.baselines:
            if baseline.name in names:
                raise ValueError(f"baselines: {baseline.name!r} is taken; give each its own 'name'")
            names.append(baseline.name)
        return self
