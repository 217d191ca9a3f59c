"""Make the runs that lesson 6 explores: python -m scripts.record_runs

Both strategies get the same FLOPs of training. The best network of each search is then trained
once more, from new weights, and tested.
"""

import tempfile
from pathlib import Path

from denser import Individual, Run, export
from denser.search import budget, timing

STRATEGIES, SEEDS = ("ga", "random"), range(6)
WORK = 0.8e12  # FLOPs of training, for each search
EPOCHS = 5  # for the best network


def work_of(run: Run, one: Individual) -> float:
    """The FLOPs of a network's training. A cached or invalid network costs nothing."""
    if one.evaluation.repeats is not None or one.evaluation.seed is None:
        return 0
    examples = (budget.epochs(run.settings, one.flops) or 0) * (run.settings.examples or 0)
    return timing.STEP_COST * one.flops * examples


def record(folder: Path, strategy: str, seed: int) -> Run:
    run = Run(folder, "small-cnn", "fashion-mini", strategy=strategy, seed=seed, revisit=True)
    while sum(work_of(run, one) for one in run.individuals) <= WORK:
        run.step()
    paid, spent = [], 0.0
    for one in run.individuals:
        if (spent := spent + work_of(run, one)) <= WORK:
            paid.append(one)
    run.retrain(min(paid, key=run.rank), epochs=EPOCHS, recipe="as-evolved").test()
    return run


def main() -> None:
    for strategy in STRATEGIES:
        (folder := Path("notebooks/recorded") / strategy).mkdir(parents=True, exist_ok=True)
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as scratch:
                run = record(Path(scratch) / f"seed-{seed}", strategy, seed)
                export(run, folder / f"seed-{seed}.zip")


if __name__ == "__main__":
    main()
