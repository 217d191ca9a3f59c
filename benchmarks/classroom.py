"""How long does a student wait for 100 seeds of 100 networks, and what do they show?

    python -m benchmarks.classroom

Each strategy has its default settings, on the shipped landscape. The time is that of one call of
`repeat` in a new process, with the runs written to disk.
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import denser
from denser.search import STRATEGIES

LANDSCAPE = "mnist1d"
SEEDS = range(1000, 1100)  # none of them was used while the strategies were written
EVALUATIONS = 100
OBJECTIVES = ["accuracy", "parameters"]


def timed(folder: Path, strategy: str) -> float:
    started = time.perf_counter()
    settings = {"evaluator": LANDSCAPE, "strategy": strategy, "objectives": OBJECTIVES}
    denser.repeat(folder / strategy, SEEDS, evaluations=EVALUATIONS, progress=False, **settings)
    return time.perf_counter() - started


def mean_and_interval(values: list[float]) -> str:
    margin = 1.96 * np.std(values, ddof=1) / np.sqrt(len(values))
    return f"{np.mean(values):.1%} ± {100 * margin:.1f}"


def main() -> None:
    with tempfile.TemporaryDirectory(dir=".") as name:
        folder, seconds = Path(name), {}
        for strategy in STRATEGIES:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds[strategy] = process.submit(timed, folder, strategy).result()
        comparison = denser.compare(folder)
        volume = comparison.measures["hypervolume"]
        print("strategy | seconds | fewest networks | validation | test | hypervolume")
        for group in comparison.groups:
            strategy, runs = group.runs[0].settings.strategy, group.runs
            figures = (
                [run.best.fitness for run in runs],
                [run.test().score for run in runs],
                [volume.curve(run)[-1] for run in runs],
            )
            fewest = min(run.evaluations for run in runs)
            print(
                strategy,
                f"{seconds[strategy]:.1f}",
                fewest,
                *map(mean_and_interval, figures),
                sep=" | ",
            )


if __name__ == "__main__":
    main()
