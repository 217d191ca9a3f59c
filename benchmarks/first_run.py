"""Does evolution beat chance on the problem that the Lab opens with? Real trainings, ten seeds.

    python -m benchmarks.first_run

`ga` has the default settings. Random search then gets as many seconds of training as `ga` took, on
the same seed; its networks are smaller, so it tries more. Each winner is retrained with the default
recipe, and tested.
"""

from functools import partial
from itertools import accumulate

from benchmarks.intervals import difference, mean_and_margin
from benchmarks.ledger import RESULTS, once
from denser import Individual, Run

SEEDS = range(2000, 2010)  # the problem was chosen on the landscape mnist1d, with other seeds
GENERATIONS = 6

Figures = dict[str, float]


def seconds(individuals: list[Individual]) -> list[float]:
    """The training time that had been spent after each of them."""
    return list(accumulate(one.evaluation.seconds for one in individuals))


def figures(run: Run, paid: list[Individual]) -> Figures:
    winner = min(paid, key=run.rank)
    return {
        "trainings": sum(one.evaluation.repeats is None for one in paid),
        "seconds": seconds(paid)[-1],
        "fitness": 100 * (winner.fitness or 0),
        "test": 100 * run.retrain(winner, wait=False).wait(False).test().score,
    }


def contest(seed: int) -> dict[str, Figures]:
    ga, random = (
        Run(RESULTS / "first-run" / name / f"seed-{seed}", data="mnist1d", strategy=name, seed=seed)
        for name in ("ga", "random")
    )
    ga.evolve(GENERATIONS, progress=False)
    allowed = seconds(ga.individuals)[-1]
    random.evolve(GENERATIONS, progress=False)
    while seconds(random.individuals)[-1] < allowed:
        random.evolve(evaluations=random.evaluations + 4, progress=False)
    paid = sum(spent <= allowed for spent in seconds(random.individuals)) + 1
    return {"ga": figures(ga, ga.individuals), "random": figures(random, random.individuals[:paid])}


def main() -> None:
    found = [once("first-run", f"seed {seed}", partial(contest, seed)) for seed in SEEDS]
    for figure in found[0]["ga"]:
        ga, random = ([one[name][figure] for one in found] for name in ("ga", "random"))
        print(f"{figure}: ga {mean_and_margin(ga)}, random {mean_and_margin(random)}")
        print(f"  ga minus random: {difference(ga, random)}")


if __name__ == "__main__":
    main()
