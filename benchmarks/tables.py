"""Two public tables of trained networks, as problems for our strategies and for Optuna.

NAS-Bench-201 is by Xuanyi Dong and Yi Yang, and NAS-Bench-Macro by Xiu Su and others. In both, a
network is a row of choices, so it is written here as a tuple of numbers from 0.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from denser import Grammar, Network, register_evaluator

Choices = tuple[int, ...]

OPERATIONS = ("none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3")


@dataclass(frozen=True)
class Table:
    """A search sees the accuracy in `searched`, and its winner is judged by that in `judged`."""

    name: str
    places: int
    options: int  # at each place
    searched: dict[Choices, float]
    judged: dict[Choices, float]
    weights: dict[Choices, float]  # empty where the table has none

    @property
    def grammar(self) -> Grammar:
        """One unit for each place. Its layer only stands for a choice: nothing is trained."""
        options = " | ".join(f"layer:fc num-units:{n + 1}" for n in range(self.options))
        return Grammar.parse(
            f"<network> ::= <choice>{{{self.places},{self.places}}} <output>\n"
            f"<choice> ::= {options}\n<output> ::= layer:fc\n"
        )

    def register(self) -> None:
        """Make the table an evaluator, under its name."""

        def look_up(network: Network, seed: int) -> dict[str, float]:
            choices = choices_of(network)
            return {"accuracy": self.searched[choices], "weights": self.weights.get(choices, 0)}

        better = {"accuracy": "higher", "weights": "lower"}
        register_evaluator(self.name, look_up, input_shape=(1,), outputs=2, better=better)


def choices_of(network: Network) -> Choices:
    return tuple(layer.properties["num-units"] - 1 for layer in network.layers[:-1])


def read_tables(folder: Path) -> list[Table]:
    """NAS-Bench-201's two tasks, and NAS-Bench-Macro."""
    cells = pd.read_csv(folder / "nas-bench-201.csv")
    cells.index = [tuple(map(OPERATIONS.index, re.findall(r"(\w+)~", one))) for one in cells.cell]
    tables = [
        Table(
            f"201-{task}",
            6,
            len(OPERATIONS),
            searched=cells[f"{task}_validation_12"].to_dict(),
            judged=cells[f"{task}_test_200"].to_dict(),
            weights={},
        )
        for task in ("cifar10", "cifar100")
    ]
    macro = pd.read_csv(folder / "nas-bench-macro.csv", dtype={"blocks": str})
    macro.index = [tuple(map(int, blocks)) for blocks in macro.blocks]
    others = ((macro.test_2 + macro.test_3) / 2).to_dict()
    return [
        *tables,
        Table("macro", 8, 3, macro.test_1.to_dict(), others, macro.parameters.to_dict()),
    ]
