"""Measure how well BoUTS selects, and print each study as a Markdown table."""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.selection import consensus, pairs, planted

# Each study, with seeds that were not used while the method was designed.
STUDIES = {
    "planted": (planted, range(10_000, 10_050)),
    "pairs": (pairs, range(10_000, 10_050)),
    "consensus": (consensus, range(20_000, 20_024)),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.selection", description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=list(STUDIES), default=list(STUDIES))
    parser.add_argument("--runs", type=int, help="the seeds a row; by default, as in the docs")
    options = parser.parse_args()
    for name in options.studies:
        study, seeds = STUDIES[name]
        with threadpool_limits(1):
            table = study.measure(range(seeds.start, seeds.start + (options.runs or len(seeds))))
        lines = [table.columns, ["---"] * table.shape[1], *table.round(3).astype(str).to_numpy()]
        print(*(f"| {' | '.join(cells)} |" for cells in lines), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
