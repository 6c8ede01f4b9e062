"""Run groups of cases, and rewrite their tables on the page that holds the figures."""

import argparse
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

# Each is a module here with a `figures()`, and has a marked table on the page.
GROUPS = ["machine", "lattice", "lattice_scale", "selection", "runner"]
_HEADER = ["| Case | Measured | Target | Detail |", "| --- | --- | --- | --- |"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--page", type=Path, help="the page to rewrite; without it, only print")
    options = parser.parse_args()
    if len(options.groups) == 1:
        _measure(options.groups[0], options.page)
        return
    for group in options.groups:  # A process each, so that none inherits another's memory.
        subprocess.check_call([sys.executable, "-m", __package__, *sys.argv[1:], "--groups", group])


def _measure(group: str, page: Path | None) -> None:
    module, lines = import_module(f"benchmarks.speed.{group}"), [f"<!-- {group} -->", *_HEADER]
    with threadpool_limits(1):
        for figure in module.figures():
            lines.append(figure.row())
            print(lines[-1], flush=True)
    if page:
        text = page.read_text(encoding="utf-8")
        before, after = re.split(rf"<!-- {group} -->\n(?:\|.*\n)*", text)
        page.write_text(before + "\n".join([*lines, after]), encoding="utf-8")


if __name__ == "__main__":
    main()
