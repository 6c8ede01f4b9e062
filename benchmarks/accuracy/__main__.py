"""Score the chosen models on the chosen tables, and rewrite the summary of all stored results."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.accuracy.folds import evaluate, store
from benchmarks.accuracy.models import MODELS
from benchmarks.accuracy.summary import summary
from benchmarks.accuracy.tables import DEVELOPMENT, HELD_OUT, TABLES


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parts = [DEVELOPMENT, HELD_OUT]
    parser.add_argument("--tables", nargs="+", choices=[*parts, *TABLES], default=parts)
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--out", type=Path, default=Path("results/accuracy"))
    options = parser.parse_args()

    names = [name for name, table in TABLES.items() if {name, table.part} & set(options.tables)]
    stored, page = options.out / "folds.csv", options.out / "summary.md"
    for model in options.models:
        for name in names:
            fresh = evaluate(name, model)
            store(fresh, stored)
            page.write_text(summary(pd.read_csv(stored)), encoding="utf-8")
            print(f"{model:14} {name:13} {fresh['score'].mean():.4f}", flush=True)
    print(f"Wrote {page}")


if __name__ == "__main__":
    main()
