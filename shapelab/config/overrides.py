"""Apply `--set KEY=VALUE` to a config before it is validated."""

from collections.abc import Sequence
from typing import Any

from shapelab.config.yaml_text import parse_yaml
from shapelab.core.errors import InputError
from shapelab.lattice.settings import MAPPINGS

_MARKS = (",", "|", "'", " ", "?", "-", "%")


def apply_override(content: dict[str, Any], assignment: str) -> dict[str, Any]:
    """A copy of `content` with the dotted key set to the YAML value, or removed by `null`."""
    key, equals, text = assignment.partition("=")
    path = key.strip().split(".")
    if path[0] in ("model", "sweep", "explain") and len(path) > 2 and path[1] in MAPPINGS:
        # The rest is one column name, which may itself hold dots.
        path = key.strip().split(".", 2)
    if not equals or not all(path):
        raise InputError(f"--set {assignment}: write KEY=VALUE, as in --set model.alpha=1e-3")
    # YAML would want quotes around a lone mark, and the shell would then remove them.
    value = text if text in _MARKS else parse_yaml(text, f"--set {assignment}")
    return _assign(content, path, value, assignment)


def data_overrides(section: dict[str, Any], assignments: Sequence[str]) -> Any:
    """The `data` section after `--set`, for a command that has no other section."""
    content = {"data": section}
    for assignment in assignments:
        if not assignment.strip().startswith("data."):
            raise InputError(f"--set {assignment}: give a key of data, as in data.encoding=cp1252")
        content = apply_override(content, assignment)
    return content["data"]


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
