"""Random genes, units and genotypes."""

import math
from collections import deque
from functools import lru_cache
from random import Random
from typing import Literal

from denser.genotype.derivation import calls, expanded_by
from denser.genotype.genotype import Gene, Genotype, Unit
from denser.grammar import Block, Grammar, Module, Number, blocks_of
from denser.grammar.structure import MOST_EXPANSIONS, shortest

# How long random networks are: short, of any length, or for each module one of these lengths.
Lengths = Literal["short", "full"] | dict[str, tuple[int, ...]]


def stream(seed: int, *purpose: int | str) -> Random:
    """Random numbers that depend on the seed and the purpose alone, not on what ran before."""
    return Random("/".join(str(part) for part in (seed, *purpose)))


def within(block: Block, number: float) -> float:
    """Four significant digits keep phenotypes readable."""
    return min(max(float(f"{number:.4g}"), block.low), block.high)


def random_number(block: Block, rng: Random) -> Number:
    if block.whole:
        return rng.randint(int(block.low), int(block.high))
    if block.type == "logfloat":
        return within(block, math.exp(rng.uniform(math.log(block.low), math.log(block.high))))
    return within(block, rng.uniform(block.low, block.high))


def random_gene(grammar: Grammar, rule: str, alternative: int, rng: Random) -> Gene:
    """A gene that takes `alternative`, with random numbers for its blocks."""
    blocks = blocks_of(grammar.rules[rule].alternatives[alternative])
    values = tuple(tuple(random_number(b, rng) for _ in range(b.count)) for b in blocks)
    return Gene(rule, alternative, values)


@lru_cache(maxsize=4096)  # every mutation asks
def extra_expansions(grammar: Grammar, rule: str) -> list[int]:
    """How many expansions each alternative needs beyond those of the rule's shortest."""
    fewest = grammar.fewest_expansions
    return [shortest(option, fewest) - fewest[rule] for option in grammar.rules[rule].alternatives]


def with_affordable_copies(grammar: Grammar, gene: Gene, spare: int) -> tuple[Gene, int]:
    """The gene with no more copies of its rules than `spare` expansions allow, and what is left."""
    for call, copies in calls(grammar, gene) if gene.values else ():
        if call.counter:
            each, fewest_draws = grammar.fewest_expansions[call.name], call.draws(call.least)
            while (cost := (call.draws(copies) - fewest_draws) * each) > spare:
                copies -= 1
            blocks = blocks_of(grammar.rules[gene.rule].alternatives[gene.alternative])
            gene, spare = gene.with_number(blocks.index(call.counter), 0, copies), spare - cost
    return gene, spare


def grow(grammar: Grammar, start: str, rng: Random, old: tuple[Gene, ...] = ()) -> tuple[Gene, ...]:
    """Derive `start`, reading each rule's `old` genes in order, and drawing new ones after them.

    This is DSGE's repair. With no old genes it makes a random unit. After a mutation it keeps all
    that still applies: a convolution that becomes a pooling keeps its `<padding>` gene.
    """
    unread = {gene.rule: deque(g for g in old if g.rule == gene.rule) for gene in old}
    spare = MOST_EXPANSIONS - grammar.fewest_expansions[start]  # what ends a recursive rule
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
    """Evolution starts small, as in Fast-DENSER: 1 classification unit, and 2 to 4 of others."""
    if lengths == "full":
        return rng.randint(module.least, module.most)
    if isinstance(lengths, dict) and lengths.get(module.rule):
        short = rng.choice(lengths[module.rule])
    else:
        short = 1 if module.rule == "classification" else rng.randint(2, 4)
    return min(max(short, module.least), module.most)


def random_genotype(grammar: Grammar, rng: Random, lengths: Lengths = "short") -> Genotype:
    modules, made = [], 0
    for module in grammar.modules:
        ids = range(made + 1, made + 1 + first_length(module, rng, lengths))
        modules.append(tuple(Unit(id, grow(grammar, module.rule, rng)) for id in ids))
        made += len(ids)
    return Genotype(tuple(modules))
