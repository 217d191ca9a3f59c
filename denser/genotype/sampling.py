"""Sampling random genes, units and genotypes from a grammar."""

import math
from collections import deque
from functools import lru_cache
from random import Random
from typing import Literal

from denser.genotype.derivation import calls, expanded_by
from denser.genotype.genotype import Gene, Genotype, Unit
from denser.grammar import Block, Grammar, Module, Number, blocks_of
from denser.grammar.structure import MOST_EXPANSIONS, shortest

# How many units a random genotype has in each module: "short" means only a few, and "full" means
# any number that the grammar allows. A dictionary lists the possible numbers for each module.
Lengths = Literal["short", "full"] | dict[str, tuple[int, ...]]


def stream(seed: int, *purpose: int | str) -> Random:
    """Return a random number generator that depends only on `seed` and `purpose`.

    Each part of a search has its own generator, so its random numbers do not depend on what ran
    before it. That is why a run gives the same result when it is stopped and resumed.
    """
    return Random("/".join(str(part) for part in (seed, *purpose)))


def within(block: Block, number: float) -> float:
    """Round `number` to four significant digits, for readability, and limit it to its range."""
    return min(max(float(f"{number:.4g}"), block.low), block.high)


def random_number(block: Block, rng: Random) -> Number:
    """Sample a number uniformly from its range, or on a logarithmic scale for a `logfloat`."""
    if block.whole:
        return rng.randint(int(block.low), int(block.high))
    if block.type == "logfloat":
        return within(block, math.exp(rng.uniform(math.log(block.low), math.log(block.high))))
    return within(block, rng.uniform(block.low, block.high))


def random_gene(grammar: Grammar, rule: str, alternative: int, rng: Random) -> Gene:
    """Make a gene that chooses `alternative` of `rule`, with a random number for each range."""
    blocks = blocks_of(grammar.rules[rule].alternatives[alternative])
    values = tuple(tuple(random_number(b, rng) for _ in range(b.count)) for b in blocks)
    return Gene(rule, alternative, values)


@lru_cache(maxsize=4096)  # every mutation needs this
def extra_expansions(grammar: Grammar, rule: str) -> list[int]:
    """Return how many more genes each alternative needs than the rule's shortest alternative."""
    fewest = grammar.fewest_expansions
    return [shortest(option, fewest) - fewest[rule] for option in grammar.rules[rule].alternatives]


def with_affordable_copies(grammar: Grammar, gene: Gene, spare: int) -> tuple[Gene, int]:
    """Reduce the gene's numbers of copies until they need at most `spare` extra genes.

    Returns:
        The gene, and the number of spare genes that are left.
    """
    for call, copies in calls(grammar, gene) if gene.values else ():
        if call.counter:
            each, fewest_draws = grammar.fewest_expansions[call.name], call.draws(call.least)
            while (cost := (call.draws(copies) - fewest_draws) * each) > spare:
                copies -= 1
            blocks = blocks_of(grammar.rules[gene.rule].alternatives[gene.alternative])
            gene, spare = gene.with_number(blocks.index(call.counter), 0, copies), spare - cost
    return gene, spare


def grow(grammar: Grammar, start: str, rng: Random, old: tuple[Gene, ...] = ()) -> tuple[Gene, ...]:
    """Make the genes of one unit, by expanding the rule `start` until no rule is left.

    Without `old` genes, every choice is random. After a mutation, `old` holds the unit's previous
    genes, and each rule reuses its own old genes before any new gene is sampled. This is the repair
    step of DSGE. For example, a convolution that mutates into a pooling layer keeps its `<padding>`
    gene, because both use that rule.
    """
    unread = {gene.rule: deque(g for g in old if g.rule == gene.rule) for gene in old}
    # A recursive rule could expand for ever, so a unit has a limit on its genes. An alternative is
    # only chosen if the unit can still be completed within that limit.
    spare = MOST_EXPANSIONS - grammar.fewest_expansions[start]
    genes: list[Gene] = []
    pending = [start]
    while pending:
        rule = pending.pop()
        extra = extra_expansions(grammar, rule)
        gene = unread[rule].popleft() if unread.get(rule) else None
        if gene is None or extra[gene.alternative] > spare:
            affordable = [index for index, cost in enumerate(extra) if cost <= spare]
            gene = random_gene(grammar, rule, rng.choice(affordable), rng)
        gene, spare = with_affordable_copies(grammar, gene, spare - extra[gene.alternative])
        genes.append(gene)
        pending += reversed(expanded_by(grammar, gene))
    return tuple(genes)


def first_length(module: Module, rng: Random, lengths: Lengths) -> int:
    """Choose how many units a random genotype has in `module`.

    By default evolution starts from small networks, as in Fast-DENSER: one unit in the module
    `<classification>`, and 2 to 4 units in any other module, as far as the grammar allows. The
    module `<augmentation>` gets none or one, since a harmful unit there would hide a good design.
    """
    if lengths == "full":
        return rng.randint(module.least, module.most)
    if isinstance(lengths, dict) and lengths.get(module.rule):
        short = rng.choice(lengths[module.rule])
    elif module.rule == "augmentation":
        short = rng.randint(0, 1)
    else:
        short = 1 if module.rule == "classification" else rng.randint(2, 4)
    return min(max(short, module.least), module.most)


def random_genotype(grammar: Grammar, rng: Random, lengths: Lengths = "short") -> Genotype:
    """Sample a genotype of `grammar`, with the random numbers of `rng`.

    With `lengths="short"` each module has only a few units. With "full" it has any number of units
    that the grammar allows.
    """
    modules, made = [], 0
    for module in grammar.modules:
        ids = range(made + 1, made + 1 + first_length(module, rng, lengths))
        modules.append(tuple(Unit(id, grow(grammar, module.rule, rng)) for id in ids))
        made += len(ids)
    return Genotype(tuple(modules))
