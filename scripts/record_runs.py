"""Make the runs that the lessons explore: python -m scripts.record_runs

They are the first seeds of the search benchmark, each with the test of its winner.
"""

from functools import partial
from pathlib import Path

from benchmarks.ledger import RESULTS, once
from benchmarks.search import search
from denser import Run, export

GROUPS = {"ga": "ga", "random": "random, short"}
SEEDS = range(6)


def main() -> None:
    for group, name in GROUPS.items():
        (folder := Path("notebooks/recorded") / group).mkdir(parents=True, exist_ok=True)
        for seed in SEEDS:
            once("search", f"{name}, seed {seed}", partial(search, name, seed))
            export(
                Run.open(RESULTS / "search" / name / f"seed-{seed}"), folder / f"seed-{seed}.zip"
            )


if __name__ == "__main__":
    main()
