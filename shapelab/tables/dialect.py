"""The keys of a config's `data` section that say how its files are written."""

import io
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from shapelab.core.validation import Checked


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _distinct(names: list[str]) -> list[str]:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{name!r} is listed twice; keep one")
        seen.add(name)
    return names


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_as_list), AfterValidator(_distinct)]


class Dialect(Checked):
    columns: Annotated[Names, Field(min_length=2)] | None = Field(
        default=None, description="The column names, for files with no header."
    )
    encoding: str | None = Field(default=None, description="Of text files; by default UTF-8.")
    separator: Literal[",", ";", "|", "tab", "whitespace"] | None = Field(
        default=None, description="What divides the cells; by default found from the file."
    )
    sheet: str | None = Field(default=None, description="Of a workbook; by default the first.")
    decimal: Literal[".", ","] = Field(default=".", description="The decimal mark.")
    thousands: Literal[",", ".", " ", "'"] | None = Field(
        default=None, description="What divides a number's digits into groups of three."
    )
    units: Names = Field(
        default_factory=list, description="Signs to pass over beside a number, such as $ or %."
    )
    missing: Names | None = Field(
        default=None, description="The words that mean a blank, in place of the usual ones."
    )
    ignore_case: bool | None = Field(
        default=None, description="Whether labels that differ only in case are the same."
    )

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), name or "utf-8")
        except LookupError:
            raise ValueError(
                f"{name!r} is not a text encoding; use a name such as 'cp1252' or 'utf-16'"
            ) from None
        return name

    @model_validator(mode="after")
    def _check_marks(self) -> Self:
        if self.decimal == self.thousands:
            raise ValueError(f"'decimal' and 'thousands' are both {self.decimal!r}; change one")
        return self

    @property
    def dialect(self) -> "Dialect":
        """These keys alone, for a subclass that has more."""
        return Dialect(**{key: getattr(self, key) for key in Dialect.model_fields})
