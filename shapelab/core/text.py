"""Read a user's text file."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from shapelab.core.errors import InputError


@contextmanager
def open_text(path: Path, encoding: str | None = None, key: str | None = None) -> Iterator[TextIO]:
    """Open text, by default UTF-8 with or without a byte-order mark, and explain a failure.

    `key` is the config key, if there is one, with which the user can name another encoding.
    """
    codec = encoding if encoding and codecs.lookup(encoding).name != "utf-8" else "utf-8-sig"
    try:
        with path.open(encoding=codec, newline="") as file:
            yield file
    except UnicodeError:
        other = f", or set {key} to its encoding, such as cp1252 or utf-16" if key else ""
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text; save it with that encoding"
            + ("" if encoding else " (in a spreadsheet, 'CSV UTF-8')")
            + other
        ) from None
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot read {path}: {error.strerror}; check the path")
