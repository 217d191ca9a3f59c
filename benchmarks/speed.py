"""Small networks a minute, in this version and in another, taking turns.

    python -m benchmarks.speed PYTHON

PYTHON is that of an environment with the other version, such as 0.1.0. Both train the same random
networks in a whole search, with warm workers on all cores. This file also runs in that
environment, so it uses only what 0.1.0 has.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import denser

TURNS = 4  # each is a first generation from another seed
POPULATION = 16
PROBLEMS: dict[str, dict[str, Any]] = {  # with the budgets that are their defaults in 0.1.0
    "mnist1d": {"grammar": "signal", "epochs": 4},
    "fashion-mini": {"grammar": "small-cnn", "epochs": 2, "budget_flops": 690_000},
}


def load(name: str) -> denser.Data:
    if name != "mnist1d":
        return denser.Data.load(name)
    with np.load(Path(__file__).parent.parent / "denser/data/mnist1d.npz") as file:
        x, y = (np.concatenate([file[f"{n}_train"], file[f"{n}_test"]]) for n in "xy")
    return denser.Data.from_arrays(x, y, kind="signal")  # 3,000 to train on, as in the named set


def serve() -> None:
    """Answer each line of input, a problem and a seed, with the results of that generation."""
    data = {name: load(name) for name in PROBLEMS}
    for line in sys.stdin:
        name, seed, size = json.loads(line)
        with tempfile.TemporaryDirectory() as folder:
            run = denser.Run(folder, data=data[name], seed=seed, population=size, **PROBLEMS[name])
            started = time.monotonic()
            run.step()
            seconds = time.monotonic() - started
            networks = {one.phenotype: one.fitness or 0 for one in run.individuals}
        print(json.dumps({"seconds": seconds, "networks": networks}), flush=True)


def ask(server: subprocess.Popen, *question: object) -> dict[str, Any]:
    assert server.stdin and server.stdout
    print(json.dumps(question), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def main(other: str) -> None:
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([other, __file__], **pipes) as theirs,
        subprocess.Popen([sys.executable, __file__], **pipes) as ours,
    ):
        servers = {"the other": theirs, "this one": ours}
        for name in PROBLEMS:
            turns: dict[str, list[dict[str, Any]]] = {version: [] for version in servers}
            for server in servers.values():
                ask(server, name, TURNS, 4)  # to warm up
            for seed in range(TURNS):
                for version in sorted(servers, reverse=seed % 2 == 1):
                    turns[version].append(ask(servers[version], name, seed, POPULATION))
            report(name, turns)


def report(name: str, turns: dict[str, list[dict[str, Any]]]) -> None:
    rates, tried = [], []
    for version, found in turns.items():
        networks = {text: fitness for turn in found for text, fitness in turn["networks"].items()}
        rates.append(60 * len(networks) / sum(turn["seconds"] for turn in found))
        tried.append(networks.keys())
        print(f"{name}, {version}: {rates[-1]:.1f} a minute, {fmean(networks.values()):.2%}")
    assert tried[0] == tried[1], "The two versions sampled different networks."
    print(f"{name}: {rates[1] / rates[0]:.2f}× on {len(tried[0])} networks")


if __name__ == "__main__":
    main(sys.argv[1]) if sys.argv[1:] else serve()
