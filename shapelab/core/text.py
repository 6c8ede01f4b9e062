"""Read a user's text file."""

import bz2
import codecs
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from shapelab.core.errors import InputError


@contextmanager
def _open_zip(path: Path, mode: str, **options: Any) -> Iterator[TextIO]:
    with zipfile.ZipFile(path) as archive:
        # macOS adds a folder of its own to every archive.
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files; unpack it, and name one of them")
        try:
            file = zipfile.Path(archive, names[0]).open("r", **options)
        except RuntimeError:
            raise InputError(f"{path} has a password or an unusual packing; unpack it") from None
        with file:
            yield file


COMPRESSED: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


@contextmanager
def open_text(path: Path, encoding: str | None = None, key: str | None = None) -> Iterator[TextIO]:
    """Open text, by default UTF-8 with or without a byte-order mark, and explain a failure.

    The file's ending says whether it is compressed. `key` is the config key, if there is one, with
    which the user can name another encoding.
    """
    codec = encoding if encoding and codecs.lookup(encoding).name != "utf-8" else "utf-8-sig"
    opener = COMPRESSED.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding=codec, newline="") as file:
            yield file
    except UnicodeError:
        other = f", or set {key} to its encoding, such as cp1252 or utf-16" if key else ""
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text; save it with that encoding"
            + ("" if encoding else " (in a spreadsheet, 'CSV UTF-8')")
            + other
        ) from None
    except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"cannot read {path}: {error.strerror}; check the path")
    return InputError(
        f"cannot read {path}: {error}; check that the file is whole, and that its ending fits it"
    )
