"""What a run costs beside its training.

python -m benchmarks.scale store         at 1,000, 10,000 and 100,000 individuals
python -m benchmarks.scale coordinator   100 slots that only sleep
python -m benchmarks.scale soak          memory over 1,000 real evaluations
python -m benchmarks.scale orphans       how long busy workers outlive a killed kernel
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.ledger import once
from benchmarks.synthetic import SleepingWorkers
from denser import Data, Run

POPULATION = 100


def store(folder: Path) -> dict[int, dict[str, float]]:
    run, found = (
        Run(folder, "small-cnn", population=POPULATION, workers=SleepingWorkers(POPULATION)),
        {},
    )
    for individuals in (1_000, 10_000, 100_000):
        last = individuals // POPULATION
        while run.generations < last - 5:
            run.step()
        started = time.monotonic()
        run.evolve(last, progress=False)
        found[individuals] = {
            "seconds per generation": round((time.monotonic() - started) / 5, 3),
            "bytes per network": (folder / "run.sqlite").stat().st_size // individuals,
            "layers": sum(one.layers for one in run.population()) / POPULATION,
        }
    return found


def coordinator(folder: Path, seconds: float = 1.0, generations: int = 8) -> dict[str, float]:
    """The time that a generation of 100 takes beyond the sleep, which all slots do at once."""
    run = Run(
        folder, "small-cnn", population=POPULATION, workers=SleepingWorkers(POPULATION, seconds)
    )
    run.step()
    started = time.monotonic()
    run.evolve(1 + generations, progress=False)
    spent = time.monotonic() - started - generations * seconds
    return {"ms per network": round(1000 * spent / (generations * POPULATION), 2)}


def soak(folder: Path) -> dict[int, dict[str, Any]]:
    """On a small part of the default data, since it is the count of networks that could leak."""
    mini = Data.load()
    data = Data.from_arrays(mini.train.x[::10], mini.train.y[::10])
    run = Run(
        folder, "small-cnn", data=data, strategy="random", population=20, epochs=1, examples=128
    )
    found, me = {}, psutil.Process()
    for evaluations in (100, 200, 1_000):
        run.evolve(evaluations // 20, progress=False)
        megabytes = [process.memory_info().rss // 10**6 for process in (me, *me.children())]
        found[evaluations] = {"kernel MB": megabytes[0], "workers MB": megabytes[1:]}
    return found


def orphans(folder: Path, kills: int = 3) -> list[float]:
    """For each `kill -9` in mid-training: the seconds until the last worker has ended."""
    found = []
    for kill in range(kills):
        command = [sys.executable, "-m", "denser", "run", str(folder / str(kill))]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as kernel:
            while not (folder / str(kill) / "writer.txt").exists():
                time.sleep(0.1)
            run = Run.open(folder / str(kill))
            while not run.best_so_far:
                time.sleep(0.1)
                run.refresh()
            workers = psutil.Process(kernel.pid).children()
            kernel.kill()
            killed = time.monotonic()
        while any(map(is_alive, workers)):
            time.sleep(0.005)
        found.append(round(time.monotonic() - killed, 2))
    return found


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def main(name: str) -> None:
    measure = {one.__name__: one for one in (store, coordinator, soak, orphans)}[name]
    with tempfile.TemporaryDirectory() as folder:
        once("scale", name, lambda: measure(Path(folder)))


if __name__ == "__main__":
    main(sys.argv[1])
