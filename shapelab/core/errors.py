"""Errors that a user can mend, and the wording that they share."""

from collections.abc import Iterable
from difflib import SequenceMatcher

_LISTED_AT_MOST = 12
_LEAST_LIKENESS = 0.5


class InputError(ValueError):
    """Bad data, parameters or files. The command line prints the message and exits with 2."""


class JobError(RuntimeError):
    """A job failed on valid input. The command line prints the message and exits with 1."""


def counted(number: int, noun: str = "row") -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listing(items: Iterable[object]) -> str:
    """Quote the items, cutting a long list short."""
    quoted = [repr(item) for item in items]
    hidden = len(quoted) - _LISTED_AT_MOST
    return ", ".join(quoted[:_LISTED_AT_MOST]) + (f" and {hidden} more" if hidden > 0 else "")


def suggestion(given: object, valid: Iterable[object]) -> str:
    """Name the valid choice nearest to `given`, or list the choices if none is near."""

    def likeness(choice: object) -> float:
        return SequenceMatcher(None, str(given).lower(), str(choice).lower()).ratio()

    choices = list(valid)
    nearest = max(choices, key=likeness, default="")
    if likeness(nearest) >= _LEAST_LIKENESS:
        return f"did you mean {nearest!r}?"
    return f"choose from {listing(choices)}"
