"""From genes to words. Decoding only reads: the same genotype always gives the same phenotype."""

from collections import deque
from dataclasses import dataclass
from functools import lru_cache

from denser.genotype.derivation import with_numbers
from denser.genotype.genotype import Gene, Genotype, Unit
from denser.grammar import Block, Grammar, Mark, NonTerminal, Span, Terminal
from denser.grammar.rules import CLOSE, OPEN
from denser.layers import JOINS, OPENERS

MOST_NAMED = 4  # of a unit's layers, in a sentence


@dataclass(frozen=True)
class Word:
    """One `key:value` of the phenotype, and where it came from. A join or bracket has no value."""

    key: str
    value: str
    place: int  # where in the genotype
    unit: int  # the id of the unit there
    gene: int  # which of that unit's genes
    rule: str
    span: Span  # the terminal or block in the grammar

    def __str__(self) -> str:
        return f"{self.key}:{self.value}" if self.value else self.key


@dataclass(frozen=True)
class Expansion:
    """One step of decoding: a gene replaces the leftmost non-terminal by an alternative."""

    place: int
    index: int  # of the gene in its unit
    gene: Gene
    form: tuple[Word | NonTerminal, ...]  # the unit's text after this step


def derive(grammar: Grammar, unit: Unit, place: int, steps: int) -> list[Word | NonTerminal]:
    """A unit's text once its first `steps` genes have each replaced the leftmost non-terminal."""
    # A unit keeps its genes in reading order, so the next gene is always the next of its rule.
    genes = deque(enumerate(unit.genes[:steps]))

    def text_of(rule: str) -> list[Word | NonTerminal]:
        if not genes:
            return [NonTerminal(rule, grammar.rules[rule].span)]
        index, gene = genes.popleft()
        source = place, unit.id, index, gene.rule
        text: list[Word | NonTerminal] = []
        for symbol, numbers in with_numbers(grammar, gene):
            match symbol:
                case Terminal(key, value, span):
                    text.append(Word(key, value, *source, span))
                case Block(key=key, span=span):
                    text.append(Word(key, symbol.write(numbers), *source, span))
                case Mark(word, span):
                    text.append(Word(word, "", *source, span))
                case NonTerminal(name, span):
                    count = int(numbers[0])
                    drawn = [text_of(name) for _ in range(symbol.draws(count))]
                    for copy in drawn * count if symbol.shared else drawn:
                        if symbol.paths:
                            start, end = (Word(one, "", *source, span) for one in (OPEN, CLOSE))
                            copy = [start, *copy, end]
                        text += copy
        return text

    return text_of(unit.rule)


def expand(grammar: Grammar, unit: Unit, place: int = 0) -> list[Expansion]:
    """Decode one unit, step by step."""
    return [
        Expansion(place, index, gene, tuple(derive(grammar, unit, place, index + 1)))
        for index, gene in enumerate(unit.genes)
    ]


def decode_unit(grammar: Grammar, unit: Unit, place: int = 0) -> list[Word]:
    return [one for one in derive(grammar, unit, place, len(unit.genes)) if isinstance(one, Word)]


def decode(grammar: Grammar, genotype: Genotype) -> list[Word]:
    """The phenotype's words, each with the gene and the rule that gave it."""
    return [
        word
        for place, unit in enumerate(genotype.units)
        for word in decode_unit(grammar, unit, place)
    ]


@lru_cache(maxsize=4096)  # every operator asks, and a population shares most of its units
def kinds_of(grammar: Grammar, unit: Unit) -> tuple[tuple[str, str], ...]:
    """What a unit gives, such as ("layer", "conv") or ("join", "sum"), without the branches."""
    kinds, depth = [], 0
    for word in decode_unit(grammar, unit):
        depth += (word.key == OPEN) - (word.key == CLOSE)
        if not depth and word.key in OPENERS:
            kinds.append((word.key, word.value))
        elif not depth and not word.value and word.key in JOINS:
            kinds.append(("join", word.key))
    return tuple(kinds)


def kind_names(grammar: Grammar, unit: Unit) -> list[str]:
    """The names of those kinds. A long list ends in the number of the others."""
    names = [name for _, name in kinds_of(grammar, unit)]
    return names if len(names) <= MOST_NAMED else [*names[:2], f"{len(names) - 2} more"]


def name_unit(grammar: Grammar, unit: Unit) -> str:
    """How a sentence refers to a unit: "unit 3 (conv)"."""
    return f"unit {unit.id} ({', '.join(kind_names(grammar, unit))})"
