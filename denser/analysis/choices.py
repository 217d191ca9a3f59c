"""Counts which alternatives and numbers the networks of a run have chosen."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from denser.genotype import Genotype
from denser.genotype.derivation import uses
from denser.grammar import Block, Grammar, Number, blocks_of
from denser.grammar.structure import OUTER_RULE, outer_calls


class Choice(NamedTuple):
    """An alternative of a rule, or one number in it. Repeated alternatives count as one choice."""

    rule: str
    alternative: str  # in its standard spelling
    number: int | None = None  # the index of a range in the alternative


class Choices:
    """For each choice: how often each of the `genotypes` makes it, and with which values."""

    def __init__(self, grammar: Grammar, genotypes: Sequence[Genotype]) -> None:
        self.grammar, self.networks = grammar, len(genotypes)
        self.counts: dict[Choice, Counter[int]] = defaultdict(Counter)  # by a genotype's index
        self.values: dict[Choice, list[tuple[int, Number]]] = defaultdict(list)
        for index, genotype in enumerate(genotypes):
            for choice, numbers in made_by(grammar, genotype):
                self.counts[choice][index] += 1
                self.values[choice] += [(index, number) for number in numbers]

    def alternatives(self, rule: str) -> list[Choice]:
        """Those of a `rule`, tried or not."""
        return [Choice(rule, text) for text in dict.fromkeys(self.grammar.spellings[rule])]


def made_by(grammar: Grammar, genotype: Genotype) -> Iterator[tuple[Choice, tuple[Number, ...]]]:
    """Yield each choice of a `genotype` with its numbers, once for each use in the network."""
    lengths = zip(grammar.modules, genotype.modules, strict=True)
    evolving = [len(units) for module, units in lengths if module.least < module.most]
    for number, length in enumerate(evolving):
        yield Choice(OUTER_RULE, grammar.meaning[OUTER_RULE], number), (length,)
    for unit in genotype.units:
        for gene, times in zip(unit.genes, uses(grammar, unit), strict=True):
            text = grammar.spellings[gene.rule][gene.alternative]
            numbers = [(Choice(gene.rule, text, n), one) for n, one in enumerate(gene.values)]
            yield from [(Choice(gene.rule, text), ()), *numbers] * times


def numbers_of(grammar: Grammar) -> dict[Choice, Block]:
    """Return every range that holds more than one value, including the modules' lengths.

    Weights are left out, since a larger weight means nothing without the others.
    """
    options = {
        (OUTER_RULE, grammar.meaning[OUTER_RULE]): tuple(
            outer_calls(grammar.rules, grammar.modules)
        )
    }
    return {
        Choice(rule, text, number): block
        for (rule, text), option in [*options.items(), *distinct_alternatives(grammar)]
        for number, block in enumerate(blocks_of(option))
        if block.low < block.high and not grammar.holds_weights(block)
    }


def distinct_alternatives(grammar: Grammar) -> Iterator[tuple[tuple[str, str], tuple]]:
    """Each rule's name with an alternative's spelling, and its first such alternative."""
    for name, rule in grammar.rules.items():
        texts = grammar.spellings[name]
        for text in dict.fromkeys(texts) if name != OUTER_RULE else ():
            yield (name, text), rule.alternatives[texts.index(text)]
