"""A unit's genes as a tree: a gene is followed by those of the rules in its alternative."""

from collections.abc import Iterator
from functools import lru_cache

from denser.genotype.genotype import Gene, Unit
from denser.grammar import Block, Grammar, NonTerminal, Number, Symbol


def with_numbers(grammar: Grammar, gene: Gene) -> Iterator[tuple[Symbol, tuple[Number, ...]]]:
    """Each symbol of a gene's alternative, with a block's numbers or a rule's number of copies."""
    values = iter(gene.values)
    for symbol in grammar.rules[gene.rule].alternatives[gene.alternative]:
        if isinstance(symbol, NonTerminal):
            yield symbol, next(values) if symbol.counter else (symbol.least,)
        else:
            yield symbol, next(values) if isinstance(symbol, Block) else ()


def calls(grammar: Grammar, gene: Gene) -> list[tuple[NonTerminal, int]]:
    """The rules in a gene's alternative, each with its number of copies."""
    symbols = with_numbers(grammar, gene)
    return [(symbol, int(n[0])) for symbol, n in symbols if isinstance(symbol, NonTerminal)]


@lru_cache(maxsize=4096)  # every mutation asks
def expanded_by(grammar: Grammar, gene: Gene) -> list[str]:
    """The rules whose genes come next, in their order."""
    return [call.name for call, copies in calls(grammar, gene) for _ in range(call.draws(copies))]


def reaches(grammar: Grammar, unit: Unit) -> list[range]:
    """For each gene: itself and the genes that expand the rules in it, which follow it."""
    ends = [0] * len(unit.genes)
    for index, gene in reversed(list(enumerate(unit.genes))):
        ends[index] = index + 1
        for _ in expanded_by(grammar, gene):
            ends[index] = ends[ends[index]]
    return [range(index, end) for index, end in enumerate(ends)]


def uses(grammar: Grammar, unit: Unit) -> list[int]:
    """For each gene: how many times its words stand in the unit. Shared copies all count."""
    found, pending = [], [1]
    for gene in unit.genes:
        found.append(times := pending.pop())
        for call, copies in reversed(calls(grammar, gene)):
            pending += [times * copies if call.shared else times] * call.draws(copies)
    return found
