"""Match a config's lattice models with its data, before any work starts."""

from dataclasses import replace

from shapelab.baselines.classifiers import ClassifierBaseline
from shapelab.config.baselines import Baseline
from shapelab.config.explain import ExplainConfig
from shapelab.config.models import LatticeConfig
from shapelab.config.schema import Config
from shapelab.config.studies import CrossValidation
from shapelab.config.sweep import grid_points
from shapelab.core.errors import InputError, listing, suggestion
from shapelab.experiments.lattices.fitting import by_code, declared_axes
from shapelab.experiments.lattices.folds import as_printed
from shapelab.experiments.metrics import count_classes
from shapelab.explain.narrowing import without_infinity
from shapelab.tables.classes import Classes
from shapelab.tables.dataset import Dataset


def resolved(config: Config, data: Dataset) -> Config:
    """The config with the loss and the metric that its target calls for, unless it names them."""
    if not isinstance(config.model, LatticeConfig):
        return config
    assert isinstance(config.evaluation, CrossValidation)
    model = config.model.for_target(data.classes is not None)
    metric = config.evaluation.metric or model.metrics[0]
    evaluation = config.evaluation.model_copy(update={"metric": metric})
    return config.model_copy(update={"model": model, "evaluation": evaluation})


def check_lattice(config: Config, data: Dataset) -> None:
    if config.explain:
        _check_explain(config.explain, data)
    config = resolved(config, data)
    model, evaluation = config.model, config.evaluation
    if not isinstance(model, LatticeConfig) or not isinstance(evaluation, CrossValidation):
        return
    declared_axes(model, data)
    target = "classes" if model.classifies else "numbers"
    for point in [{}, *grid_points(config.sweep or {})]:
        changed = model.at(point)
        if changed.classifies != model.classifies:
            raise InputError(f"sweep: {point} does not suit a target of {target}; remove it")
        if data.classes is not None:
            _check_classes(changed, data.classes)
        if evaluation.metric == "log_loss" and changed.loss == "hinge" and not changed.calibrate:
            raise InputError(
                "evaluation.metric: log_loss needs probabilities; set model.calibrate to true, or "
                "use loss 'logistic'"
            )
    if evaluation.metric not in model.metrics:
        raise InputError(
            f"evaluation.metric: {evaluation.metric!r} does not score this model of {target}; "
            f"choose from {listing(model.metrics)}"
        )
    for baseline in config.baselines:
        _check_baseline(baseline, model, data)


def _check_classes(model: LatticeConfig, classes: Classes) -> None:
    by_code(model.class_weight, classes)
    if len(labels := classes.labels.tolist()) == 2:
        return
    if model.multi_class != "ordinal":
        model.check_unordered()
    elif model.class_order is None and isinstance(labels[0], str):
        raise InputError(
            "multi_class 'ordinal' cannot tell the order of text labels; list them from low to "
            f"high in class_order. They are {listing(labels)}"
        )


def _check_baseline(baseline: Baseline, model: LatticeConfig, data: Dataset) -> None:
    obstacle = None if data.classes is not None else "a numeric target"
    if isinstance(baseline.settings, ClassifierBaseline):
        if baseline.settings.general:
            return
        obstacle = "more than two classes" if count_classes(data) > 2 else obstacle
        obstacle = "data.weight" if data.weights is not None else obstacle
    elif obstacle is None:
        try:
            as_printed(baseline, model)
        except ValueError:
            obstacle = "interactions, slopes, pruning, smoothing or ordered classes"
    if obstacle:
        raise InputError(f"baselines: {baseline.kind} does not take {obstacle}; leave it out")


def _check_explain(section: ExplainConfig, data: Dataset) -> None:
    by_task, data = section.task_shapes or {}, replace(data, X=without_infinity(data.X))
    try:
        declared_axes(section, data)
        for task, shapes in by_task.items():
            if task not in data.task_names:
                way_out = suggestion(task, data.task_names)
                raise InputError(f"task_shapes: {task!r} is not a task; {way_out}")
            declared_axes(section.at({"shapes": shapes}), data)
        for task, classes in data.task_classes.items():
            own = {f"shapes.{name}": shape for name, shape in by_task.get(task, {}).items()}
            _check_classes(section.at(own), classes)
        if section.classifies not in (None, *(t in data.task_classes for t in data.task_names)):
            kind = "classes" if section.classifies else "numbers"
            raise InputError(f"its loss or another key is for {kind}, which no task has; remove it")
    except InputError as error:
        raise InputError(f"explain: {error}") from None
