"""After `kill -9` at any moment, nothing is lost, and the history is that of an unbroken run."""

import multiprocessing
import subprocess
import sys
import time
from itertools import count
from random import Random

import kills
import numpy as np
import psutil
import pytest
from fakes import FakeWorkers, eventually
from samples import DATA, GRAMMAR, TEXT, history, stripes

from denser import Config, Run
from denser.search import STRATEGIES

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It needs fork and signals.")


def results(path):
    run = Run.open(path)
    return {
        (one.id, n): result for one in run.individuals for n, result in enumerate(one.evaluations)
    }


@pytest.mark.parametrize(
    "settings",
    [
        *({"strategy": s} for s in STRATEGIES),
        {"racing": 3},
        {"inherit": True, "racing": 3},
        {"inherit": True, "strategy": "aging"},
        *({"inherit": True, "strategy": s} for s in STRATEGIES if kills.ALL),
        {"strategy": "climb", "operators": {"reverse": 0.5}},
        {"evaluator": "slow"},
    ],
    ids=str,
)
def test_random_kills_on_a_cheap_evaluator(settings, tmp_path, forget):
    context, rng, killed = multiprocessing.get_context("forkserver"), Random(str(settings)), 0
    context.set_forkserver_preload(["denser", "sklearn.model_selection", "pandas"])
    for seed in count():
        path, stored, longest = tmp_path / f"broken-{seed}", {}, 0.15
        while True:
            started = context.Event()
            arguments = path, settings, seed, rng.randint(1, 4), started
            process = context.Process(target=kills.evolve, args=arguments)
            process.start()
            assert started.wait(60)
            process.join(rng.uniform(0, longest))
            process.kill()
            process.join()
            before, stored = stored, results(path)
            assert stored.items() >= before.items()
            if process.exitcode != -9:
                break
            killed += 1
            if stored == before:  # or a slow machine would never get past its next import
                longest *= 1.5
        unbroken = kills.make(tmp_path / f"whole-{seed}", FakeWorkers(), seed, settings)
        unbroken.evolve(kills.GENERATIONS, progress=False)
        assert process.exitcode == 0 and history(Run.open(path)) == history(unbroken)
        if killed >= (75 if kills.ALL else 6):
            return


@pytest.mark.parametrize("inherit", ["true", "false"] if kills.ALL else ["true"])
@pytest.mark.parametrize("strategy", list(STRATEGIES) if kills.ALL else ["es"])
def test_kills_of_the_main_process_and_of_a_worker_in_real_training(
    strategy, inherit, tmp_path, pool
):
    x, y = stripes()
    np.savez(tmp_path / "data.npz", x=x, y=y)
    (tmp_path / "grammar").write_text(TEXT)
    (tmp_path / "run.toml").write_text(
        f'grammar = "grammar"\ndata = "data.npz"\nstrategy = "{strategy}"\n'
        "population = 3\nepochs = 1\ngenerations = 3\ntrain_longer = 0.5\n"
        f"inherit = {inherit}\n"
    )
    path, rng = tmp_path / "run", Random(strategy)

    def start(workers, until):
        options = "--config", tmp_path / "run.toml", "--workers", str(workers)
        process = subprocess.Popen([sys.executable, "-m", "denser", "run", path, *options])
        eventually(lambda: (path / "writer.txt").exists() and len(results(path)) >= until, 120)
        time.sleep(rng.uniform(0, 0.4))
        return process, psutil.Process(process.pid).children()

    process, children = start(2, until=4)
    process.kill()
    process.wait()
    eventually(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    process, children = start(1, until=len(results(path)) + 1)
    children[0].kill()
    assert process.wait() == 0

    unbroken = Config.load(tmp_path / "run.toml").run(tmp_path / "whole", workers=pool)
    unbroken.evolve(3, progress=False)
    assert history(Run.open(path)) == history(unbroken)


RETRAIN = """
import sys, denser
denser.retraining.jobs.CHECKPOINT_SECONDS = 0.05
denser.Run(sys.argv[1], workers=1).retrain(epochs=200, wait=False).wait(False)
"""


def test_a_killed_retraining_goes_on_from_its_checkpoint_and_ends_as_an_unbroken_one(
    tmp_path, pool
):
    np.savez(tmp_path / "data.npz", x=DATA.train.x, y=DATA.train.y)
    run = Run(tmp_path / "run", GRAMMAR, tmp_path / "data.npz", workers=pool, population=2)
    run.step()
    with subprocess.Popen([sys.executable, "-c", RETRAIN, run.path]) as process:
        eventually((run.path / "models/retraining-1.npz").exists, 120)
        process.kill()

    resumed = run.retrain(epochs=200, wait=False)
    assert resumed.id == 1 and resumed.job.task.resume
    unbroken = run.retrain(epochs=200, wait=False)
    assert resumed.wait().curve == unbroken.wait().curve
