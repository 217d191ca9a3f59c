"""Genotypes: what evolution works on.

Read the files in this order:

1. `genotype.py` defines genes, units and genotypes.
2. `sampling.py` makes random genotypes from a grammar.
3. `decoding.py` turns a genotype into the text of a network.
4. `mutation.py` and `crossover.py` make children.
5. `operators.py` finds operators by name, and lets you register your own.

The other files serve these: `derivation.py` reads the genes of a unit as a tree, `editing.py`
changes one gene, `skips.py` handles skip connections, `weights.py` mutates genes that hold weights,
and `checking.py` validates a genotype.
"""

from denser.genotype.crossover import CROSSOVERS
from denser.genotype.decoding import Expansion, Word, decode, expand
from denser.genotype.editing import set_alternative, set_value
from denser.genotype.genotype import Change, Gene, Genotype, Skip, Unit
from denser.genotype.mutation import MUTATIONS
from denser.genotype.operators import (
    OPERATORS,
    find_operator,
    operator_title,
    register_operator,
    vary,
)
from denser.genotype.sampling import Lengths, random_genotype, stream

__all__ = [
    "CROSSOVERS",
    "MUTATIONS",
    "OPERATORS",
    "Change",
    "Expansion",
    "Gene",
    "Genotype",
    "Lengths",
    "Skip",
    "Unit",
    "Word",
    "decode",
    "expand",
    "find_operator",
    "operator_title",
    "random_genotype",
    "register_operator",
    "set_alternative",
    "set_value",
    "stream",
    "vary",
]
