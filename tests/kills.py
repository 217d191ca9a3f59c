"""Runs that are killed at random moments. In a module of its own, for other processes to import."""

import os

from fakes import FakeWorkers
from samples import small_run

GENERATIONS = 6
# CI makes a short share of the kills. For all of them: DENSER_KILLS=all pytest tests/runs/test_kills.py
ALL = os.environ.get("DENSER_KILLS") == "all"


def evolve(path, settings, seed, workers, started):
    run = small_run(path, FakeWorkers(workers, delay=0.004), seed=seed, **settings)
    started.set()
    run.evolve(GENERATIONS, progress=False)
