"""The pydantic base for parameters, configs and stored files, with errors in plain words."""

import reprlib
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from shapelab.core.errors import InputError, suggestion

_EXPECTED = {
    "dict_type": "expected a mapping such as {name: value}",
    "model_type": "expected a mapping such as {name: value}",
    "list_type": "expected a list such as [a, b]",
    "tuple_type": "expected a list such as [a, b]",
    "float_parsing": "expected a number",
    "float_type": "expected a number",
    "int_parsing": "expected a whole number",
    "int_type": "expected a whole number",
    "string_type": "expected one name (put it in quotes)",
}


class Checked(BaseModel):
    """A frozen record that refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}; {suggestion(key, cls.model_fields)}")
        return given

    @classmethod
    def parse(cls, given: object, source: str) -> Self:
        """Validate `given`, or raise an InputError with a line per fault, each naming `source`."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            lines = [f"{source}: {_describe(fault)}" for fault in error.errors()]
            raise InputError("\n".join(lines)) from None


def auto_or(kind: type, **bounds: Any) -> BeforeValidator:
    """Validates "auto" or a number with one message, where a union would give one for each."""
    bounded: Any = Annotated[kind, Field(allow_inf_nan=False, **bounds)]
    number = TypeAdapter(bounded)

    def validate(given: Any) -> Any:
        if isinstance(given, str) and given == "auto":
            return given
        try:
            return number.validate_python(given)
        except ValidationError as error:
            raise ValueError(f"{_describe(error.errors()[0])}; correct it or use 'auto'") from None

    return BeforeValidator(validate)


def _not_zero(n_jobs: int | None) -> int | None:
    if n_jobs == 0:
        raise ValueError("give a number of threads, or -1 for all cores, not 0")
    return n_jobs


Threads = Annotated[int | None, AfterValidator(_not_zero)]


def _describe(fault: ErrorDetails) -> str:
    if fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        problem = "this key is required"
    else:
        expected = _EXPECTED.get(fault["type"], fault["msg"].replace("Input should", "should"))
        problem = f"{expected}, but got {reprlib.repr(fault['input'])}"
    key = ".".join(str(part) for part in fault["loc"])
    return f"{key}: {problem}" if key else problem
