"""The code on which a job's result depends."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import shapelab

_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "lightgbm")
# No job runs any code from these.
_PRESENTATION = ("cli", "deploy", "report", "starter")


@cache
def versions() -> dict[str, str]:
    """`code` is a digest of shapelab's source, as a clone can change without a new version."""
    package, digest = Path(shapelab.__file__).parent, hashlib.sha256()
    for parts in sorted(path.relative_to(package).parts for path in package.rglob("*.py")):
        if parts[0] not in _PRESENTATION:
            digest.update(package.joinpath(*parts).read_text(encoding="utf-8").encode())
    return {
        "shapelab": shapelab.__version__,
        "code": digest.hexdigest()[:16],
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
    } | {library: version(library) for library in _LIBRARIES}
