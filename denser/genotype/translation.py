"""Carrying a genotype over to another grammar.

Genes are numbers of alternatives, and mean nothing once the rules have changed. So each unit is
decoded with the old grammar, and the new one is searched for genes that give the same words.
"""

from collections.abc import Sequence

from denser.errors import DenserError
from denser.genotype.decoding import Word, decode_unit, name_unit
from denser.genotype.genotype import Gene, Genotype, Unit
from denser.grammar import Block, Grammar, NonTerminal, Symbol, Terminal, blocks_of
from denser.grammar.structure import MOST_EXPANSIONS
from denser.wording import counted


class Misfit(DenserError):
    """The grammar cannot write this network."""


def translate(genotype: Genotype, old: Grammar, new: Grammar) -> Genotype:
    """The genotype with which `new` gives the same phenotype. Shared units stay shared."""
    if old == new:
        return genotype
    remaining = list(zip(old.modules, genotype.modules, strict=True))
    modules = []
    for module in new.modules:
        match = next((pair for pair in remaining if pair[0].rule == module.rule), None)
        units = remaining.pop(remaining.index(match))[1] if match else ()
        if not module.least <= len(units) <= module.most:
            raise Misfit(
                f"it has {counted(len(units), 'unit')} of <{module.rule}>,"
                f" and the grammar allows {module.least} to {module.most}"
            )
        modules.append(tuple(translate_unit(unit, old, new) for unit in units))
    for module, units in remaining:
        if units:
            raise Misfit(f"the grammar no longer has the module <{module.rule}>")
    if genotype.skips and [unit.id for module in modules for unit in module] != [
        unit.id for unit in genotype.units
    ]:
        raise Misfit("it has skip connections, and the grammar puts its modules in another order")
    return Genotype(tuple(modules), genotype.skips)


def translate_unit(unit: Unit, old: Grammar, new: Grammar) -> Unit:
    """A depth-first search over leftmost derivations that match the unit's words."""
    words = decode_unit(old, unit)
    start = NonTerminal(unit.rule, new.rules[unit.rule].span)
    # Each attempt: words matched, symbols still to match, alternatives chosen.
    attempts: list[tuple[int, tuple[Symbol, ...], tuple[tuple[str, int], ...]]] = [
        (0, (start,), ())
    ]
    seen: set[tuple[int, tuple[Symbol, ...]]] = set()
    furthest = 0
    while attempts and len(seen) < 100_000:
        matched, pending, chosen = attempts.pop()
        furthest = max(furthest, matched)
        if not pending and matched == len(words):
            return Unit(unit.id, read_genes(new, chosen, words))
        if not pending or (matched, pending) in seen:
            continue
        seen.add((matched, pending))
        symbol, rest = pending[0], pending[1:]
        if isinstance(symbol, NonTerminal):
            # Every symbol gives a word at least. Allow one too many, to learn how far it goes.
            if len(pending) <= 2 * len(words) and len(chosen) < MOST_EXPANSIONS:
                options = list(enumerate(new.rules[symbol.name].alternatives))
                for number, option in reversed(options):
                    attempts.append((matched, option + rest, (*chosen, (symbol.name, number))))
        elif matched < len(words) and can_write(symbol, words[matched]):
            attempts.append((matched + 1, rest, chosen))

    if furthest < len(words):
        raise Misfit(f"the grammar cannot give {name_unit(old, unit)} its {words[furthest]}")
    raise Misfit(f"the grammar gives {name_unit(old, unit)} more keys than it has")


def can_write(symbol: Terminal | Block, word: Word) -> bool:
    if isinstance(symbol, Terminal):
        return str(symbol) == str(word)
    try:
        numbers = symbol.read(word.value)
    except ValueError:
        return False
    in_range = all(symbol.low <= number <= symbol.high for number in numbers)
    return symbol.key == word.key and len(numbers) == symbol.count and in_range


def read_genes(
    grammar: Grammar, chosen: Sequence[tuple[str, int]], words: Sequence[Word]
) -> tuple[Gene, ...]:
    """Give the chosen alternatives their numbers: decode them blank, and see whose each word is."""
    blocks = [blocks_of(grammar.rules[rule].alternatives[number]) for rule, number in chosen]
    blank = tuple(
        Gene(*choice, ((),) * len(own)) for choice, own in zip(chosen, blocks, strict=True)
    )
    sources = [(word.gene, word.span) for word in decode_unit(grammar, Unit(0, blank))]
    word_from = dict(zip(sources, words, strict=True))
    return tuple(
        gene._replace(values=tuple(b.read(word_from[index, b.span].value) for b in blocks[index]))
        for index, gene in enumerate(blank)
    )
