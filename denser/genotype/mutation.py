"""Mutation: small random changes to a genotype.

DENSER has six mutations. Three work on the outer level, where they add, copy or remove a unit.
Three work on the inner level, where they change one gene of a unit.

Each function returns the child together with a record of the change. It returns None if it cannot
be applied, for example if it should remove a unit and every module is already as short as allowed.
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

# The standard deviation of the step of a real number, as a fraction of the number's range.
FLOAT_STEP = 0.15


# The outer level. If `only` is given, a mutation is limited to the module with that index.


def add_unit(grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None) -> Mutant:
    """Insert a new random unit at a random position."""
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
    """Insert a copy of an existing unit. A later mutation of its genes changes both copies."""
    growable = [m for m in modules_with_room(grammar, genotype, only) if genotype.modules[m]]
    if not growable:
        return None
    module = rng.choice(growable)
    unit = rng.choice(genotype.modules[module])
    child, place, where = insert(grammar, genotype, module, unit, rng)
    if {place - 1, place + 1} & set(child.places(unit.id)):  # then the two cannot be told apart
        where = "next to the original"
    sentence = f"Inserted a copy of {name_unit(grammar, unit)} {where}. Later changes affect both."
    return child, Change("replicate-unit", sentence, (unit.id,), place=place)


def remove_unit(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Remove a random unit. Any copies of it at other places remain."""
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
    # The units after the removed one move up by one place, and skip connections must follow them.
    gone = genotype.stretch(module)[at]
    moves = {place: place - (place > gone) for place in range(len(genotype.units)) if place != gone}
    child, dropped = carry(genotype.skips, moves, genotype.with_module(module, units))
    sentence = f"Removed {name_unit(grammar, unit)} from <{unit.rule}>.{dropped}"
    return child, Change("remove-unit", sentence, (unit.id,))


def modules_with_room(grammar: Grammar, genotype: Genotype, only: int | None) -> list[int]:
    """Return the indices of the modules that the grammar allows to hold another unit."""
    return [
        index
        for index, module in enumerate(grammar.modules)
        if len(genotype.modules[index]) < module.most and only in (None, index)
    ]


def insert(
    grammar: Grammar, genotype: Genotype, module: int, unit: Unit, rng: Random
) -> tuple[Genotype, int, str]:
    """Insert `unit` at a random position in `module`.

    Returns:
        The child, the place of the unit in the child, and that place in words.
    """
    units = list(genotype.modules[module])
    at = rng.randint(0, len(units))
    units.insert(at, unit)
    new = genotype.stretch(module).start + at
    moves = {place: place + (place >= new) for place in range(len(genotype.units))}
    child, _ = carry(genotype.skips, moves, genotype.with_module(module, units))
    return child, new, f"at position {at + 1} of <{grammar.modules[module].rule}>"


# The inner level. If `only` is given, a mutation is limited to the unit with that id.


def change_alternative(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Give one gene a different alternative of its rule."""
    choices = []
    for unit in genotype.distinct_units:
        for index, gene in enumerate(unit.genes):
            # A grammar may repeat an alternative, and changing to the repeat would do nothing.
            texts = grammar.spellings[gene.rule]
            others = [n for n, text in enumerate(texts) if text != texts[gene.alternative]]
            if others and only in (None, unit.id):
                choices.append((unit, index, others))
    if not choices:
        return None
    unit, index, others = rng.choice(choices)
    child, change = set_alternative(grammar, genotype, unit.id, index, rng.choice(others), rng)
    # The change is undone if it would make the unit larger than the limit on its genes.
    return None if child == genotype else (child, change)


def redraw_integer(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Replace one integer by a different random integer from its range."""
    choices = [number for number in numbers(grammar, genotype, only) if number[0].whole]
    if not choices:
        return None
    block, old, address = rng.choice(choices)
    # Sample from a range that is shorter by one, and then step over the old value.
    new = rng.randint(int(block.low), int(block.high) - 1)
    if new >= old:
        new += 1
    child, change = set_value(grammar, genotype, *address, new, rng)
    # A larger number of copies is undone if the unit would pass the limit on its genes.
    return None if child == genotype else (child, change)


def perturb_float(
    grammar: Grammar, genotype: Genotype, rng: Random, only: int | None = None
) -> Mutant:
    """Add a small random step, from a normal distribution, to one real number.

    The new value is `old + step * (high - low)`, limited to the range. For a `logfloat`, the same
    is done to the logarithms, so the value is multiplied by a factor.
    """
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
    """Yield each number that can change, as its range in the grammar, its value and its address.

    The address is what `set_value` needs: the unit's id, and the indices of gene, range and item.
    """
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
