"""The same defaults on six kinds of data, in two minutes, beside what a user could do instead.

    python -m benchmarks.general FOLDER
    python -m benchmarks.general FOLDER --sets language letter --rival racing --minutes 0.5

The FOLDER holds language.npz, spoken-digits.npz, letter.csv, california-housing.csv and the
folder ants-and-bees. docs/benchmarks.md describes them. The whole table takes 80 minutes.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.intervals import mean_and_margin
from benchmarks.ledger import once
from denser import Data, Retraining, Run, close_workers

SEEDS = (501, 502, 503)  # none of them was used for tuning
RETRAINING_SHARE = 1 / 3  # of the search's time
RIVALS: dict[str, dict[str, Any]] = {
    "random": {"strategy": "random"},
    "unseeded": {"strategy": "random", "known": False},
    "racing": {"racing": 3},
    "inherit": {"inherit": True},
}


def shuffled_fashion() -> Data:
    """30,000 images of Fashion-MNIST, each with its pixels in the same random order."""
    data, order = Data.load("fashion-mnist"), np.random.default_rng(0).permutation(28 * 28)
    train, validation, test = (
        (split.x.reshape(len(split), -1)[:, order].reshape(split.x.shape), split.y)
        for split in (data.train[:30_000], data.validation, data.test)
    )
    return Data.from_arrays(*train, validation=validation, test=test, name="shuffled")


SETS: dict[str, Callable[[Path], Data]] = {
    "language": lambda folder: Data.load(folder / "language.npz"),
    "shuffled": lambda folder: shuffled_fashion(),
    "california": lambda folder: Data.load(
        folder / "california-housing.csv", target="median_house_value"
    ),
    "ants-and-bees": lambda folder: Data.load(folder / "ants-and-bees"),
    "spoken-digits": lambda folder: Data.load(folder / "spoken-digits.npz"),
    "letter": lambda folder: Data.load(folder / "letter.csv", target="letter"),
}

FINISH = "batch-normalisation:True act:relu"
HAND_MADE = {
    "language": f"layer:conv num-filters:64 filter-shape:3,26 {FINISH}"
    f" layer:conv num-filters:64 filter-shape:3,1 padding:same {FINISH}"
    " layer:dropout rate:0.2 layer:fc",
    "shuffled": "layer:fc num-units:512 act:relu layer:fc num-units:256 act:relu layer:fc",
    "spoken-digits": f"layer:conv1d num-filters:32 filter-shape:64 stride:8 {FINISH}"
    + f" layer:pool-max1d kernel-size:4 layer:conv1d num-filters:32 filter-shape:3 {FINISH}" * 3
    + " layer:global-pool-avg1d layer:fc",
}

Figures = dict[str, Any]


def scores_of(trained: Retraining) -> Figures:
    """The test scores of a model and of its baselines: an accuracy in percent, or an RMSE."""
    report, unit = trained.test(), 100 if trained.record.data.classes else 1
    scores = {"test": report.score} | {one.kind: one.score for one in report.baselines}
    return {name: round(unit * score, 2) for name, score in scores.items()}


def by_search(data: Data, seed: int, minutes: float, settings: dict[str, Any]) -> Figures:
    close_workers()  # so that each search pays for starting them, and for a stem's features
    with tempfile.TemporaryDirectory(dir=".") as folder:
        run = Run(Path(folder) / "run", data=data, seed=seed, minutes=minutes, **settings)
        run.evolve(minutes=minutes, progress=False)
        scores = scores_of(run.retrain(minutes=RETRAINING_SHARE * minutes, progress=False))
        family = run.statistics.families()[0].family
        return scores | {"networks": run.evaluations, "fitness": run.best.fitness, "family": family}


def by_hand(data: Data, network: str, minutes: float) -> Figures:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        run = Run(Path(folder) / "run", data=data)
        return scores_of(run.retrain(network, minutes=RETRAINING_SHARE * minutes, progress=False))


def lead(ours: Figures, theirs: Figures, data: Data) -> float:
    """How much better our score is: in points of accuracy, or in percent of their RMSE."""
    difference = ours["test"] - theirs["test"]
    return float(difference if data.classes else -100 * difference / theirs["test"])


def summary(runs: list[Figures], figure: str) -> str:
    values = [run[figure] for run in runs]
    return f"{median(values):,g} ({min(values):,g} to {max(values):,g})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--rival", choices=RIVALS, default="random")
    parser.add_argument("--minutes", type=float, default=1.5, help="the time for each search")
    options = parser.parse_args()
    minutes, rival = options.minutes, options.rival
    measured = partial(once, f"general-{minutes:g}")

    rows, leads = [], list[float]()
    for name in options.sets:
        data, ours, theirs = SETS[name](options.folder), list[Figures](), list[Figures]()
        for seed in SEEDS:
            search = partial(by_search, data, seed, minutes)
            ours.append(measured(f"{name}, defaults, {seed}", partial(search, {})))
            theirs.append(measured(f"{name}, {rival}, {seed}", partial(search, RIVALS[rival])))
            leads.append(lead(ours[-1], theirs[-1], data))
        simple = {kind: ours[0][kind] for kind in ("linear", "boosting") if kind in ours[0]}
        if name in HAND_MADE:
            train = partial(by_hand, data, HAND_MADE[name], minutes)
            simple["hand-made"] = measured(f"{name}, hand-made", train)["test"]
        others = ", ".join(f"{kind} {score:,g}" for kind, score in simple.items())
        counts = summary(ours, "networks"), summary(theirs, "networks")
        rows.append((name, summary(ours, "test"), summary(theirs, "test"), others, *counts))

    print(f"\n| Data | defaults | {rival} | Alternatives | Networks: defaults | {rival} |")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print(f"The defaults lead by {mean_and_margin(leads)}, over {len(leads)} pairs of searches.")


if __name__ == "__main__":
    main()
