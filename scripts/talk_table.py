"""Rerun the table of the DENSER talk. It takes GPU-weeks, and resumes when it is run again.

    python -m scripts.talk_table FOLDER [--talk-network] [--epochs N] [--generations N]

As in the paper, the search is on CIFAR-10 alone, and its two best networks go to the other sets.
"""

from pathlib import Path
from typing import Any

import typer

from denser import Config

PUBLISHED = {"cifar10": 0.9413, "cifar100": 0.7751, "mnist": 0.997, "fashion-mnist": 0.947}


def main(
    folder: Path,
    talk_network: bool = False,
    epochs: int = 400,
    generations: int = 100,
    seeds: int = 5,
    copies: int = 100,
) -> None:
    run = Config.load("paper").run(folder, data="cifar10")
    networks: list[Any] = ["talk"]
    if not talk_network:
        run.evolve(generations)
        distinct = [one for one in run.individuals if one.evaluation.repeats is None]
        networks = sorted(distinct, key=run.rank)[:2]
    for data, published in PUBLISHED.items():
        ensemble = run.retrain_many(networks, seeds=seeds, epochs=epochs, recipe="paper", data=data)
        alone = [spread.show(ensemble.objective) for spread in ensemble.spread("test").values()]
        together = ensemble.test(copies).score
        print(
            f"{data}: published {published:.2%}; alone {', '.join(alone)}; together {together:.2%}"
        )


if __name__ == "__main__":
    typer.run(main)
