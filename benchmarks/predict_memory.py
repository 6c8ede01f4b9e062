"""The peak memory and CPU time of `shapelab predict`, on files of growing length.

Run: python -m benchmarks.predict_memory
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

_COPIES = (100, 1000, 3000)
_SOURCE = Path(__file__).parents[1] / "data" / "wbc.csv"


def run(*arguments: object) -> tuple[float, float]:
    """A command's peak megabytes and CPU seconds. Linux counts the peak in kilobytes."""
    command = [sys.executable, "-m", "shapelab", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def main() -> None:
    header, *rows = _SOURCE.read_text(encoding="utf-8").splitlines(keepends=True)
    with TemporaryDirectory() as folder:
        model, table, out = (Path(folder, name) for name in ("run", "t.csv", "p.parquet"))
        run("train", "wbc", "--out", model, "--set=baselines=null", "--set=evaluation.bootstrap=0")
        for copies in _COPIES:
            with table.open("w", encoding="utf-8") as file:
                file.write(header)
                for _ in range(copies):
                    file.writelines(rows)
            peak, seconds = run("predict", model, table, "--out", out, "--reasons", 3)
            print(f"{copies * len(rows):>9,} rows: {peak:.0f} MB, {seconds:.1f} CPU-seconds")


if __name__ == "__main__":
    main()
