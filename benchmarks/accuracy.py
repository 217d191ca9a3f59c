"""Test accuracy on Fashion-MNIST after a fixed time, half of it searching and half retraining.

    python -m benchmarks.accuracy              10 minutes: 3 seeds, random networks, and the peers
    python -m benchmarks.accuracy --hour       60 minutes, once

The peers need: pip install keras-tuner autokeras tensorboard
"""

import json
import shutil
import subprocess
import sys
import time
from functools import partial
from statistics import median
from typing import Any

from benchmarks.ledger import RESULTS, once
from denser import Run


def command(*arguments: object) -> Any:
    line = [sys.executable, "-m", *map(str, arguments)]
    return json.loads(subprocess.check_output(line, text=True))


def retrain(name: str, minutes: float, *more: object) -> dict[str, Any]:
    shutil.rmtree(RESULTS / name / "models", ignore_errors=True)  # no going on from a checkpoint
    options = "--minutes", minutes, "--test", "--json"
    found = command("denser", "retrain", RESULTS / name, *more, *options)
    return {
        key: found[key] for key in ("individual", "epochs", "validation_accuracy", "test_accuracy")
    }


def search_and_retrain(name: str, minutes: float, seed: int, *more: object) -> dict[str, Any]:
    shutil.rmtree(RESULTS / name, ignore_errors=True)
    started = time.monotonic()
    options = "--data", "fashion-mnist", "--minutes", minutes / 2, "--seed", seed, "--json"
    command("denser", "run", RESULTS / name, *options)
    found, run = retrain(name, minutes / 2, *more), Run.open(RESULTS / name)
    return found | {
        "minutes": round((time.monotonic() - started) / 60, 2),
        "trainings": len(run.statistics.progress()),
        "flops": run.best.flops,
    }


def retrain_median_random(name: str) -> dict[str, Any]:
    """The first generation is a random sample of the grammar."""
    run = Run.open(RESULTS / name)
    ranked = sorted(run.population(0), key=run.rank)
    middle = ranked[len(ranked) // 2]
    return retrain(name, 5, middle.id) | {"flops": middle.flops}


def main() -> None:
    if "--hour" in sys.argv:
        once("accuracy", "60 minutes", partial(search_and_retrain, "hour", 60, 0, "--copies", 10))
        return

    def ours(seed: int) -> float:
        measure = partial(search_and_retrain, f"seed-{seed}", 10, seed)
        return once("accuracy", f"seed {seed}", measure)["test_accuracy"]

    def by_chance(seed: int) -> float:
        measure = partial(retrain_median_random, f"seed-{seed}")
        return once("accuracy", f"median random, seed {seed}", measure)["test_accuracy"]

    first = ours(0)
    for peer in ("hyperband", "autokeras"):
        once("accuracy", peer, partial(command, "benchmarks.peers", peer, 10))
    print(f"Our median: {median([first, ours(1), ours(2)]):.2%}")
    print(f"That of random networks: {median(map(by_chance, range(3))):.2%}")


if __name__ == "__main__":
    main()
