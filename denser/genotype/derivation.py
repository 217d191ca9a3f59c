"""Reading the genes of a unit as a derivation tree.

The alternative that a gene has chosen can name further rules, and each of those rules has a gene
of its own. So the genes form a tree. A unit stores that tree as a flat list, in depth-first order:
each gene is followed directly by all the genes below it.
"""

from collections.abc import Iterator
from functools import lru_cache

from denser.genotype.genotype import Gene, Unit
from denser.grammar import Block, Grammar, NonTerminal, Number, Symbol


def with_numbers(grammar: Grammar, gene: Gene) -> Iterator[tuple[Symbol, tuple[Number, ...]]]:
    """Yield each symbol of the gene's alternative, together with the numbers that belong to it.

    A range comes with its values, a rule with its number of copies, and a fixed word with nothing.
    """
    values = iter(gene.values)
    for symbol in grammar.rules[gene.rule].alternatives[gene.alternative]:
        if isinstance(symbol, NonTerminal):
            yield symbol, next(values) if symbol.counter else (symbol.least,)
        else:
            yield symbol, next(values) if isinstance(symbol, Block) else ()


def calls(grammar: Grammar, gene: Gene) -> list[tuple[NonTerminal, int]]:
    """Return the rules that the gene's alternative names, each with its number of copies."""
    symbols = with_numbers(grammar, gene)
    return [(symbol, int(n[0])) for symbol, n in symbols if isinstance(symbol, NonTerminal)]


@lru_cache(maxsize=4096)  # every mutation needs this, mostly for the same few genes
def expanded_by(grammar: Grammar, gene: Gene) -> list[str]:
    """Return the rules of the genes that lie directly below `gene` in the tree, in order."""
    return [call.name for call, copies in calls(grammar, gene) for _ in range(call.draws(copies))]


def reaches(grammar: Grammar, unit: Unit) -> list[range]:
    """Return, for each gene, the indices of its subtree: the gene and all genes below it."""
    ends = [0] * len(unit.genes)
    for index, gene in reversed(list(enumerate(unit.genes))):
        ends[index] = index + 1
        for _ in expanded_by(grammar, gene):
            ends[index] = ends[ends[index]]
    return [range(index, end) for index, end in enumerate(ends)]


def uses(grammar: Grammar, unit: Unit) -> list[int]:
    """Return how many times each gene is used when the unit is decoded.

    A gene is used more than once if it is in a repetition with shared genes, as in `<cell>*{3}`.
    """
    found, pending = [], [1]
    for gene in unit.genes:
        found.append(times := pending.pop())
        for call, copies in reversed(calls(grammar, gene)):
            pending += [times * copies if call.shared else times] * call.draws(copies)
    return found
