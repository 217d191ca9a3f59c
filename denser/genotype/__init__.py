"""The two levels as frozen values, their decoding, and the operators that vary them."""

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
