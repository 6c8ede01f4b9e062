"""Say which runs are partial, and what they lack."""

from collections.abc import Sequence

import pandas as pd

from shapelab.report.run import Run
from shapelab.report.table import Column, Table


def remark(run: Run) -> str:
    failed = (run["missing"]["job"] != "").any()
    cause = "some of its jobs failed" if failed else "it was stopped or is still going"
    return (
        f"The run {run.record.name} is partial: {cause}. The report shows what has been stored so "
        f"far. To finish the run, repeat its {run.record.command} command."
    )


def missing(runs: Sequence[Run]) -> Table:
    rows = pd.concat([run["missing"].assign(run=run.label) for run in runs])
    columns = [
        Column("Run", rows["run"]),
        Column("Stage", rows["stage"]),
        Column("Jobs", rows["n_jobs"].astype(object).fillna("unknown"), "d"),
        Column("Failed job", rows["job"]),
        Column("Reason", rows["reason"]),
        Column("Parameters", rows["parameters"]),
    ]
    return Table("missing", "What is missing", columns)
