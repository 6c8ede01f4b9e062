import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

# One process, as the imports are most of the cost.
SCRIPT = """
import sys
from importlib.metadata import Distribution

import shapelab

assert shapelab.__file__.startswith(sys.argv[1])
(script,) = next(Distribution.discover(path=[sys.argv[1]])).entry_points
keys = ["baselines=null", "evaluation={folds: 2, bootstrap: 0, constraint_costs: false}",
        "data.max_rows=60", "data.features=[mitoses]", "model.shapes=null"]
for arguments in (["train", "wbc", *(f"--set={key}" for key in keys)], ["report", "results/wbc"]):
    assert not script.load()(arguments, standalone_mode=False)
"""


def test_the_wheel_trains_and_reports_outside_the_checkout(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    installed = set(site.rglob("*"))
    work.mkdir()
    # Compiling the kernels once more would take longer than this small fit does without them.
    settings = {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1", "NUMBA_DISABLE_JIT": "1"}
    subprocess.run(
        [sys.executable, "-c", SCRIPT, site], cwd=work, env=os.environ | settings, check=True
    )
    assert "mitoses" in (work / "results/wbc/report.html").read_text(encoding="utf-8")
    assert set(site.rglob("*")) == installed
