"""Runs that are killed at random moments. In a module of its own, for other processes to import."""

import os
import time
from random import Random

import own_code
from fakes import FakeWorkers
from samples import small_run

from denser import Run, register_evaluator
from denser.store import history

GENERATIONS = 6
# CI makes a short share of the kills. For all of them: DENSER_KILLS=all pytest tests/runs/test_kills.py
ALL = os.environ.get("DENSER_KILLS") == "all"


def slowly(network, seed):
    time.sleep(0.004)
    return Random(seed).random()


def make(path, workers, seed, settings):
    own_code.register()
    register_evaluator("slow", slowly, **own_code.SHAPE)
    if "evaluator" in settings:
        return Run(path, own_code.GRAMMAR, seed=seed, **settings)
    return small_run(path, workers, seed=seed, **settings)


def evolve(path, settings, seed, workers, started):
    run = make(path, FakeWorkers(workers, delay=0.004), seed, settings)
    history.GATHERING_SECONDS = 0.01
    started.set()
    run.evolve(GENERATIONS, progress=False)
