"""The six mutations: three on the outer level, three on the inner.

Each takes a genotype and returns a child with a record of the change, or None if it finds nothing
to work on.
"""

import math
from collections.abc import Callable, Iterator
from random import Random

from denser.genotype.decoding import name_unit
from denser.genotype.editing import set_alternative, set_value
from denser.genotype.genotype import Change, Genotype, Unit
from denser.genotype.sampling import grow, within
from denser.genotype.skips import carry
from denser.grammar import Block, Grammar, blocks_of

Mutant = tuple[Genotype, Change] | None

# The standard deviation of a float's step, as a share of its range.
FLOAT_STEP = 0.15


# The outer level: the list of units. `only` confines a mutation to the module of that index.


def add_unit(grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None) -> Mutant:
    """Insert a new random unit."""
    growable = modules_with_room(grammar, genotype, only)
    if not growable:
        return None
    module = rng.choice(growable)
    unit = Unit(genotype.unused_id, grow(grammar, grammar.modules[module].rule, rng))
    child, place, where = insert(grammar, genotype, module, unit, rng)
    sentence = f"Added {name_unit(grammar, unit)} {where}."
    return child, Change("add-unit", sentence, (unit.id,), place=place)


def replicate_unit(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Insert a reference to a unit that is already there. Later mutations change both."""
    growable = [m for m in modules_with_room(grammar, genotype, only) if genotype.modules[m]]
    if not growable:
        return None
    module = rng.choice(growable)
    unit = rng.choice(genotype.modules[module])
    child, place, where = insert(grammar, genotype, module, unit, rng)
    sentence = f"Replicated {name_unit(grammar, unit)} {where}; the copies share their genes."
    return child, Change("replicate-unit", sentence, (unit.id,), place=place)


def remove_unit(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Take one unit out. Its copies at other places stay."""
    shrinkable = [
        index
        for index, module in enumerate(grammar.modules)
        if len(genotype.modules[index]) > module.least and only in (None, index)
    ]
    if not shrinkable:
        return None
    module = rng.choice(shrinkable)
    units = list(genotype.modules[module])
    unit = units.pop(at := rng.randrange(len(units)))
    gone = genotype.stretch(module)[at]
    moves = {place: place - (place > gone) for place in range(len(genotype.units)) if place != gone}
    child, dropped = carry(genotype.skips, moves, genotype.with_module(module, units))
    sentence = f"Removed {name_unit(grammar, unit)} from <{unit.rule}>.{dropped}"
    return child, Change("remove-unit", sentence, (unit.id,))


def modules_with_room(grammar: Grammar, genotype: Genotype, only: int | None) -> list[int]:
    return [
        index
        for index, module in enumerate(grammar.modules)
        if len(genotype.modules[index]) < module.most and only in (None, index)
    ]


def insert(
    grammar: Grammar, genotype: Genotype, module: int, unit: Unit, rng: Random
) -> tuple[Genotype, int, str]:
    """The child, the unit's place in it, and that place in words."""
    units = list(genotype.modules[module])
    at = rng.randint(0, len(units))
    units.insert(at, unit)
    new = genotype.stretch(module).start + at
    moves = {place: place + (place >= new) for place in range(len(genotype.units))}
    child, _ = carry(genotype.skips, moves, genotype.with_module(module, units))
    return child, new, f"at position {at + 1} of <{grammar.modules[module].rule}>"


# The inner level: the genes of one unit. `only` confines a mutation to the unit with that id.


def change_alternative(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Let one gene choose another alternative of its rule."""
    choices = []
    for unit in genotype.distinct_units:
        for index, gene in enumerate(unit.genes):
            texts = grammar.spellings[gene.rule]
            others = [n for n, text in enumerate(texts) if text != texts[gene.alternative]]
            if others and only in (None, unit.id):
                choices.append((unit, index, others))
    if not choices:
        return None
    unit, index, others = rng.choice(choices)
    child, change = set_alternative(grammar, genotype, unit.id, index, rng.choice(others), rng)
    return None if child == genotype else (child, change)  # a recursive rule may have no room


def redraw_integer(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Replace one integer by another from its range. It can be a number of branches or copies."""
    choices = [number for number in numbers(grammar, genotype, only) if number[0].whole]
    if not choices:
        return None
    block, old, address = rng.choice(choices)
    new = rng.randint(int(block.low), int(block.high) - 1)
    new += new >= old  # skip the old value
    child, change = set_value(grammar, genotype, *address, new, rng)
    return None if child == genotype else (child, change)  # a unit may have no room for more copies


def perturb_float(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Move one float by a Gaussian step. A logfloat moves by a factor."""
    choices = [number for number in numbers(grammar, genotype, only) if not number[0].whole]
    if not choices:
        return None
    block, old, address = rng.choice(choices)
    step = rng.gauss(0, FLOAT_STEP)
    if block.type == "logfloat":
        new = old * math.exp(step * math.log(block.high / block.low))
    else:
        new = old + step * (block.high - block.low)
    if within(block, new) == old:
        return None
    return set_value(grammar, genotype, *address, within(block, new))


def numbers(
    grammar: Grammar, genotype: Genotype, only: int | None
) -> Iterator[tuple[Block, float, tuple[int, int, int, int]]]:
    """Each number that has room to change: its block, its value, and where it is."""
    for unit in genotype.distinct_units:
        for index, gene in enumerate(unit.genes):
            blocks = blocks_of(grammar.rules[gene.rule].alternatives[gene.alternative])
            for which, block in enumerate(blocks):
                for item, value in enumerate(gene.values[which]):
                    if block.low < block.high and only in (None, unit.id):
                        yield block, value, (unit.id, index, which, item)


MUTATIONS: dict[str, Callable[[Grammar, Genotype, Random], Mutant]] = {
    "add-unit": add_unit,
    "replicate-unit": replicate_unit,
    "remove-unit": remove_unit,
    "change-alternative": change_alternative,
    "redraw-integer": redraw_integer,
    "perturb-float": perturb_float,
}
