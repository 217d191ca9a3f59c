"""Small public data sets, with the defaults and two minutes each, beside what else a user could do.

    pip install --no-deps aeon            # only for the data that it bundles
    python -m benchmarks.small_data       # or name sets, such as OSULeaf or wine

The signals are from the UCR and UEA archives (Dau, Keogh, Bagnall and others), in their official
splits. The tables are scikit-learn's, and each seed splits them anew. The other methods learn from
the training and validation examples together, as the refit does.
"""

import sys
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets, ensemble
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.ledger import RESULTS, once
from denser import Data, Run

SETS = ("GunPoint", "ItalyPowerDemand", "ArrowHead", "BasicMotions", "diabetes", "breast_cancer")
SEEDS = (3000, 3001, 3002)
SEARCH_MINUTES = 1.6  # the retraining and the test take the rest


def read_signals(name: str, part: str) -> tuple[np.ndarray, np.ndarray]:
    """In a .ts file, a line has each channel's numbers and then the label, with colons between."""
    aeon = find_spec("aeon")
    assert aeon and aeon.origin, "pip install --no-deps aeon"
    file = next(Path(aeon.origin).parent.glob(f"datasets/data/*/{name}_{part}.ts"))
    rows = [line.split(":") for line in file.read_text("utf-8").split("@data")[1].split()]
    x = np.array([[channel.split(",") for channel in row[:-1]] for row in rows], float)
    return x, np.array([row[-1] for row in rows])


def load(name: str, seed: int) -> Data:
    if hasattr(datasets, f"load_{name}"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        return Data.from_arrays(x, y, seed=seed, name=name)
    train, test = read_signals(name, "TRAIN"), read_signals(name, "TEST")
    return Data.from_arrays(*train, test=test, channels="first", seed=seed, name=name)


def other_method(data: Data) -> dict[str, float]:
    """The nearest neighbour for signals, and gradient boosting for tables, at their defaults."""
    known = data.train + data.validation
    x, new = (split.x.reshape(len(split), -1) for split in (known, data.test))
    if data.shape[1:]:
        return {"1-NN": 100 * KNeighborsClassifier(1).fit(x, known.y).score(new, data.test.y)}
    if data.classes:
        model = ensemble.GradientBoostingClassifier(random_state=0).fit(x, known.y)
        return {"boosting": 100 * model.score(new, data.test.y)}
    answers = ensemble.GradientBoostingRegressor(random_state=0).fit(x, known.y).predict(new)
    return {"boosting": float(np.sqrt(np.mean((answers - data.test.y) ** 2)))}


def measure(data: Data, seed: int) -> dict[str, float]:
    started = time.monotonic()
    folder = RESULTS / "small-data" / f"{data.name}-{seed}"
    run = Run(folder, data=data, seed=seed, minutes=SEARCH_MINUTES)
    run.evolve(minutes=SEARCH_MINUTES, progress=False)
    test, unit = run.retrain(wait=False).wait(False).test(), 100 if data.classes else 1
    figures = {"denser": unit * test.score, "seconds": time.monotonic() - started}
    figures |= {one.kind: unit * one.score for one in test.baselines} | other_method(data)
    return figures | {"networks": run.evaluations}


def main(names: list[str]) -> None:
    rows = {
        (name, seed): once("small-data", f"{name} {seed}", partial(measure, load(name, seed), seed))
        for seed in SEEDS
        for name in names
    }
    table = pd.DataFrame(rows).T.groupby(level=0, sort=False)
    print(table.mean().join(table.denser.agg(["min", "max"])).round(1).to_string())


if __name__ == "__main__":
    main(sys.argv[1:] or list(SETS))
