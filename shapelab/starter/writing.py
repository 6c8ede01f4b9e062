"""Write a plan as YAML, with a comment on each choice."""

import math
import re
from typing import Any

import numpy as np
import yaml

from shapelab.core.errors import InputError, counted, listing
from shapelab.starter.plan import Plan
from shapelab.starter.trends import suggest_shapes
from shapelab.tables.splitting import final_rows
from shapelab.tables.stacked import Dataset

_MOST_FOLDS = 5
_COMMENT_AT = 40
_ROLES = {
    "id": "rows that share an id stay on the same side of every split",
    "smiles": "RDKit's descriptors of these molecules become features",
    "categorical": "labels, though they look like numbers",
}
_SHAPE_HELP = """\
  # A shape is guaranteed, so declare what you know to be true. Those below are only trends seen
  # in this table; as every fold had a part in them, the scores may be slightly optimistic.
  # Shapes: free, linear, increasing, decreasing, convex, concave, concave increasing, peak, valley,
  # s-shaped increasing, auto, or ranges such as "decreasing until 25, increasing"."""


def config_text(plan: Plan) -> str:
    lines = ["# A first config from `shapelab init`. Paths are relative to this file.", "data:"]
    lines += _data_lines(plan)
    if plan.selects or plan.data is None:
        lines += _selector_lines(plan)
    else:
        lines += _lattice_lines(plan, plan.data)
    return "\n".join([*lines, "seed: 0", ""])


def _data_lines(plan: Plan) -> list[str]:
    lines = []
    for key, value in plan.section.items():
        if key == "tasks":
            lines += ["  tasks:", *(f"    {_yaml(k)}: {_yaml(v)}" for k, v in value.items())]
        elif key == "drop":
            about = {name: column.about for name, column in plan.columns.items()}
            lines += ["  drop:", *(_line(f"    - {_yaml(n)}", about.get(n, "")) for n in value)]
        elif key == "target" and plan.data is not None:
            lines += _target_lines(plan, plan.data)
        elif key != "positive" or "target" not in plan.section or plan.data is None:
            lines.append(_line(f"  {key}: {_yaml(value)}", _ROLES.get(key, "")))
    return lines


def _target_lines(plan: Plan, data: Dataset) -> list[str]:
    start = f"  target: {_yaml(plan.section['target'])}"
    classes = next(iter(data.task_classes.values()), None)
    if classes is None:
        about = f"a number, {data.y.min():.6g} to {data.y.max():.6g}"
        return [_line(start, f"{about}; for classes, add `threshold` or `target_kind: classes`")]
    lines = [_line(start, f"classes: {listing(classes.labels.tolist())}")]
    if len(classes.labels) == 2 and "threshold" not in plan.section:
        about = f"the class that the score is for, in {data.y.mean():.1%} of the rows"
        positive = plan.section.get("positive", classes.labels.tolist()[1])
        lines.append(_line(f"  positive: {_yaml(positive)}", about))
    return lines


def _selector_lines(plan: Plan) -> list[str]:
    features = [column for column in plan.columns.values() if column.is_feature]
    return [
        *["  # The candidates:"] * bool(features),
        *(f"  #   {_yaml(column.name)}: {column.about}" for column in features),
        "model:",
        _line("  kind: bouts", "selects the features that all tasks share, then each task's own"),
        _line("  penalty: auto", "or a number: the higher, the fewer features"),
        _line("# explain: {kind: lattice}", "a readable model per task on the selected features"),
        _line("# stability: {repeats: 100}", "how far the selection repeats on other splits"),
    ]


def _lattice_lines(plan: Plan, data: Dataset) -> list[str]:
    specials = {name: list(each.specials) for name, each in plan.columns.items() if each.specials}
    specials = {name: codes for name, codes in specials.items() if name in data.X}
    about = {name: column.about for name, column in plan.columns.items()}
    lines = ["model:", "  kind: lattice"]
    if data.classes is not None and len(labels := data.classes.labels.tolist()) > 2:
        shapes = dict.fromkeys(data.X.select_dtypes("number"), "free")
        lines += [
            "  # Shapes need ordered classes. If these have an order, list them from low to high:",
            "  # multi_class: ordinal",
            f"  # class_order: {_yaml(labels)}",
        ]
    else:
        seen = final_rows(data)  # The user's own test rows have no say in the shapes.
        ordinary = seen.X.replace({name: dict.fromkeys(v, np.nan) for name, v in specials.items()})
        shapes = suggest_shapes(ordinary, seen.y)
        lines += [_SHAPE_HELP] * bool(shapes)
    unordered = dict.fromkeys(data.categorical, "unordered")
    sections = {
        "shapes:": shapes,
        "categories: # for an order, list the levels from low to high": unordered,
    }
    for heading, entries in sections.items():
        lines += [f"  {heading}"] * bool(entries)
        lines += [_line(f"    {_yaml(k)}: {v}", about.get(k, "")) for k, v in entries.items()]
    if specials:
        lines.append(_line("  special_values:", "codes with their own value, outside the shape"))
        lines += [f"    {_yaml(name)}: {_yaml(codes)}" for name, codes in specials.items()]
    lines.append(_line("  # interactions: 5", "find this many pairs of features"))
    lines.append(_line("  # n_knots: 6", "fewer knots make a shorter scorecard"))
    if data.sides is None:
        lines.append(f"evaluation: {{folds: {_folds(data)}}}")
    return lines


def _folds(data: Dataset) -> int:
    if data.classes is None:
        fewest, what = len(np.unique(data.groups)) // 2, f"the table has {counted(len(data.y))}"
    else:
        sizes = [len(np.unique(data.groups[data.y == code])) for code in np.unique(data.y)]
        fewest, label = min(sizes), data.classes.labels.tolist()[np.argmin(sizes)]
        what = f"the class {label!r} has only {fewest} row or id"
    if fewest < 2:
        raise InputError(f"{what}, which is too few to evaluate a model; correct it, or add rows")
    return min(fewest, _MOST_FOLDS)


def _line(content: str, comment: str) -> str:
    return f"{content:{_COMMENT_AT - 1}} # {comment}" if comment else content


def _yaml(value: Any) -> str:
    """One line of YAML. Text is quoted unless every YAML reader takes it for text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(k)}: {_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return "null" if value is None else repr(value).removesuffix(".0")
    word = re.fullmatch(r"([^\W\d]|\.*/)[\w./-]*( [\w./-]+)*", value)
    if word and yaml.safe_load(value) == value:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()
