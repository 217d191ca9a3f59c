"""Decoding: turning a genotype into the text of a network, which is called its phenotype.

Decoding a unit starts from the name of its rule, such as `<features>`. The first gene replaces
that name by the alternative that the gene has chosen. Each further gene then replaces the leftmost
rule name that is left, until only words such as `layer:conv` remain. Nothing here is random, so
the same genotype always gives the same phenotype.
"""

from collections import deque
from dataclasses import dataclass
from functools import lru_cache

from denser.genotype.derivation import with_numbers
from denser.genotype.genotype import Gene, Genotype, Unit
from denser.grammar import Block, Grammar, Mark, NonTerminal, Span, Terminal
from denser.grammar.rules import CLOSE, OPEN
from denser.layers import JOINS, OPENERS

MOST_NAMED = 4  # the most layers of one unit that a sentence lists


@dataclass(frozen=True)
class Word:
    """One word of a phenotype, such as `num-filters:32`, with a record of where it came from.

    Attributes:
        key: The part before the colon.
        value: The part after the colon. It is empty for a bracket or a join such as `sum`.
        place: The place of its unit in the genotype.
        unit: The id of that unit.
        gene: The index of the gene, within the unit, that gave the word.
        rule: The rule of that gene.
        span: Where the word, or its range of numbers, stands in the text of the grammar.
    """

    key: str
    value: str
    place: int
    unit: int
    gene: int
    rule: str
    span: Span

    def __str__(self) -> str:
        return f"{self.key}:{self.value}" if self.value else self.key


@dataclass(frozen=True)
class Expansion:
    """One step of decoding, in which a gene replaces the leftmost rule name by an alternative.

    Attributes:
        place: The place of the unit in the genotype.
        index: The index of the gene within the unit.
        gene: The gene that was used in this step.
        form: The unit's text after this step: words, and the rule names that are still left.
    """

    place: int
    index: int
    gene: Gene
    form: tuple[Word | NonTerminal, ...]


def derive(grammar: Grammar, unit: Unit, place: int, steps: int) -> list[Word | NonTerminal]:
    """Return the text of `unit` after its first `steps` genes have been used."""
    # A unit stores its genes in reading order, so the next gene always belongs to the next rule.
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
                    copies = [text_of(name) for _ in range(symbol.draws(count))]
                    if symbol.shared:  # one set of genes gives all the copies
                        copies *= count
                    for copy in copies:
                        if symbol.paths:
                            start, end = (Word(one, "", *source, span) for one in (OPEN, CLOSE))
                            copy = [start, *copy, end]
                        text += copy
        return text

    return text_of(unit.rule)


def expand(grammar: Grammar, unit: Unit, place: int = 0) -> list[Expansion]:
    """Decode one `unit` of `grammar`, and return every step. `place` is its place, if known."""
    return [
        Expansion(place, index, gene, tuple(derive(grammar, unit, place, index + 1)))
        for index, gene in enumerate(unit.genes)
    ]


def decode_unit(grammar: Grammar, unit: Unit, place: int = 0) -> list[Word]:
    """Decode one unit completely, and return its words."""
    return [one for one in derive(grammar, unit, place, len(unit.genes)) if isinstance(one, Word)]


def decode(grammar: Grammar, genotype: Genotype) -> list[Word]:
    """Decode all units of `genotype` with `grammar`, and return the words of the phenotype."""
    return [
        word
        for place, unit in enumerate(genotype.units)
        for word in decode_unit(grammar, unit, place)
    ]


@lru_cache(maxsize=4096)  # every operator needs this, and relatives have the same units
def kinds_of(grammar: Grammar, unit: Unit) -> tuple[tuple[str, str], ...]:
    """Return the kinds of part that a unit decodes to, such as ("layer", "conv").

    A block of parallel paths counts as one part, such as ("join", "sum").
    """
    kinds, depth = [], 0
    for word in decode_unit(grammar, unit):
        depth += (word.key == OPEN) - (word.key == CLOSE)
        if not depth and word.key in OPENERS:
            kinds.append((word.key, word.value))
        elif not depth and not word.value and word.key in JOINS:
            kinds.append(("join", word.key))
    return tuple(kinds)


def has_layers(grammar: Grammar, unit: Unit) -> bool:
    """Return whether a unit builds part of the network, and not a setting of its training."""
    return not any(opener in ("augment", "learning") for opener, _ in kinds_of(grammar, unit))


def kind_names(grammar: Grammar, unit: Unit) -> list[str]:
    """Return the names of the kinds of part in a unit. A long list is shortened.

    A unit that only adds keys to an earlier layer is named by their values.
    """
    names = [name for _, name in kinds_of(grammar, unit)]
    names = names or [word.value for word in decode_unit(grammar, unit)]
    return names if len(names) <= MOST_NAMED else [*names[:2], f"{len(names) - 2} more"]


def name_unit(grammar: Grammar, unit: Unit) -> str:
    """Name a unit for a sentence, as in "unit 3 (conv)"."""
    return f"unit {unit.id} ({', '.join(kind_names(grammar, unit))})"
