"""Test accuracy after ten minutes: five of search and five of retraining, and what else ten buy.

    python -m benchmarks.accuracy fashion-mnist CIFAR_FOLDER
    python -m benchmarks.accuracy --peers

Each data set takes 55 minutes. The peers are for Fashion-MNIST, and need:
pip install keras-tuner autokeras tensorboard
"""

import json
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.ledger import RESULTS, once
from benchmarks.sets import source_of
from denser import Run

SEEDS = (101, 102, 103)  # none was used while the defaults were chosen
HAND_MADE = Path(__file__).parent / "hand.network"


def command(*arguments: object) -> Any:
    line = [sys.executable, "-m", *map(str, arguments)]
    return json.loads(subprocess.check_output(line, text=True))


def retrain(folder: Path, minutes: float, *more: object) -> dict[str, Any]:
    found = command("denser", "retrain", folder, *more, "--minutes", minutes, "--test", "--json")
    return {key: found[key] for key in ("epochs", "validation_accuracy", "test_accuracy")}


def by_search(folder: Path, source: str, seed: int, *more: object) -> dict[str, Any]:
    started = time.monotonic()
    command(
        "denser", "run", folder, "--data", source, "--minutes", 5, "--seed", seed, "--json", *more
    )
    found, run = retrain(folder, 5), Run.open(folder)
    return found | {
        "minutes": round((time.monotonic() - started) / 60, 2),
        "trainings": len(run.statistics.progress()),
        "winner's generation": run.best.generation,
        "flops": run.best.flops,
        "parameters": run.best.parameters,
    }


def by_hand(folder: Path, source: str, minutes: float) -> dict[str, Any]:
    return retrain(folder, minutes, "--network", HAND_MADE, "--data", source)


def measure(name: str, contender: str, how: Any, *arguments: object) -> float:
    """The test accuracy. One that was cut short begins again, since its minutes must be whole."""
    title = f"{Path(name).name}, {contender}"

    def afresh() -> dict[str, Any]:
        shutil.rmtree(folder := RESULTS / "accuracy" / title, ignore_errors=True)
        return how(folder, source_of(name), *arguments)

    return once("accuracy", title, afresh)["test_accuracy"]


def main(*names: str) -> None:
    if names == ("--peers",):
        for peer in ("hyperband", "autokeras"):
            once("accuracy", peer, partial(command, "benchmarks.peers", peer, 10))
        return
    for name in names:
        ours = [measure(name, f"seed {seed}", by_search, seed) for seed in SEEDS]
        print(f"{name}: median {median(ours):.2%}")
        measure(name, "random search", by_search, SEEDS[0], "--strategy", "random")
        for minutes in (5, 10):
            measure(name, f"hand-made, {minutes} minutes", by_hand, minutes)


if __name__ == "__main__":
    main(*sys.argv[1:])
