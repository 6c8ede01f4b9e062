"""Find a config by path or by an example's name, and validate it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shapelab.config.overrides import apply_override
from shapelab.config.schema import Config
from shapelab.config.yaml_text import parse_yaml
from shapelab.core.errors import InputError, suggestion
from shapelab.core.text import open_text

MAX_CHARACTERS = 1_000_000

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the examples inside the package. A checkout has them beside it.
_BUNDLE = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class ConfigFile:
    """A valid config, and the path to which its own paths are relative."""

    path: Path
    config: Config


def examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_BUNDLE / "configs").glob("*.yaml"))}


def load_config(name: str, overrides: Sequence[str] = ()) -> ConfigFile:
    path = Path(name) if Path(name).is_file() else examples().get(name)
    if path is None:
        raise InputError(
            f"{name!r} is neither a config file nor a bundled example; check the path or, for an "
            f"example, {suggestion(name, examples())}"
        )
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{path} is longer than the limit for a config, {MAX_CHARACTERS:,} characters; if it "
            "is a table, run `shapelab init` on it"
        )
    content = parse_yaml(text, str(path))
    if not isinstance(content, dict):
        raise InputError(
            f"{path} is not a config; it must be YAML with the keys 'data' and 'model'. For a "
            "table, `shapelab init` writes one"
        )
    for assignment in overrides:
        content = apply_override(content, assignment)
    source = f"{path} with --set" if overrides else str(path)
    return ConfigFile(path, Config.parse(_in_key_order(content), source))


def _in_key_order(content: Any) -> Any:
    """The order of a mapping's keys must change neither a result nor the key of a cached job."""
    if isinstance(content, dict):
        return {key: _in_key_order(content[key]) for key in sorted(content, key=str)}
    return list(map(_in_key_order, content)) if isinstance(content, list) else content
