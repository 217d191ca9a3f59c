"""Does the grammar `nas-bench-macro` give that benchmark's networks?

python -m benchmarks.macro nas-bench-macro.csv
"""

from pathlib import Path
from random import Random

import pandas as pd
import typer

from denser import Grammar, Network
from denser.genotype import Gene, Genotype, Unit
from denser.genotype.sampling import grow

GRAMMAR = Grammar.load("nas-bench-macro")


def network_of(blocks: str) -> Network:
    """The network that the benchmark calls by these eight digits."""
    digits, modules = iter(blocks), []
    for module in GRAMMAR.modules:
        units = []
        for _ in range(module.most):
            choice = int(next(digits)) if module.rule in ("first", "next") else 0
            units.append(grow(GRAMMAR, module.rule, Random(0), (Gene(module.rule, choice),)))
        modules.append(tuple(Unit(10 * len(modules) + n, one) for n, one in enumerate(units)))
    return Network.decode(GRAMMAR, Genotype(tuple(modules)), (32, 32, 3), 10)


def main(table: Path) -> None:
    rows = pd.read_csv(table, dtype={"blocks": str})
    ours = rows.blocks.map(lambda blocks: network_of(blocks).parameters)
    print(f"Equal parameter counts: {(ours == rows.parameters).sum():,} of {len(rows):,}.")


if __name__ == "__main__":
    typer.run(main)
