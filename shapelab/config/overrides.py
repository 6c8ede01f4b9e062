"""Apply `--set KEY=VALUE` to a config before it is validated."""

from typing import Any

from shapelab.config.models import BY_COLUMN
from shapelab.config.yaml_text import parse_yaml
from shapelab.core.errors import InputError


def apply_override(content: dict[str, Any], assignment: str) -> dict[str, Any]:
    """A copy of `content` with the dotted key set to the YAML value, or removed by `null`."""
    key, equals, text = assignment.partition("=")
    path = key.strip().split(".")
    if path[0] in ("model", "sweep") and len(path) > 2 and path[1] in BY_COLUMN:
        # The rest is one column name, which may itself hold dots.
        path = key.strip().split(".", 2)
    if not equals or not all(path):
        raise InputError(f"--set {assignment}: write KEY=VALUE, as in --set model.alpha=1e-3")
    return _assign(content, path, parse_yaml(text, f"--set {assignment}"), assignment)


def _assign(section: Any, path: list[str], value: Any, assignment: str) -> dict[str, Any]:
    if not isinstance(section, dict | None):
        raise InputError(
            f"--set {assignment}: the value above {path[0]!r} has no keys; set it as a whole"
        )
    changed = dict(section or {})  # A copy, since a YAML alias may share the original.
    first, *rest = path
    if value is None and not rest and first in changed:
        del changed[first]
    else:
        changed[first] = _assign(changed.get(first), rest, value, assignment) if rest else value
    return changed
