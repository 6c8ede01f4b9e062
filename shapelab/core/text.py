"""Read a user's text file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from shapelab.core.errors import InputError


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open UTF-8 text, with or without a byte-order mark, and explain a failure to read it."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text; save it with that encoding (in a spreadsheet, 'CSV UTF-8')"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
