"""The mutation for genes that hold the weights of a network.

Changing one number at a time is too slow for weights, since even a small network has dozens that
must fit together. As in an evolution strategy, this mutation moves all of them at once.
"""

import math
from random import Random

from denser.genotype.genotype import Change, Gene, Genotype, Unit
from denser.genotype.sampling import within
from denser.grammar import Grammar, blocks_of

PERTURB_WEIGHTS = "perturb-weights"

# The smallest and the largest standard deviation of a step, as fractions of a weight's range.
STEPS = 0.01, 0.15


def perturb_weights(
    grammar: Grammar, genotype: Genotype, rng: Random
) -> tuple[Genotype, Change] | None:
    """Add a random number, from a normal distribution, to every weight.

    Large steps escape from a poor solution, and small steps refine a good one. Nobody knows in
    advance which is needed, so each child gets its own step size, drawn on a logarithmic scale.
    """
    step = math.exp(rng.uniform(*map(math.log, STEPS)))
    child, changed = genotype, []
    for unit in genotype.distinct_units:
        genes = tuple(perturbed(grammar, gene, step, rng) for gene in unit.genes)
        if genes != unit.genes:
            child = child.with_unit(Unit(unit.id, genes))
            changed.append(unit.id)
    if not changed:
        return None
    sentence = (
        "Every weight moved by a random step."
        f" A typical step was {step:.0%} of the range that a weight may have."
    )
    return child, Change(PERTURB_WEIGHTS, sentence, tuple(changed))


def perturbed(grammar: Grammar, gene: Gene, step: float, rng: Random) -> Gene:
    """Return the `gene` with noise on its weights. `step` is a fraction of each weight's range."""
    blocks = blocks_of(grammar.rules[gene.rule].alternatives[gene.alternative])
    values = tuple(
        tuple(within(block, rng.gauss(old, step * (block.high - block.low))) for old in numbers)
        if grammar.holds_weights(block)
        else numbers
        for block, numbers in zip(blocks, gene.values, strict=True)
    )
    return gene._replace(values=values)
