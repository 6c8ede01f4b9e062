"""A saved model of any kind as its numbers, with no estimator and so no solver."""

from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any, Self

from shapelab.core.columns import Feature
from shapelab.core.errors import InputError, suggestion
from shapelab.core.model_file import read_model
from shapelab.explain.stored import StoredSelectThenShape, column_name
from shapelab.lattice.settings import ClassifierSettings
from shapelab.lattice.stored import StoredLattice
from shapelab.lattice.terms import FittedScore, Interaction, Term
from shapelab.selection.stored import StoredSelector
from shapelab.tables.preparation import Preparation


@dataclass(frozen=True)
class NamedScore:
    """`name` is "score", followed by the task and the class where a model has several."""

    name: str
    score: FittedScore
    model: StoredLattice

    @property
    def thresholds(self) -> list[tuple[Any, float]]:
        """For ordered classes, each class but the lowest, after the score above which it starts."""
        if len(self.score.thresholds) < 2 or self.model.classes is None:
            return []
        return list(zip(self.model.classes.values[1:], self.score.thresholds.tolist(), strict=True))


@dataclass(frozen=True)
class SavedModel:
    """A lone lattice model has the one task None. A BoUTS model has a `selector` and no `lattices`.

    `preparation` is None for a model that was saved from Python.
    """

    path: Path
    tasks: list[Any]
    lattices: dict[Any, StoredLattice]
    selector: StoredSelector | None
    preparation: Preparation | None

    @classmethod
    def read(cls, path: Path) -> Self:
        """`path` is a model file, or a folder of results that holds one."""
        path = path / "model.json" if path.is_dir() else path
        try:
            envelope = read_model(path)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
        source, made = f"{path} is damaged", envelope.preparation
        preparation = None if made is None else Preparation.parse(made, source)
        if envelope.kind == "lattice":
            lattice = StoredLattice.parse(envelope.model, source)
            return cls(path, [None], {None: lattice}, None, preparation)
        if envelope.kind == "bouts":
            selector = StoredSelector.parse(envelope.model, source)
            return cls(path, selector.task_labels.values, {}, selector, preparation)
        stored = StoredSelectThenShape.parse(envelope.model, source)
        tasks = stored.selector.task_labels.values
        return cls(path, tasks, dict(zip(tasks, stored.models, strict=True)), None, preparation)

    def only(self, task: str | None) -> Self:
        """The model cut down to the task of that name, if one is given."""
        if task is None:
            return self
        if self.tasks == [None]:
            raise InputError(f"--task: {self.path} is a model of one target; remove the option")
        names = {str(each): each for each in self.tasks}
        if task not in names:
            raise InputError(f"--task: the model has no task {task!r}; {suggestion(task, names)}")
        return replace(self, tasks=[names[task]])

    def scores(self) -> list[NamedScore]:
        if self.selector is not None:
            raise InputError(
                f"{self.path} is a BoUTS model, whose trees have no terms or shapes; add "
                "`explain: {kind: lattice}` to its config, and train it again"
            )
        return [
            NamedScore(f"score{self.suffix(task)}{suffix}", stored.score(), model)
            for task in self.tasks
            for model in [self.lattices[task]]
            for suffix, stored in zip(score_suffixes(model), model.scores, strict=True)
        ]

    @property
    def meaning(self) -> list[str]:
        """Which way each score points, where its name does not say."""
        notes = []
        for task in self.tasks:
            name, model = f"`score{self.suffix(task)}`", self.lattices.get(task)
            if self.preparation and self.preparation.predicts_logarithm(task):
                notes.append(f"{name} is the natural logarithm of the prediction")
            elif model and model.classes and len(model.scores) == 1:
                notes.append(f"a higher {name} points to the class {model.classes.values[-1]!r}")
        return notes

    def suffix(self, task: Any) -> str:
        return f"_{task}" if len(self.tasks) > 1 else ""


def class_pairs(model: StoredLattice) -> list[tuple[int, int]]:
    """For one-versus-one, the classes that each score is against and for. Otherwise empty."""
    settings = model.settings()
    if len(model.scores) == 1 or model.classes is None:
        return []
    assert isinstance(settings, ClassifierSettings)
    return list(combinations(range(len(model.classes.values)), 2)) * (settings.multi_class == "ovo")


def score_suffixes(model: StoredLattice) -> list[str]:
    if len(model.scores) == 1 or model.classes is None:
        return [""]
    labels = model.classes.values
    pairs = [f"_{labels[high]}_vs_{labels[low]}" for low, high in class_pairs(model)]
    return pairs or [f"_{label}" for label in labels]


def term_name(part: Term | Interaction) -> str:
    return " x ".join(column_name(axis.feature) for axis in part.axes)


def feature_levels(scores: list[NamedScore]) -> dict[Feature, list[str] | None]:
    """Every feature of these scores, with the levels that any of them knows. None for a number."""
    levels: dict[Feature, list[str] | None] = {}
    for axis in (axis for each in scores for part in each.score.parts for axis in part.axes):
        known = [*(levels.get(axis.feature) or []), *axis.levels]
        levels[axis.feature] = list(dict.fromkeys(known)) if axis.categorical else None
    return levels
