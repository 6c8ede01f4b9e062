"""Replace an earlier report's files, and no others.

`report.json` lists what was written, with SHA-256 digests. A file that has been edited since then
counts as the user's.
"""

import json
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from shapelab.core.errors import InputError

PAGE = "report.html"
MANIFEST = "report.json"
_WAY_OUT = "move it, or choose another --out"
_OWN_NAME = r"^(report\.html|(tables|figures)/[a-z0-9_-]+\.[a-z]+)$"


class _Manifest(BaseModel):
    format: Literal["shapelab-report"]
    format_version: Literal[1]
    files: dict[Annotated[str, StringConstraints(pattern=_OWN_NAME)], list[str]]


def replace_report(out: Path, files: dict[str, bytes]) -> None:
    try:
        _replace(out, files)
    except OSError as error:
        raise InputError(
            f"cannot write to {error.filename or out}: {error.strerror}; choose another --out"
        ) from None


def _replace(out: Path, files: dict[str, bytes]) -> None:
    earlier = _read_manifest(out / MANIFEST)
    new = {name: [sha256(content).hexdigest()] for name, content in files.items()}
    either = {name: earlier.get(name, []) + new.get(name, []) for name in earlier | new}
    for name in files:
        path = out / name
        if (path.exists() or path.is_symlink()) and not _holds(path, either[name]):
            fault = "has changed since it was" if name in earlier else "was not"
            raise InputError(f"{path} {fault} written by shapelab report; {_WAY_OUT}")

    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".writing-") as scratch:

        def put(name: str, content: bytes) -> None:
            (out / name).parent.mkdir(exist_ok=True)
            (staged := Path(scratch, "file")).write_bytes(content)
            staged.replace(out / name)

        # Until the end the manifest owns both versions, so an interrupted report can be repeated.
        put(MANIFEST, _manifest(either))
        for name in earlier.keys() - new.keys():
            if _holds(out / name, earlier[name]):
                (out / name).unlink()
        for name, content in files.items():
            put(name, content)
        put(MANIFEST, _manifest(new))


def _holds(path: Path, digests: list[str]) -> bool:
    is_plain = path.is_file() and not path.is_symlink()
    return is_plain and sha256(path.read_bytes()).hexdigest() in digests


def _read_manifest(path: Path) -> dict[str, list[str]]:
    if not path.exists():
        return {}
    try:
        return _Manifest.model_validate_json(path.read_bytes()).files
    except ValidationError:
        raise InputError(
            f"{path} is not a list of files that this shapelab wrote; {_WAY_OUT}"
        ) from None


def _manifest(files: dict[str, list[str]]) -> bytes:
    content = _Manifest(format="shapelab-report", format_version=1, files=files).model_dump()
    return (json.dumps(content, indent=1, sort_keys=True) + "\n").encode()
