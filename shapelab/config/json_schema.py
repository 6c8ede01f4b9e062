"""The JSON Schema of a config as it is written, made from the models that validate it.

It is for editors, and never stricter than shapelab. Rules between keys are left to shapelab.
"""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from shapelab.config.baselines import BASELINES, Baseline
from shapelab.config.models import KINDS, ModelConfig
from shapelab.config.schema import Config
from shapelab.config.sweep import LogRange
from shapelab.core.validation import Checked

# An editor's YAML reader makes numbers and truth values of some names, which must pass as text.
_TEXT = ["string", "number", "boolean"]


class _AsWritten(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": _TEXT}

    def list_schema(self, schema: Any) -> JsonSchemaValue:
        """One name may stand for a list of one."""
        listed = super().list_schema(schema)
        item = listed.get("items", {})
        return {"anyOf": [listed, item]} if item.get("type") == _TEXT else listed

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        if schema["cls"] is ModelConfig:
            return self._by_kind(KINDS, {})
        if schema["cls"] is Baseline:
            named = self._by_kind(BASELINES, {"name": {"type": _TEXT}})
            return {"anyOf": [{"enum": list(BASELINES)}, named]}
        described = super().model_schema(schema)
        described.pop("description", None)  # Docstrings are for those who work on the code.
        if schema["cls"] is Config:
            keys = described["properties"]
            baseline = keys["baselines"]["items"]
            keys["baselines"] = {
                "anyOf": [{"type": ["array", "null"], "items": baseline}, baseline]
            }
            values = {"anyOf": [{"type": "array"}, self._inline(LogRange), {"type": "object"}]}
            keys["sweep"] = {"type": ["object", "null"], "additionalProperties": values}
        return described

    def _by_kind(self, kinds: Any, more: dict[str, Any]) -> JsonSchemaValue:
        """With if and then, an editor reports a fault against the chosen kind alone."""
        cases = []
        for kind, model in kinds.items():
            own = self._inline(model)
            own["properties"] |= more | {"kind": {"const": kind}}
            cases.append({"if": {"properties": {"kind": {"const": kind}}}, "then": own})
        properties = {"kind": {"enum": list(kinds)}}
        return {"type": "object", "required": ["kind"], "properties": properties, "allOf": cases}

    def _inline(self, model: type[Checked]) -> JsonSchemaValue:
        return model.model_json_schema(schema_generator=_AsWritten)


def schema_text() -> str:
    schema = Config.model_json_schema(schema_generator=_AsWritten)
    head = {"$schema": _AsWritten.schema_dialect, "title": "shapelab config"}
    return json.dumps(head | schema | head, indent=1) + "\n"
