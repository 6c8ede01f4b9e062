"""YAML in which every value but null is text, and a repeated key is an error.

YAML's own guesses are wrong too often: `NO` becomes false, `010` becomes 8 and `1e-3` stays text.
The schema knows which keys hold numbers, so conversion is left to it.
"""

from itertools import chain
from typing import Any, ClassVar

import yaml

from shapelab.core.errors import InputError

# Aliases let a few lines stand for billions of values.
MAX_VALUES = 1_000_000

_MERGE = "tag:yaml.org,2002:merge"
_KEPT_TAGS = ("tag:yaml.org,2002:null", _MERGE)


class _TextLoader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.tag == _MERGE:
                continue
            key.tag = self.DEFAULT_SCALAR_TAG  # A column may be named `null`.
            if key.value in lines:
                problem = f"the key {key.value!r} repeats line {lines[key.value]}; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[key.value] = key.start_mark.line + 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        _count_values(node, {})
        return super().construct_document(node)


def _count_values(node: yaml.Node, counted: dict[int, int]) -> int:
    """The size that `node` has once its aliases are expanded, which takes no memory to find."""
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value) // 100
    if id(node) not in counted:
        counted[id(node)] = MAX_VALUES  # An alias inside its own anchor never ends.
        inner = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        counted[id(node)] = 1 + sum(_count_values(each, counted) for each in inner)
    if counted[id(node)] > MAX_VALUES:
        problem = f"aliases expand this past the limit of {MAX_VALUES:,} values; use fewer"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
    return counted[id(node)]


def parse_yaml(text: str, source: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; check the indentation (spaces, not tabs), brackets and quotes"
        raise InputError(
            f"{source}{line}: {error.problem}{'' if type(error) is yaml.MarkedYAMLError else hint}"
        ) from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply; check its brackets") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source} is not valid YAML: {error}") from None
