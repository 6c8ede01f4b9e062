"""Measure how well BoUTS selects, and print each study as a Markdown table."""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.selection import consensus, pairs, planted

# Each study, and its number of runs.
STUDIES = {"planted": (planted, 50), "pairs": (pairs, 50), "consensus": (consensus, 16)}
# The method's constants were chosen on seeds below this.
_FIRST_SEED = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.selection", description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=list(STUDIES), default=list(STUDIES))
    parser.add_argument("--runs", type=int, help="the seeds a row; by default, as in the docs")
    options = parser.parse_args()
    for name in options.studies:
        study, runs = STUDIES[name]
        with threadpool_limits(1):
            table = study.measure(range(_FIRST_SEED, _FIRST_SEED + (options.runs or runs)))
        lines = [table.columns, ["---"] * table.shape[1], *table.round(3).astype(str).to_numpy()]
        print(*(f"| {' | '.join(cells)} |" for cells in lines), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
