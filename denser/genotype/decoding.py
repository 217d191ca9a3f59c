"""From genes to words. Decoding only reads: the same genotype always gives the same phenotype."""

from dataclasses import dataclass
from functools import lru_cache

from denser.genotype.genotype import Gene, Genotype, Unit
from denser.grammar import Block, Grammar, NonTerminal, Span, Symbol, Terminal


@dataclass(frozen=True)
class Word:
    """One `key:value` of the phenotype, and where it came from."""

    key: str
    value: str
    place: int  # where in the genotype
    unit: int  # the id of the unit there
    gene: int  # which of that unit's genes
    rule: str
    span: Span  # the terminal or block in the grammar

    def __str__(self) -> str:
        return f"{self.key}:{self.value}"


@dataclass(frozen=True)
class Expansion:
    """One step of decoding: a gene replaces the leftmost non-terminal by an alternative."""

    place: int
    index: int  # of the gene in its unit
    gene: Gene
    form: tuple[Word | NonTerminal, ...]  # the unit's text after this step


def expand(grammar: Grammar, unit: Unit, place: int = 0) -> list[Expansion]:
    """Decode one unit, step by step."""
    form: list[Word | NonTerminal] = [NonTerminal(unit.rule, grammar.rules[unit.rule].span)]
    steps = []
    # A unit keeps its genes in reading order, so the next gene is always the next of its rule.
    for index, gene in enumerate(unit.genes):
        leftmost = next(at for at, part in enumerate(form) if isinstance(part, NonTerminal))
        alternative = grammar.rules[gene.rule].alternatives[gene.alternative]
        form[leftmost : leftmost + 1] = fill(alternative, gene, (place, unit.id, index))
        steps.append(Expansion(place, index, gene, tuple(form)))
    return steps


def fill(
    alternative: tuple[Symbol, ...], gene: Gene, address: tuple[int, int, int]
) -> list[Word | NonTerminal]:
    """The alternative, with the gene's numbers in place of its blocks."""
    numbers = iter(gene.values)
    parts: list[Word | NonTerminal] = []
    for symbol in alternative:
        match symbol:
            case Terminal(key, value, span):
                parts.append(Word(key, value, *address, gene.rule, span))
            case Block(key=key, span=span):
                value = symbol.write(next(numbers))
                parts.append(Word(key, value, *address, gene.rule, span))
            case NonTerminal():
                parts.append(symbol)
    return parts


def decode_unit(grammar: Grammar, unit: Unit, place: int = 0) -> list[Word]:
    return [word for word in expand(grammar, unit, place)[-1].form if isinstance(word, Word)]


def decode(grammar: Grammar, genotype: Genotype) -> list[Word]:
    """The phenotype's words, each with the gene and the rule that gave it."""
    return [
        word
        for place, unit in enumerate(genotype.units)
        for word in decode_unit(grammar, unit, place)
    ]


@lru_cache(maxsize=4096)  # every operator asks, and a population shares most of its units
def kinds_of(grammar: Grammar, unit: Unit) -> tuple[tuple[str, str], ...]:
    """What a unit gives, such as ("layer", "conv") or ("learning", "adam")."""
    words = decode_unit(grammar, unit)
    return tuple((word.key, word.value) for word in words if word.key in ("layer", "learning"))


def name_unit(grammar: Grammar, unit: Unit) -> str:
    """How a sentence refers to a unit: "unit 3 (conv)"."""
    return f"unit {unit.id} ({', '.join(kind for _, kind in kinds_of(grammar, unit))})"
